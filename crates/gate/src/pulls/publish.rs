//! Brings the forge into line with the ledger. The status goes first, since it is what gates.

use forge::{
    State, Status,
    publish::{self, Appealing, Footer, Publisher},
};
use ledger::{RunRow, Texts};
use rules::{pull::PullKey, settings::Mode};

use super::{Again, sync::Sync};
use crate::{Gate, Result, runs};

impl Sync<'_> {
    pub async fn publish(&self, run: &RunRow, publisher: &Publisher<'_>) -> Result<Again> {
        if self.watched.repo.mode == Mode::Observe {
            return Ok(None);
        }
        let status = self.shared_status().await?;
        self.send_status(&status).await?;

        let mut view = self.gate.ledger.read().await?;
        let run = runs::find(&mut view, run.id).await?;
        if !run.is_finished() {
            return Ok(None);
        }
        let (report, diff) = (runs::report(&mut view, &run).await?, view.opened(run.id, Texts::Load).await?.diff);
        drop(view);
        let link = self.watched.stored.settings.server.link_to(run.id);
        let footer = Footer {
            link: link.as_deref(),
            head: Some(&self.pull.head),
            appealing: Appealing::ByComment,
            warning: None,
        };
        publisher.comment(&report, &footer, None).await?;
        if let (Ok(diff), None) = (diff.parse(), &report.decision) {
            publisher.inline(&report, &diff).await?;
        }
        if self.watched.repo.mode == Mode::Merge && status.state == State::Success {
            self.merge(&run, &report, publisher).await
        } else {
            Ok(None)
        }
    }

    /// The strictest among the open pull requests on this commit, and pending if this one has no run of it.
    async fn shared_status(&self) -> Result<Status> {
        let mut view = self.gate.ledger.read().await?;
        let runs = view.runs_on(&self.key.repo, &self.pull.head).await?;
        let is_own = |run: &RunRow| run.subject.change == self.key.change();
        let mut statuses = Vec::new();
        if !runs.iter().any(|run| is_own(run) && self.is_of_this_head(run)) {
            statuses.push(Status { state: State::Pending, description: "Not reviewed yet".to_owned(), link: None });
        }
        for run in &runs {
            let link = self.watched.stored.settings.server.link_to(run.id);
            let status = publish::status(&runs::report(&mut view, run).await?, link.as_deref());
            let whose = if runs.len() > 1 { format!("{}: ", run.subject.change) } else { String::new() };
            statuses.push(Status { description: whose + &status.description, ..status });
        }
        statuses.sort_by_key(|status| status.state);
        Ok(statuses.swap_remove(0))
    }

    /// Forges limit how many statuses a commit may have, so one that was just sent is not sent again.
    async fn send_status(&self, status: &Status) -> Result<()> {
        let sent = format!("{} {status:?}", self.pull.head);
        if self.gate.ledger.read().await?.sent_status(self.key).await?.as_ref() == Some(&sent) {
            return Ok(());
        }
        // Forgotten first, so that a crash between the forge's write and ours leaves nothing wrongly taken as sent.
        self.remember_status("", false).await?;
        self.watched.forge.set_status(self.pull, &self.pull.head, status).await?;
        self.remember_status(&sent, status.state == State::Success).await
    }

    async fn remember_status(&self, sent: &str, is_green: bool) -> Result<()> {
        let mut tx = self.gate.ledger.write().await?;
        let sharers =
            tx.runs_on(&self.key.repo, &self.pull.head).await?.into_iter().filter_map(|run| Some(run.pull?.number));
        for number in sharers.chain([self.key.number]) {
            tx.watch(&PullKey { number, ..self.key.clone() }, None, Some(sent)).await?;
        }
        if is_green {
            self.wake_sharers(&mut tx, &self.pull.head).await?;
        }
        Ok(tx.commit().await?)
    }

    /// After a retarget, even of a draft, the head still has a status that was earned against another branch.
    pub async fn withdraw_stale_status(&self) -> Result<()> {
        let latest = self.gate.ledger.read().await?.latest_run_of(self.key).await?;
        let is_stale = latest
            .and_then(|run| run.pull)
            .is_some_and(|then| then.head == self.pull.head && then.target != self.pull.target);
        if is_stale && self.watched.repo.mode != Mode::Observe {
            self.send_status(&self.shared_status().await?).await
        } else {
            Ok(())
        }
    }
}

impl Gate {
    /// Answers a merge queue's check on `commit` with the status of the pull request that it was made for.
    pub(crate) async fn vouch(&self, key: &PullKey, commit: &str) -> Result<Again> {
        let Some(watched) = self.watched(&key.repo).await?.filter(|watched| watched.repo.mode != Mode::Observe) else {
            return Ok(None);
        };
        let pull = watched.forge.pull(&key.repo, key.number).await?;
        let status = Sync { gate: self, watched: &watched, key, pull: &pull }.shared_status().await?;
        watched.forge.set_status(&pull, commit, &status).await?;
        let may_change = status.state == State::Pending && pull.state == forge::PullState::Open;
        Ok(may_change.then_some(std::time::Duration::from_secs(60)))
    }
}
