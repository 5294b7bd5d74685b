//! Checks a submission, and makes it ready to be recorded.

use std::collections::HashSet;

use itertools::Itertools;
use ledger::{
    Event, Ledger, Prepared,
    event::{Opened, Retry, RunKind, StoredPolicy},
};
use rules::{
    Digest, RunId,
    change::{Background, ChangedFile, Document, Origin, Related, Subject, diff::Normalised},
    limits::{NAME_CHARS, PROSE_CHARS, WHOLE_FILE_BYTES},
    people::Identity,
    settings::{Policy, Reach, Rule, Settings},
};

use crate::{
    Actor, Error, Result, StoredSettings,
    error::{bounded, required},
    system::blocking,
};

const MOST_COMMENTS: usize = 1_000;
const MOST_NAMES: usize = 100;
const MOST_AUTHORS: usize = 1_000;

#[derive(Debug, Clone, Default)]
pub struct Submission {
    pub repo: String,
    /// Without a key, the diff is a change of its own.
    pub change: Option<String>,
    pub diff: Vec<u8>,
    pub background: Background,
    /// Of every commit's author, committer and co-authors. These only ever exclude someone from
    /// deciding.
    pub author_emails: Vec<String>,
    /// Others who are excluded likewise, such as by their forge identity.
    pub contributors: Vec<Identity>,
    /// The name to show, when no account submits.
    pub author: Option<String>,
    /// Where the rest of the repository can be read, if the rule allows it.
    pub source: Option<Origin>,
    /// It is a pull request whose author cannot write to the repository.
    pub is_outsider: bool,
    pub kind: RunKind,
}

/// A submission that has passed every check.
pub(crate) struct Draft {
    pub opened: Opened,
    pub policy: Policy,
}

/// A draft that needs nothing more but the writer.
pub(crate) struct NewRun {
    pub subject: Subject,
    pub policy: Policy,
    pub opened: Prepared,
    pub diff_bytes: usize,
}

impl Draft {
    pub async fn into_new_run(self, ledger: &Ledger) -> Result<NewRun> {
        let Self { mut opened, policy } = self;
        opened.policy = StoredPolicy::digest_of(&policy).map_err(Error::internal)?;
        let subject = opened.subject.clone();
        Ok(NewRun {
            diff_bytes: opened.diff.text.as_str().len(),
            subject,
            policy,
            opened: ledger.prepare(Event::Opened(Box::new(opened))).await?,
        })
    }

    pub async fn under_stored(
        by: Actor,
        submission: Submission,
        stored: StoredSettings,
    ) -> Result<Self> {
        Self::prepare(by, submission, stored.settings, Some(stored.version)).await
    }

    /// `version` is that of `settings`, if they are stored ones.
    pub async fn prepare(
        by: Actor,
        submission: Submission,
        settings: Settings,
        version: Option<i64>,
    ) -> Result<Self> {
        blocking(move || Self::new(&by, submission, &settings, version)).await?
    }

    fn new(
        actor: &Actor,
        submission: Submission,
        settings: &Settings,
        settings_version: Option<i64>,
    ) -> Result<Self> {
        let Submission {
            repo,
            change,
            diff,
            mut background,
            mut author_emails,
            author,
            source,
            ..
        } = submission;
        let normalised = Normalised::new(&diff)?;
        let diff = normalised.parse()?;
        let repo = required("repo", &repo, NAME_CHARS)?.to_owned();
        let change = change.unwrap_or_else(|| format!("diff-{}", diff.content.tag()));
        let change = required("change", &change, NAME_CHARS)?.to_owned();
        check(&mut background)?;
        author_emails.extend(diff.authors.iter().cloned());
        at_most(
            "author_emails",
            author_emails.len(),
            MOST_AUTHORS,
            "addresses",
        )?;
        let mut contributors = Vec::from_iter(actor.name().map(Identity::account));
        for email in &author_emails {
            contributors.push(Identity::email(required(
                "author_emails",
                email,
                NAME_CHARS,
            )?));
        }
        contributors.extend(submission.contributors);
        background
            .author_names
            .extend(actor.name().map(str::to_owned));

        let policy = settings.policy_for(&repo)?;
        let author = actor
            .name()
            .or(author.as_deref())
            .or(contributors.first().map(Identity::label));
        let mut opened = Opened {
            files: ChangedFile::measure(&diff, &background.base, &policy.rule),
            author: author.unwrap_or("command line").to_owned(),
            contributors: contributors.into_iter().unique().collect(),
            subject: Subject {
                repo: repo.into(),
                change: change.into(),
                content: diff.content,
            },
            diff: normalised,
            background,
            policy: Digest::default(),
            settings_version,
            prompt_version: panel::prompt::VERSION,
            retry: None,
            kind: submission.kind,
            is_outsider: submission.is_outsider,
            source: source.map(|origin| origin.under(settings)),
        };
        confine(&mut opened, &policy.rule);
        Ok(Self { opened, policy })
    }

    /// The run `held` once more, under the settings of today. Returns None if its diff has expired or
    /// been purged.
    pub(super) fn again(
        held: RunId,
        mut opened: Opened,
        stored: &StoredSettings,
    ) -> Result<Option<Self>> {
        let Ok(diff) = opened.diff.parse() else {
            return Ok(None);
        };
        let policy = stored.settings.policy_for(&opened.subject.repo)?;
        opened.files = ChangedFile::measure(&diff, &opened.background.base, &policy.rule);

        opened.source = opened.source.map(|origin| origin.under(&stored.settings));
        confine(&mut opened, &policy.rule);
        opened.settings_version = Some(stored.version);
        opened.prompt_version = panel::prompt::VERSION;
        opened.retry = Some(Retry {
            of: held,
            number: opened.retry.map_or(1, |retry| retry.number + 1),
        });
        Ok(Some(Self { opened, policy }))
    }
}

/// Leaves `opened` with only what the rule lets the seats read.
pub(crate) fn confine(opened: &mut Opened, rule: &Rule) {
    let reads_all = rule.read == Reach::Repository;
    opened.source.take_if(|_| !reads_all);

    let private = opened.files.iter().filter(|file| file.is_private_by(rule));
    let private: HashSet<_> = private.map(|file| &file.path).collect();
    let may_send = |path: &String| !private.contains(path) && !rule.private_paths.covers(path);
    let background = &mut opened.background;
    background.files.retain(|file| may_send(&file.path));
    background.documents.retain(|file| may_send(&file.path));
    background.related.retain(|Related { about, passage, .. }| {
        may_send(&passage.path) && (reads_all || passage.path == *about)
    });
    background.guidance = Some(rule.guidance.trim())
        .filter(|text| !text.is_empty())
        .map(Into::into);
}

fn at_most(field: &str, count: usize, limit: usize, things: &str) -> Result<()> {
    if count > limit {
        return Err(Error::invalid(
            field,
            format!("has more than the limit of {limit} {things}"),
        ));
    }
    Ok(())
}

fn check(background: &mut Background) -> Result<()> {
    background.title = bounded("title", background.title.as_str(), NAME_CHARS)?.into();
    bounded("description", background.description.as_str(), PROSE_CHARS)?;
    at_most(
        "discussion",
        background.discussion.len(),
        MOST_COMMENTS,
        "comments",
    )?;
    // These only turn names into roles, and each costs a pass over the prose.
    background
        .author_names
        .retain(|name| name.len() <= NAME_CHARS);
    background.author_names.truncate(MOST_NAMES);
    for comment in &background.discussion {
        bounded("discussion.author", &comment.author, NAME_CHARS)?;
        bounded("discussion.body", comment.body.as_str(), PROSE_CHARS)?;
    }
    let known = Background::DOCUMENTS;
    let linked = Vec::from_iter(
        background
            .documents
            .iter()
            .filter_map(Document::link_target),
    );
    let is_known = |document: &&Document| {
        known.contains(&document.path.as_str())
            || document.guided_folder().is_some()
            || linked.contains(&document.path)
    };
    if let Some(unknown) = background
        .documents
        .iter()
        .find(|document| !is_known(document))
    {
        let path = rules::one_line(&unknown.path, NAME_CHARS);
        return Err(Error::invalid(
            "documents",
            format!("{path} is not one of {}", known.join(", ")),
        ));
    }
    // These are context that is shown only as room allows, and one this large never would be.
    background
        .files
        .retain(|file| file.text.as_str().len() <= WHOLE_FILE_BYTES);
    Ok(())
}
