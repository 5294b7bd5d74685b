//! Brings the ledger into line with one pull request: a run for its head, its contributors, its appeal and its end.

use forge::{Comment, Pull, PullState, publish::Publisher};
use ledger::{Event, RunRow, Tx};
use rules::{
    limits::REASON_CHARS,
    people::Identity,
    pull::{Ending, PullKey},
    report::RunState,
};

use super::{
    Again, Watched,
    gather::{self, Fetched, credited},
    request_sync,
};
use crate::{
    Actor, Error, Gate, Result,
    review::{Draft, Via},
    runs,
};

/// One sync's view of the world.
pub(super) struct Sync<'a> {
    pub gate: &'a Gate,
    pub watched: &'a Watched,
    pub key: &'a PullKey,
    pub pull: &'a Pull,
}

/// The reason, if this comment is `/empanel appeal REASON`.
pub(super) fn appeal_reason(comment: &Comment) -> Option<&str> {
    let (command, reason) = comment.body.trim().split_at_checked("/empanel appeal".len())?;
    (command.eq_ignore_ascii_case("/empanel appeal") && reason.starts_with([' ', ':', '\n', '\r']))
        .then(|| reason[1..].trim())
}

impl Gate {
    pub(crate) async fn sync(&self, key: &PullKey) -> Result<Again> {
        let Some(watched) = self.watched(&key.repo).await? else { return Ok(None) };
        let pull = watched.forge.pull(&key.repo, key.number).await?;
        let sync = Sync { gate: self, watched: &watched, key, pull: &pull };
        match &pull.state {
            PullState::Open => {
                // First, since reading the new diff can fail for a long time.
                sync.withdraw_stale_status().await?;
                let publisher = Publisher::new(&*watched.forge, &pull).await?;
                let run = sync.current_run(&publisher, None).await?;
                sync.take_appeal(&run, &publisher).await?;
                sync.publish(&run, &publisher).await
            }
            PullState::Draft => sync.withdraw_stale_status().await.map(|()| None),
            PullState::Closed | PullState::Merged { .. } => sync.end().await.map(|()| None),
        }
    }
}

impl Sync<'_> {
    pub fn is_of_this_head(&self, run: &RunRow) -> bool {
        run.pull.as_ref().is_some_and(|then| then.head == self.pull.head && then.target == self.pull.target)
    }

    /// The run of what the pull request is now, opened if there is none. A diff that was just `fetched` is believed.
    pub async fn current_run(&self, publisher: &Publisher<'_>, fetched: Option<Fetched>) -> Result<RunRow> {
        let (Self { gate, watched, key, pull }, forge) = (self, &*self.watched.forge);
        let mut view = gate.ledger.read().await?;
        let (latest, pushers) = (view.latest_run_of(key).await?, view.pushers(key).await?);
        drop(view);
        // A run that broke is not opened again until something changes, or it would break for ever. It shows as pending.
        let is_current = |run: &&RunRow| self.is_of_this_head(run) && !run.has_ended && run.latest_run == run.id;
        let current = latest.as_ref().filter(is_current);
        let has_same_base = |run: &&RunRow| run.pull.as_ref().is_some_and(|then| then.base == pull.base);
        if let (Some(run), None) = (current.filter(has_same_base), &fetched) {
            return self.keep(run, &pushers).await;
        }
        // The same head can have another diff once the base has moved.
        let fetched = match fetched {
            Some(fetched) => fetched,
            None => Fetched::from(forge, pull).await?,
        };
        if let Some(run) =
            current.filter(|run| run.subject.content == fetched.diff.content && run.state != RunState::Failed)
        {
            return self.keep(run, &pushers).await;
        }

        let (host, commits) = (watched.host.host(), forge.commits(pull).await?);
        let mut submission = gather::submission(forge, host, pull, &fetched, &commits, publisher).await?;
        let mut revision = gather::revision(pull, publisher);
        let before = latest.as_ref().and_then(|run| run.pull.as_ref());
        // Commits are idle only together: one that a later one undid is not, once that one has been dropped.
        if let Some(before) = before.filter(|before| commits.iter().any(|commit| commit.id == before.head)) {
            revision.idle_commits = before.idle_commits.clone();
        }
        let mut hands = credited(host, commits.iter().filter(|commit| !revision.idle_commits.contains(&commit.id)));
        hands.extend(pushers.iter().map(|(_, pusher)| pusher.clone()));
        if let (Some(before), true) =
            (before, latest.as_ref().is_some_and(|run| run.subject.content == fetched.diff.content))
        {
            // An appeal that no sync has read yet is still of this content.
            revision.last_comment = before.last_comment;
            // Whoever wrote this diff is on record from the run that first had it.
            revision.idle_commits = commits.iter().map(|commit| commit.id.clone()).collect();
            revision.bystanders = hands;
        } else {
            submission.contributors.extend(hands);
        }

        let mut draft = Draft::new(&Actor::Local, submission, &watched.stored.settings, Some(watched.stored.version))?;
        draft.opened.pull = Some(revision);
        let mut tx = gate.ledger.write().await?;
        self.forget(&mut tx, &pushers).await?;
        tx.watch(key, None, None).await?;
        if let Some(before) = before.filter(|before| before.head != pull.head) {
            self.wake_sharers(&mut tx, &before.head).await?;
        }
        let (run, _) = gate.admit_in(tx, None, draft, Via::Executor).await?;
        runs::find(&mut gate.ledger.read().await?, run).await
    }

    /// A webhook can name a pusher after a poll has already found the push.
    async fn keep(&self, run: &RunRow, pushers: &[(i64, Identity)]) -> Result<RunRow> {
        if !pushers.is_empty() {
            let mut tx = self.gate.ledger.write().await?;
            let known = tx.contributors(run).await?;
            let is_new = |pusher: &Identity| {
                !known.contains(pusher) && !run.pull.iter().any(|pull| pull.bystanders.contains(pusher))
            };
            let identities: Vec<_> = pushers.iter().map(|(_, pusher)| pusher.clone()).filter(is_new).collect();
            if !identities.is_empty() {
                tx.append(Some(run.id), None, Event::Contributed { identities }).await?;
            }
            self.forget(&mut tx, pushers).await?;
            tx.commit().await?;
        }
        Ok(run.clone())
    }

    async fn forget(&self, tx: &mut Tx, pushers: &[(i64, Identity)]) -> Result<()> {
        Ok(tx.forget_pushers(self.key, pushers.iter().map(|(id, _)| *id).max().unwrap_or_default()).await?)
    }

    /// Has the other pull requests on `head` looked at again, since this one no longer holds back their status.
    pub async fn wake_sharers(&self, tx: &mut Tx, head: &str) -> Result<()> {
        for other in tx.runs_on(&self.key.repo, head).await?.into_iter().filter_map(|run| run.pull) {
            if other.number != self.key.number {
                request_sync(tx, PullKey { number: other.number, ..self.key.clone() }).await?;
            }
        }
        Ok(())
    }

    /// There is one appeal for each content, so a passer-by may not use it up.
    async fn take_appeal(&self, run: &RunRow, publisher: &Publisher<'_>) -> Result<()> {
        let since = run.pull.as_ref().map_or(u64::MAX, |pull| pull.last_comment);
        for comment in publisher
            .discussion()
            .filter(|comment| !run.appealed && comment.id > since && !comment.is_edited)
            .collect::<Vec<_>>()
        {
            let Some(reason) = appeal_reason(comment).filter(|reason| !reason.is_empty()) else { continue };
            let identity = Identity::forge(self.watched.host.host(), comment.author.id);
            let mut view = self.gate.ledger.read().await?;
            let has_standing = view.contributors(run).await?.contains(&identity)
                || view.holder_of(&identity).await?.is_some_and(|a| !a.disabled);
            drop(view);
            if has_standing {
                let (by, reason) = (
                    format!("{} on {}", comment.author.login, self.watched.host.name),
                    reason.chars().take(REASON_CHARS).collect::<String>(),
                );
                return match self.gate.record_appeal(None, by, run.id, &reason).await {
                    Ok(_) | Err(Error::Conflict(_)) => Ok(()),
                    Err(error) => Err(error),
                };
            }
        }
        Ok(())
    }

    async fn end(&self) -> Result<()> {
        let mut tx = self.gate.ledger.write().await?;
        tx.unwatch(self.key).await?;
        // A closed one can be reopened, and whoever pushed to it must still be known then.
        if self.pull.state != PullState::Closed {
            tx.forget_pushers(self.key, i64::MAX).await?;
        }
        if let Some(run) = tx.latest_run_of(self.key).await? {
            let was_allowed = self.is_of_this_head(&run) && runs::report(&mut tx, &run).await?.may_merge();
            let ending = match self.pull.state.clone() {
                PullState::Merged { by } if was_allowed => Ending::Merged { by: by.map(|user| user.login) },
                PullState::Merged { by } => Ending::Bypassed { by: by.map(|user| user.login) },
                _ => Ending::Closed,
            };
            // A closed one can be reopened and merged between two syncs.
            if tx.ending(run.id).await?.is_none_or(|known| known == Ending::Closed && ending != known) {
                tx.append(Some(run.id), None, Event::Ended(ending)).await?;
                if let Some(last) = &run.pull {
                    self.wake_sharers(&mut tx, &last.head).await?;
                }
            }
        }
        Ok(tx.commit().await?)
    }
}
