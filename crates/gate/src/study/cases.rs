//! Cases: changes with a known answer, which can be shared as files.

use ledger::{Event, Texts, event::CaseAdded};
use rules::{
    Background, Settings,
    limits::NAME_CHARS,
    people::Role,
    pull::Ending,
    replay::{CaseFile, Expected},
    report::Report,
    scoreboard::Truth,
};

use super::LabelRequest;
use crate::{Actor, Error, Gate, Result, Submission};

/// The repository that the runs of imported cases are recorded under.
pub const CASES_REPO: &str = "(cases)";

#[derive(Debug, Clone, PartialEq)]
pub struct NamedCase {
    pub name: String,
    pub case: CaseFile,
}

impl NamedCase {
    /// A refusal names the case.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let is_plain =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._- ".contains(&byte)) && !name.starts_with('.');
        if !is_plain || !(1..=NAME_CHARS / 2).contains(&name.trim().len()) {
            return Err(Error::invalid(
                rules::one_line(name, 80),
                "a case's name is letters, digits, spaces, dots, dashes and underscores",
            ));
        }
        // TOML keeps a file's own line endings in its strings. A diff's real carriage returns are written as escapes.
        let case = CaseFile::parse(&text.replace("\r\n", "\n")).map_err(|problem| Error::invalid(name, problem))?;
        Ok(Self { name: name.trim().to_owned(), case })
    }

    pub fn submission(&self) -> Submission {
        let CaseFile { title, description, diff, .. } = &self.case;
        Submission {
            repo: CASES_REPO.to_owned(),
            change: Some(self.name.clone()),
            diff: diff.clone().into(),
            background: Background {
                title: title.as_str().into(),
                description: description.as_str().into(),
                ..Background::default()
            },
            ..Submission::default()
        }
    }
}

impl Gate {
    /// All of them or none. One that has the name of an earlier case takes its place. Returns how many were new or changed.
    pub async fn import_cases(&self, actor: &Actor, cases: &[NamedCase]) -> Result<usize> {
        actor.require(Role::Admin)?;
        let known = self.cases(actor).await?;
        let new: Vec<_> = cases.iter().filter(|case| !known.contains(case)).collect();
        let mut tx = self.ledger.write().await?;
        for NamedCase { name, case } in &new {
            tx.append(
                None,
                actor.name(),
                Event::CaseAdded(CaseAdded { name: name.clone(), toml: case.to_toml().into() }),
            )
            .await?;
        }
        tx.commit().await?;
        Ok(new.len())
    }

    /// The imported ones, less any that has been purged.
    pub async fn cases(&self, actor: &Actor) -> Result<Vec<NamedCase>> {
        actor.require(Role::Admin)?;
        let stored = self.ledger.read().await?.cases().await?;
        stored.iter().filter_map(|case| Some(NamedCase::parse(&case.name, case.toml.get()?))).collect()
    }

    /// The imported cases, and one for each labelled run whose diff is still kept.
    pub async fn export_cases(&self, actor: &Actor) -> Result<Vec<NamedCase>> {
        let mut cases = self.cases(actor).await?;
        let mut view = self.ledger.read().await?;
        for (run, truth) in
            view.truths(None, u32::MAX).await?.into_iter().filter(|(run, _)| run.subject.repo != CASES_REPO)
        {
            let opened = view.opened(run.id, Texts::Load).await?;
            let Some(diff) = opened.diff.text.get() else { continue };
            let case = CaseFile {
                title: opened.background.title.to_string(),
                description: opened.background.description.to_string(),
                labelled_by: "person".to_owned(),
                expected: if truth == Truth::Clean { Expected::Merge } else { Expected::Block },
                diff: diff.to_owned(),
                defect: None,
            };
            let name = format!("run-{}-{:.8}", run.id, run.subject.content);
            // An earlier export may have been imported here.
            cases.retain(|other| other.name != name);
            cases.push(NamedCase { name, case });
        }
        Ok(cases)
    }

    /// Reviews a case as a recorded run, trial seats included, and labels it. It feeds the scoreboard, and never the inbox.
    pub async fn review_case(&self, case: &NamedCase, settings: Option<Settings>) -> Result<Report> {
        let report = self.review(case.submission(), settings, &|_| {}).await?;
        self.study(report.id, false).await?;
        let note =
            format!("From the case {}, labelled by: {}", case.name, rules::one_line(&case.case.labelled_by, 100));
        self.label(
            &Actor::Local,
            report.id,
            &LabelRequest { truth: Some(case.case.truth()), note, ..LabelRequest::default() },
        )
        .await?;
        let mut tx = self.ledger.write().await?;
        tx.append(Some(report.id), None, Event::Ended(Ending::Closed)).await?;
        tx.commit().await?;
        Ok(report)
    }
}
