//! The status, which is what gates. It belongs to a commit, and so to every pull request on it.

use std::time::Duration;

use forge::{CheckState, CommitStatus, PullState, publish};
use itertools::Itertools;
use ledger::{Event, RunRow, Tx};
use rules::{
    pull::{Problem, PullKey, Trouble},
    settings::Mode,
};

use super::{PullSync, Pulls, plan::is_of};
use crate::{
    Result, alarms,
    queue::{Again, tasks},
    stored,
};

/// The state that stands on the forge, or why it would not take one.
pub(super) type Sent = std::result::Result<CheckState, Problem>;

impl PullSync<'_> {
    async fn has_run(&self) -> Result<bool> {
        let runs = self
            .pulls
            .ledger
            .read()
            .await?
            .runs_on(&self.key.repo, &self.pull.head)
            .await?;
        let is_own = |run: &RunRow| run.subject.change == self.key.change();
        Ok(runs
            .iter()
            .any(|run| is_own(run) && run.pull.as_ref().is_some_and(|then| is_of(then, self.pull))))
    }

    /// The strictest among the open pull requests on this commit. One with no run of it is pending.
    async fn shared_status(&self) -> Result<CommitStatus> {
        let (PullKey { repo, number }, head) = (self.key, &self.pull.head);
        let own = (!self.has_run().await?).then_some(*number);
        let mut view = self.pulls.ledger.read().await?;
        let others = view.unreviewed(repo).await?.into_iter();
        let others = others.filter(|(other, theirs)| other != number && theirs == head);

        let mut statuses = Vec::new();
        for number in others.map(|(other, _)| other).chain(own) {
            statuses.push((
                PullKey::new(repo, number).change(),
                CommitStatus::unreviewed(),
            ));
        }
        for run in view.runs_on(repo, head).await? {
            let link = self.watched.stored.settings.server.link_to(run.id);
            let status = publish::status(&stored::report(&mut view, &run).await?, link.as_deref());
            statuses.push((run.subject.change, status));
        }
        // Each of them must come to the same words, or they would overwrite one another for ever.
        statuses.sort_by_key(|(change, status)| (status.state, change.clone()));
        let is_shared = !statuses.iter().map(|(change, _)| change).all_equal();
        let (change, mut status) = statuses.swap_remove(0);
        if is_shared {
            status.description = format!("{change}: {}", status.description);
        }
        Ok(status)
    }

    /// Forges limit how many statuses a commit may have, so one that was just sent is not sent
    /// again.
    pub(super) async fn send_status(&self) -> Result<Sent> {
        let (forge, head) = (&self.watched.forge, &self.pull.head);
        let unreviewed = (!self.has_run().await?).then_some(head.as_str());
        let mut tx = self.pulls.ledger.write().await?;
        self.set_unreviewed(&mut tx, unreviewed).await?;
        tx.commit().await?;

        let place = match forge.gating_pipeline(self.pull).await? {
            Some(pipeline) => format!("{head}/{pipeline} "),
            None => format!("{head} "),
        };
        let status = self.shared_status().await?;
        let sent = format!("{place}{}", status.summary());
        let remembered = self
            .pulls
            .ledger
            .read()
            .await?
            .sent_status(self.key)
            .await?;
        if remembered.as_ref() == Some(&sent) {
            let standing = forge
                .standing_status(&self.key.repo, self.key.number, head)
                .await?;
            if standing.is_none_or(|state| state == status.state) {
                return Ok(Ok(status.state));
            }
            self.raise_forgery().await?;
        }
        // Forgotten first, so that a crash between the forge's write and ours leaves nothing wrongly
        // taken as sent.
        self.remember_status(&place, "").await?;
        match forge.set_status(self.pull, head, &status).await {
            Ok(()) => self.remember_status(&place, &sent).await?,
            // A fork that the token cannot see is not found.
            Err(refusal) if refusal.is_refusal() => {
                return Ok(Err(Trouble::StatusRefused.with(refusal)));
            }
            Err(outage) => return Err(outage.into()),
        }
        Ok(Ok(status.state))
    }

    async fn raise_forgery(&self) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
        if let Some(run) = tx.latest_run_of(self.key).await? {
            tracing::warn!(run = %run.id, "someone else set our status");
            tx.append(Some(run.id), None, Event::StatusForged {})
                .await?;
            alarms::announce(&mut tx).await?;
        }
        self.pulls.queue.commit(tx).await
    }

    /// For every pull request whose status is in the same `place`. Once one has been sent, the others
    /// on the commit are looked at again: they may now merge, or have a pipeline of their own.
    async fn remember_status(&self, place: &str, sent: &str) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
        for other in self.sharers(&mut tx, &self.pull.head).await? {
            let theirs = tx.sent_status(&other).await?.unwrap_or_default();
            if theirs.is_empty() || theirs.starts_with(place) {
                tx.watch(&other, None, Some(sent)).await?;
            }
        }
        tx.watch(self.key, None, Some(sent)).await?;
        if !sent.is_empty() {
            self.wake_sharers(&mut tx, &self.pull.head).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Notes the head that this pull request has and no run is of, or that there is none.
    pub(super) async fn set_unreviewed(&self, tx: &mut Tx, head: Option<&str>) -> Result<()> {
        let mut all = tx.unreviewed(&self.key.repo).await?.into_iter();
        let before = all
            .find(|(number, _)| *number == self.key.number)
            .map(|(_, head)| head);
        if before.as_deref() == head {
            return Ok(());
        }
        tx.set_unreviewed(self.key, head).await?;
        match before {
            Some(before) => self.wake_sharers(tx, &before).await,
            None => Ok(()),
        }
    }

    /// Has the other pull requests on `head` looked at again, since this one no longer holds back
    /// their status.
    pub(super) async fn wake_sharers(&self, tx: &mut Tx, head: &str) -> Result<()> {
        for other in self.sharers(tx, head).await? {
            tasks::sync(tx, &other.repo, other.number).await?;
        }
        Ok(())
    }

    /// The other pull requests that have a run of `head`.
    async fn sharers(&self, tx: &mut Tx, head: &str) -> Result<Vec<PullKey>> {
        let runs = tx.runs_on(&self.key.repo, head).await?.into_iter();
        let others = runs
            .filter_map(|run| Some(run.pull?.number))
            .filter(|number| *number != self.key.number);
        Ok(others
            .map(|number| PullKey::new(&self.key.repo, number))
            .collect())
    }
}

/// Has the pull requests on `head` synced if `seen`, the state of our status there, is not the one
/// that their runs give.
pub(super) async fn check_status(
    tx: &mut Tx,
    repo: &str,
    head: &str,
    seen: CheckState,
) -> Result<()> {
    let runs = tx.runs_on(repo, head).await?;
    let mut states = Vec::new();
    for run in &runs {
        states.push(publish::status(&stored::report(tx, run).await?, None).state);
    }
    if states.into_iter().min().is_some_and(|ours| ours != seen) {
        for pull in runs.into_iter().filter_map(|run| run.pull) {
            tasks::sync(tx, repo, pull.number).await?;
        }
    }
    Ok(())
}

impl Pulls {
    /// Answers a merge queue's check on `commit` with the status of the pull request that it was
    /// made for.
    pub(crate) async fn check_merge_queue(&self, key: &PullKey, commit: &str) -> Result<Again> {
        let Some(watched) = self
            .watched(&key.repo)
            .await?
            .filter(|watched| watched.repo.mode != Mode::Observe)
        else {
            return Ok(None);
        };
        let pull = watched.forge.pull(&key.repo, key.number).await?;
        let status = PullSync {
            pulls: self,
            watched: &watched,
            key,
            pull: &pull,
        }
        .shared_status()
        .await?;
        watched.forge.set_status(&pull, commit, &status).await?;
        let may_change = status.state == CheckState::Pending && pull.state == PullState::Open;
        Ok(if may_change {
            Some(Duration::from_secs(60))
        } else {
            None
        })
    }
}
