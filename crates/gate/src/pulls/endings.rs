//! Records how a pull request ended.

use forge::PullState;
use ledger::{
    Event,
    event::{Failed, RunKind},
};
use rules::pull::Ending;

use super::{PullSync, gather};
use crate::{Actor, Result, Submission, alarms, review::Draft};

impl PullSync<'_> {
    pub(super) async fn unwatch(&self, ending: Option<Ending>) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
        self.set_unreviewed(&mut tx, None).await?;
        tx.unwatch(self.key).await?;
        // A closed one can be reopened, and whoever pushed to it must still be known then.
        if self.pull.state != PullState::Closed {
            tx.forget_pushers(self.key, i64::MAX).await?;
        }
        if let (Some(ending), Some(run)) = (ending, tx.latest_run_of(self.key).await?) {
            tx.append(Some(run.id), None, Event::Ended(ending)).await?;
            if let Some(last) = &run.pull {
                self.wake_sharers(&mut tx, &last.head).await?;
            }
            alarms::announce(&mut tx).await?;
        }
        self.pulls.queue.commit(tx).await
    }

    /// An ending is recorded on a run, so one that was merged unseen gets a run that asks nothing.
    pub(super) async fn record_unreviewed_merge(&self, ending: Ending) -> Result<()> {
        let (ledger, stored) = (&self.pulls.ledger, self.watched.stored.clone());
        let submission = Submission {
            kind: RunKind::Pull(gather::revision(self.pull)),
            ..gather::unread(&self.watched.host, self.pull)
        };
        let draft = Draft::under_stored(Actor::Local, submission, stored).await?;
        let new = draft.into_new_run(ledger).await?;

        let mut tx = ledger.write().await?;
        tx.seat(&new.policy).await?;
        let run = tx.open_prepared_run(None, new.opened).await?;
        for event in [Event::Failed(Failed::Unreviewed), Event::Ended(ending)] {
            tx.append(Some(run), None, event).await?;
        }
        alarms::announce(&mut tx).await?;
        self.pulls.queue.commit(tx).await
    }
}
