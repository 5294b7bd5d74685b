//! Checks a submission, and queues it in the same transaction that records it.

use std::time::Duration;

use itertools::Itertools;
use ledger::{
    Event, JobId, NewJob, Task, Texts, Tx,
    event::{Failed, Opened},
};
use rules::{
    Background, ChangedFile, Digest, Policy, RunId, Settings, Subject,
    diff::Normalised,
    limits::{NAME_CHARS, PROSE_CHARS, WHOLE_FILE_BYTES},
    people::{Identity, Role},
};

use crate::{
    Actor, Error, Gate, Result,
    error::{bounded, required},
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
    /// Of every commit's author, committer and co-authors. These only ever exclude someone from deciding.
    pub author_emails: Vec<String>,
    /// Others who are excluded likewise, such as by their forge identity.
    pub contributors: Vec<Identity>,
    /// The name to show, when no account submits.
    pub author: Option<String>,
}

/// A submission that has passed every check.
pub(crate) struct Draft {
    pub opened: Opened,
    pub policy: Policy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Via {
    Command,
    Executor,
}

impl Draft {
    pub fn new(
        actor: &Actor,
        submission: Submission,
        settings: &Settings,
        settings_version: Option<i64>,
    ) -> Result<Self> {
        let Submission { repo, change, diff, mut background, mut author_emails, contributors: others, author } =
            submission;
        let normalised = Normalised::new(&diff)?;
        let diff = normalised.parse()?;
        let repo = required("repo", &repo, NAME_CHARS)?.to_owned();
        let change = change.map(|key| required("change", &key, NAME_CHARS).map(str::to_owned)).transpose()?;
        let subject = Subject {
            repo,
            change: change.unwrap_or_else(|| format!("diff-{}", diff.content.tag())),
            content: diff.content,
        };
        check(&mut background)?;
        author_emails.extend(diff.authors.iter().cloned());
        if author_emails.len() > MOST_AUTHORS {
            return Err(Error::invalid(
                "author_emails",
                format!("has more than the limit of {MOST_AUTHORS} addresses"),
            ));
        }
        let emails =
            author_emails.iter().map(|email| required("author_emails", email, NAME_CHARS).map(Identity::email));
        let contributors: Vec<_> = actor
            .name()
            .map(|name| Ok(Identity::account(name)))
            .into_iter()
            .chain(emails)
            .chain(others.into_iter().map(Ok))
            .try_collect()?;
        background.author_names.extend(actor.name().map(str::to_owned));

        let policy = settings.policy_for(&subject.repo)?;
        let opened = Opened {
            files: ChangedFile::measure(&diff, &policy.rule),
            author: actor
                .name()
                .or(author.as_deref())
                .or(contributors.first().map(Identity::label))
                .unwrap_or("command line")
                .to_owned(),
            contributors: contributors.into_iter().unique().collect(),
            subject,
            diff: normalised,
            background,
            policy: Digest::default(),
            settings_version,
            prompt_version: panel::prompt::VERSION,
            retry: None,
            pull: None,
            memory: Default::default(),
        };
        Ok(Self { opened, policy })
    }
}

fn check(background: &mut Background) -> Result<()> {
    background.title = bounded("title", background.title.as_str(), NAME_CHARS)?.into();
    bounded("description", background.description.as_str(), PROSE_CHARS)?;
    if background.discussion.len() > MOST_COMMENTS {
        return Err(Error::invalid("discussion", format!("has more than the limit of {MOST_COMMENTS} comments")));
    }
    // These only turn names into roles, and each costs a pass over the prose.
    background.author_names.retain(|name| name.len() <= NAME_CHARS);
    background.author_names.truncate(MOST_NAMES);
    for comment in &background.discussion {
        bounded("discussion.author", &comment.author, NAME_CHARS)?;
        bounded("discussion.body", comment.body.as_str(), PROSE_CHARS)?;
    }
    if let Some(unknown) =
        background.documents.iter().find(|document| !Background::DOCUMENTS.contains(&document.path.as_str()))
    {
        let known = Background::DOCUMENTS.join(", ");
        return Err(Error::invalid(
            "documents",
            format!("{} is not one of {known}", rules::one_line(&unknown.path, NAME_CHARS)),
        ));
    }
    // These are context that is shown only as room allows, and one this large never would be.
    background.files.retain(|file| file.text.as_str().len() <= WHOLE_FILE_BYTES);
    Ok(())
}

impl Gate {
    /// Returns once the run is safely queued for the executor.
    pub async fn submit(&self, actor: &Actor, submission: Submission) -> Result<RunId> {
        actor.require(Role::Service)?;
        let stored = self.ready_settings().await?;
        let submitter = actor.clone();
        let check = move || Draft::new(&submitter, submission, &stored.settings, Some(stored.version));
        let draft = tokio::task::spawn_blocking(check).await.map_err(Error::internal)??;
        Ok(self.admit(actor, draft, Via::Executor).await?.0)
    }

    pub(crate) async fn admit(&self, actor: &Actor, draft: Draft, via: Via) -> Result<(RunId, JobId)> {
        let mut tx = self.ledger.write().await?;
        let Subject { repo, change, .. } = &draft.opened.subject;
        // A revision that the forge never had could otherwise "fix" a pull request's open findings.
        if change.starts_with('#') && crate::settings::current(&mut tx).await?.settings.hosted(repo).is_some() {
            return Err(Error::Conflict(format!(
                "The server reviews {repo} {change} itself. To review another diff, give it another change key."
            )));
        }
        self.admit_in(tx, actor.name(), draft, via).await
    }

    pub(crate) async fn admit_in(
        &self,
        mut tx: Tx,
        actor: Option<&str>,
        draft: Draft,
        via: Via,
    ) -> Result<(RunId, JobId)> {
        let (run, job, cancelled) = self.open_run(&mut tx, actor, draft, via).await?;
        tx.commit().await?;
        self.leases.revoke(&cancelled);
        self.leases.announce_work();
        Ok((run, job))
    }

    /// Also returns the jobs of the older revisions that this one cancels.
    async fn open_run(
        &self,
        tx: &mut Tx,
        actor: Option<&str>,
        draft: Draft,
        via: Via,
    ) -> Result<(RunId, JobId, Vec<JobId>)> {
        let subject = draft.opened.subject.clone();
        let policy = tx.seat(&draft.policy).await?;
        let run = tx.open_run(actor, Opened { policy, ..draft.opened }).await?;
        let mut cancelled = Vec::new();
        for older in tx.rivals(&subject).await? {
            tx.append(Some(older), None, Event::Failed(Failed::Superseded { by: run })).await?;
            cancelled.extend(tx.dismiss(&Task::Review(older)).await?);
        }
        let lane = format!("{}/{}", subject.repo.to_ascii_lowercase(), subject.content);
        let attendant = (via == Via::Command).then(|| self.leases.holder());
        let job = tx.enqueue(NewJob { task: Task::Review(run), lane, delay: Duration::ZERO, attendant }).await?;
        Ok((run, job, cancelled))
    }

    /// Submits a run again that an outage held, unless the change has moved on or a person has stepped in.
    pub(crate) async fn retry(&self, actor: Option<&str>, held: RunId) -> Result<()> {
        let stored = self.ready_settings().await?;
        let mut tx = self.ledger.write().await?;
        let is_due = !tx.dismiss(&Task::Retry(held)).await?.is_empty()
            && tx
                .run(held)
                .await?
                .is_some_and(|row| row.latest_run == held && row.decision.is_none() && !row.has_ended);
        let opened = tx.opened(held, Texts::Load).await?;
        if let (true, Ok(diff)) = (is_due, opened.diff.parse()) {
            let policy = stored.settings.policy_for(&opened.subject.repo)?;
            let opened = Opened {
                files: ChangedFile::measure(&diff, &policy.rule),
                settings_version: Some(stored.version),
                prompt_version: panel::prompt::VERSION,
                retry: Some(ledger::event::Retry {
                    of: held,
                    number: opened.retry.map_or(1, |retry| retry.number + 1),
                }),
                ..opened
            };
            self.open_run(&mut tx, actor, Draft { opened, policy }, Via::Executor).await?;
        }
        Ok(tx.commit().await?)
    }
}
