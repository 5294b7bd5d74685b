//! Tells the forge what the ledger says: the status, which is what gates, and the comment.

use std::time::Duration;

use forge::{
    PullState, State, Status,
    publish::{self, Appealing, Footer, Publisher},
};
use ledger::{RunRow, Texts, Tx};
use rules::{RunId, pull::PullKey, settings::Mode};

use super::{PullSync, Pulls, plan::is_of};
use crate::{
    Result,
    queue::{Again, tasks},
    stored,
    system::blocking,
};

impl PullSync<'_> {
    pub(super) async fn comment(&self, run: RunId, publisher: &Publisher<'_>) -> Result<()> {
        let report = stored::report_of(&self.pulls.ledger, run).await?;
        let link = self.watched.stored.settings.server.link_to(run);
        let (link, head) = (link.as_deref(), Some(&*self.pull.head));
        publisher
            .comment(
                &report,
                &Footer {
                    link,
                    head,
                    appealing: Appealing::ByComment,
                    warning: None,
                },
                None,
            )
            .await?;
        let diff = self
            .pulls
            .ledger
            .read()
            .await?
            .opened(run, Texts::Load)
            .await?
            .diff;
        if report.decision.is_none()
            && let Ok(diff) = blocking(move || diff.parse()).await?
        {
            publisher.inline(&report, &diff).await?;
        }
        Ok(())
    }

    /// The strictest among the open pull requests on this commit, and pending if this one has no
    /// run of it.
    async fn shared_status(&self) -> Result<Status> {
        let mut view = self.pulls.ledger.read().await?;
        let runs = view.runs_on(&self.key.repo, &self.pull.head).await?;
        let is_own = |run: &RunRow| run.subject.change == self.key.change();
        let mut statuses = Vec::new();
        if !runs
            .iter()
            .any(|run| is_own(run) && run.pull.as_ref().is_some_and(|then| is_of(then, self.pull)))
        {
            statuses.push(Status {
                state: State::Pending,
                description: "Not reviewed yet".to_owned(),
                link: None,
            });
        }
        for run in &runs {
            let link = self.watched.stored.settings.server.link_to(run.id);
            let status = publish::status(&stored::report(&mut view, run).await?, link.as_deref());
            let whose = if runs.len() > 1 {
                format!("{}: ", run.subject.change)
            } else {
                String::new()
            };
            statuses.push(Status {
                description: whose + &status.description,
                ..status
            });
        }
        statuses.sort_by_key(|status| status.state);
        Ok(statuses.swap_remove(0))
    }

    /// Forges limit how many statuses a commit may have, so one that was just sent is not sent
    /// again.
    pub(super) async fn send_status(&self) -> Result<State> {
        let status = self.shared_status().await?;
        let sent = format!("{} {status:?}", self.pull.head);
        if self
            .pulls
            .ledger
            .read()
            .await?
            .sent_status(self.key)
            .await?
            .as_ref()
            != Some(&sent)
        {
            // Forgotten first, so that a crash between the forge's write and ours leaves nothing
            // wrongly taken as sent.
            self.remember_status("", false).await?;
            self.watched
                .forge
                .set_status(self.pull, &self.pull.head, &status)
                .await?;
            self.remember_status(&sent, status.state == State::Success)
                .await?;
        }
        Ok(status.state)
    }

    async fn remember_status(&self, sent: &str, is_green: bool) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
        let sharers = tx.runs_on(&self.key.repo, &self.pull.head).await?;
        for number in sharers
            .into_iter()
            .filter_map(|run| Some(run.pull?.number))
            .chain([self.key.number])
        {
            tx.watch(
                &PullKey {
                    number,
                    ..self.key.clone()
                },
                None,
                Some(sent),
            )
            .await?;
        }
        if is_green {
            self.wake_sharers(&mut tx, &self.pull.head).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Has the other pull requests on `head` looked at again, since this one no longer holds back
    /// their status.
    pub(super) async fn wake_sharers(&self, tx: &mut Tx, head: &str) -> Result<()> {
        for other in tx
            .runs_on(&self.key.repo, head)
            .await?
            .into_iter()
            .filter_map(|run| run.pull)
        {
            if other.number != self.key.number {
                tasks::sync(tx, &self.key.repo, other.number).await?;
            }
        }
        Ok(())
    }
}

impl Pulls {
    /// Answers a merge queue's check on `commit` with the status of the pull request that it was
    /// made for.
    pub(crate) async fn vouch(&self, key: &PullKey, commit: &str) -> Result<Again> {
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
        let may_change = status.state == State::Pending && pull.state == PullState::Open;
        Ok(if may_change {
            Some(Duration::from_secs(60))
        } else {
            None
        })
    }
}
