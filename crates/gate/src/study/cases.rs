//! Cases: changes with a known answer, which can be shared as files.

use ledger::{
    Event, RunRow, Texts, View,
    event::{CaseAdded, Opened},
};
pub use rules::overview::CASES_REPO;
use rules::{
    change::{Background, Bearing, Related},
    limits::NAME_CHARS,
    people::Role,
    pull::Ending,
    report::Report,
    scoreboard::{
        Truth,
        replay::{CaseFile, Expected},
    },
    settings::Settings,
};

use crate::{Actor, Error, LabelRequest, Result, Study, Submission, access, stored};

#[derive(Debug, Clone, PartialEq)]
pub struct NamedCase {
    pub name: String,
    pub case: CaseFile,
}

impl NamedCase {
    /// A refusal names the case.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        if !rules::is_plain(name, "._- ")
            || name.starts_with('.')
            || !(1..=NAME_CHARS / 2).contains(&name.trim().len())
        {
            let rule = "a case's name is letters, digits, spaces, dots, dashes and underscores";
            return Err(Error::invalid(rules::one_line(name, 80), rule));
        }
        // TOML keeps a file's own line endings in its strings. A diff's real carriage returns are
        // written as escapes.
        let case = CaseFile::parse(&text.replace("\r\n", "\n"))
            .map_err(|problem| Error::invalid(name, problem))?;
        Ok(Self {
            name: name.trim().to_owned(),
            case,
        })
    }

    pub fn submission(&self) -> Submission {
        let CaseFile {
            title,
            description,
            diff,
            read,
            ..
        } = &self.case;
        let (title, description) = (title.as_str().into(), description.as_str().into());
        Submission {
            repo: CASES_REPO.to_owned(),
            change: Some(self.name.clone()),
            diff: diff.clone().into(),
            background: Background {
                title,
                description,
                related: read
                    .iter()
                    .map(|related| related.clone().map(Into::into))
                    .collect(),
                ..Background::default()
            },
            ..Submission::default()
        }
    }
}

/// What the run was opened with, the code in its pack, and the code that its seats looked up. That
/// takes the repository's place when it is reviewed again.
pub(super) async fn with_all_that_was_read(view: &mut View, run: &RunRow) -> Result<Opened> {
    let mut opened = view.surveyed(run.id).await?;
    let Some(started) = view.started(run.id, Texts::Omit).await? else {
        return Ok(opened);
    };

    let related = &mut opened.background.related;
    for turn in view
        .lookup_turns(run.id)
        .await?
        .into_iter()
        .map(|entry| entry.body)
    {
        let part = started
            .case
            .parts
            .iter()
            .find(|part| part.id == turn.call.part);
        let Some(span) = part.and_then(|part| part.spans.first()) else {
            continue;
        };
        for passage in turn.looked.into_iter().flat_map(|looked| looked.passages) {
            if !related.iter().any(|known| known.passage == passage) {
                related.push(Related {
                    about: span.path.clone(),
                    bearing: Bearing::LookedUp,
                    core: 0..0,
                    passage,
                });
            }
        }
    }
    Ok(opened)
}

impl Study {
    /// All of them or none. One that has the name of an earlier case takes its place. Returns how
    /// many were new or changed.
    pub async fn import_cases(&self, actor: &Actor, cases: &[NamedCase]) -> Result<usize> {
        let known = self.cases(actor).await?;
        let new: Vec<_> = cases.iter().filter(|case| !known.contains(case)).collect();
        let mut tx = self.access.write(actor, Role::Admin).await?;
        for NamedCase { name, case } in &new {
            let added = CaseAdded {
                name: name.clone(),
                toml: case.to_toml().into(),
            };
            tx.append(None, actor.name(), Event::CaseAdded(added))
                .await?;
        }
        tx.commit().await?;
        Ok(new.len())
    }

    /// The imported ones, less any that has been purged.
    pub async fn cases(&self, actor: &Actor) -> Result<Vec<NamedCase>> {
        let stored = self.access.read(actor, Role::Admin).await?.cases().await?;
        stored
            .iter()
            .filter_map(|case| Some(NamedCase::parse(&case.name, case.toml.get()?)))
            .collect()
    }

    /// The imported cases, and one for each labelled run whose diff is still kept.
    pub async fn export_cases(&self, actor: &Actor) -> Result<Vec<NamedCase>> {
        let mut cases = self.cases(actor).await?;
        let mut view = self.ledger.read().await?;
        let settings = stored::settings_in(&mut view).await?;
        let labelled = view.truths(None, u32::MAX).await?;
        for (run, truth) in labelled
            .into_iter()
            .filter(|(run, _)| run.subject.repo != CASES_REPO)
        {
            let opened = with_all_that_was_read(&mut view, &run).await?;
            let Some(diff) = opened.diff.text.get() else {
                continue;
            };
            let case = CaseFile {
                title: opened.background.title.to_string(),
                description: opened.background.description.to_string(),
                labelled_by: "person".to_owned(),
                expected: if truth == Truth::Clean {
                    Expected::Merge
                } else {
                    Expected::Block
                },
                diff: diff.to_owned(),
                defect: None,
                repo: settings
                    .is_confined(&run.subject.repo)
                    .then(|| run.subject.repo.to_string()),
                read: opened
                    .background
                    .related
                    .iter()
                    .filter(|related| related.passage.text.get().is_some())
                    .map(|related| related.clone().map(|text| text.to_string()))
                    .collect(),
            };
            let name = format!("run-{}-{:.8}", run.id, run.subject.content);
            // An earlier export may have been imported here.
            cases.retain(|other| other.name != name);
            cases.push(NamedCase { name, case });
        }
        Ok(cases)
    }

    /// Reviews a case as a recorded run, trial seats included, and labels it. It feeds the
    /// scoreboard, and never the inbox.
    pub async fn review_case(
        &self,
        named: &NamedCase,
        settings: Option<Settings>,
    ) -> Result<Report> {
        let NamedCase { name, case } = named;
        if let Some(origin) = &case.repo {
            self.require_limits_of(origin, settings.as_ref()).await?;
        }
        let stored_budget = stored::settings(&self.ledger).await?.budget;
        let settings = settings.map(|settings| settings.within_budget(stored_budget));
        let report = self
            .reviews
            .review(named.submission(), settings, &|_| {})
            .await?;
        self.after_verdict(report.id, false).await?;
        let note = format!(
            "From the case {name}, labelled by: {}",
            rules::one_line(&case.labelled_by, 100)
        );
        let label = LabelRequest {
            truth: Some(case.truth()),
            note,
            ..LabelRequest::default()
        };
        self.decisions
            .label(&Actor::Local, report.id, &label)
            .await?;
        self.queue
            .record(report.id, None, Event::Ended(Ending::Closed))
            .await?;
        Ok(report)
    }

    /// Cases are reviewed in a repository of their own, which must be no more open than `origin`.
    async fn require_limits_of(&self, origin: &str, tried: Option<&Settings>) -> Result<()> {
        let mut view = self.ledger.read().await?;
        let stored = stored::settings_in(&mut view).await?;
        let seats = tried.unwrap_or(&stored).seats_for(Some(CASES_REPO));
        let is_as_closed = seats.iter().all(|seat| stored.may_show(origin, seat))
            && view.accounts().await?.iter().all(|account| {
                !access::account_reads(&stored, account, CASES_REPO)
                    || access::account_reads(&stored, account, origin)
            });
        if is_as_closed {
            return Ok(());
        }
        let origin = rules::one_line(origin, NAME_CHARS);
        Err(Error::Conflict(format!(
            "This case has code of {origin}. First limit the readers and seats of the repository {CASES_REPO} to those of {origin}."
        )))
    }
}
