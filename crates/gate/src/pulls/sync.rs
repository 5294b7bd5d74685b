//! Reads a pull request and the ledger, and carries out the plan for them.

use std::time::Duration;

use forge::{CheckState, ForgeError, publish::Publisher};
use ledger::{Event, Tx};
use rules::{
    RunId,
    pull::{MergeStep, PullKey},
};
use tokio::sync::OnceCell;

use super::{
    Done, PullSync, Pulls, Watched,
    gather::Fetched,
    plan::{Action, InLedger, LatestRun, OnForge, plan},
};
use crate::{
    Result,
    queue::{Again, tasks},
    stored,
};

/// Rights that are granted on the forge send no event.
const AFTER_A_REFUSED_STATUS: Duration = Duration::from_secs(300);

impl Pulls {
    pub(crate) async fn sync(&self, key: &PullKey) -> Result<Again> {
        let result = self.read_and_sync(key).await;
        self.keeping_track(&key.repo, Some(key.number), result)
            .await
    }

    async fn read_and_sync(&self, key: &PullKey) -> Result<Done> {
        let Some(watched) = &self.watched(&key.repo).await? else {
            return Ok(Done::default());
        };
        match watched.forge.pull(&key.repo, key.number).await {
            Ok(pull) => {
                PullSync {
                    pulls: self,
                    watched,
                    key,
                    pull: &pull,
                }
                .carry_out()
                .await
            }
            Err(missing @ ForgeError::NotFound(_)) => {
                self.drop_if_deleted(watched, key, missing).await
            }
            Err(error) => Err(error.into()),
        }
    }

    /// A token that has lost sight of the repository finds none of its pull requests, and those
    /// must wait for it to be mended.
    async fn drop_if_deleted(
        &self,
        watched: &Watched,
        key: &PullKey,
        missing: ForgeError,
    ) -> Result<Done> {
        let open = watched.forge.open_pulls(&key.repo).await?;
        if open.iter().any(|(number, _)| *number == key.number) {
            return Err(missing.into());
        }
        let mut tx = self.ledger.write().await?;
        tx.unwatch(key).await?;
        tx.commit().await?;
        Ok(Done::default())
    }
}

impl PullSync<'_> {
    async fn carry_out(&self) -> Result<Done> {
        let Self { watched, pull, .. } = *self;
        let known = &self.known().await?;

        let (conversation, fetched) = (OnceCell::new(), OnceCell::new());
        let publisher = || conversation.get_or_try_init(|| Publisher::new(&*watched.forge, pull));
        let diff = || fetched.get_or_try_init(|| Fetched::from(&*watched.forge, pull));
        loop {
            let content = fetched.get().map(|read: &Fetched| read.diff.content);
            let actions = plan(&OnForge { pull, content }, known);
            let is_last = actions.last() != Some(&Action::ReadDiff);
            let mut status = Ok(CheckState::Pending);
            let mut step = MergeStep::NotAsked;
            for action in actions {
                match action {
                    Action::ReadDiff => _ = diff().await?,

                    Action::OpenRun => {
                        self.open_run(known, publisher().await?, diff().await?)
                            .await?
                    }
                    Action::RecordPushers(run) => self.record_pushers(known, run).await?,
                    Action::HearCommands(run) => {
                        self.hear_commands(run, publisher().await?).await?
                    }
                    Action::WeighMerge(run) => step = self.weigh_merge(run).await?,
                    Action::MarkOutdated(why) => publisher().await?.mark_outdated(why).await?,
                    Action::LastComment(run) => self.last_comment(run, publisher().await?).await?,
                    Action::SendStatus => status = self.send_status().await?,
                    Action::Comment(run) => {
                        self.comment(run, publisher().await?, status.is_ok())
                            .await?
                    }
                    Action::Merge(run) if status == Ok(CheckState::Success) => {
                        return self.merge(known, run, step, publisher().await?).await;
                    }
                    Action::Merge(_) => {}
                    Action::RecordUnreviewedMerge(ending) => {
                        self.record_unreviewed_merge(ending).await?
                    }
                    Action::Unwatch(ending) => self.unwatch(ending).await?,
                    Action::Poll => self.ask_for_a_poll().await?,
                }
            }
            if is_last {
                let problem = status.err();
                let again = problem.as_ref().map(|_| AFTER_A_REFUSED_STATUS);
                return Ok(Done { again, problem });
            }
        }
    }

    async fn known(&self) -> Result<InLedger> {
        let mut view = self.pulls.ledger.read().await?;
        let mut latest = None;
        if let Some(run) = view.latest_run_of(self.key).await?
            && let Some(revision) = run.pull.clone()
        {
            latest = Some(LatestRun {
                id: run.id,
                revision,
                content: run.subject.content,
                state: run.state,
                is_stale: run.has_ended || run.latest_run != run.id,

                may_merge: stored::report(&mut view, &run).await?.may_merge(),
                ending: view.ending(run.id).await?,
            });
        }
        Ok(InLedger {
            mode: self.watched.repo.mode,
            latest,
            pushers: view.pushers(self.key).await?,
            is_watched: view.sent_status(self.key).await?.is_some(),
        })
    }

    async fn record_pushers(&self, known: &InLedger, run: RunId) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
        let run = stored::run(&mut tx, run).await?;
        let mut weighed = tx.contributors(&run).await?;
        weighed.extend(
            run.pull
                .into_iter()
                .flat_map(|revision| revision.bystanders),
        );
        let pushers = known.pushers.iter().map(|(_, pusher)| pusher.clone());
        let identities: Vec<_> = pushers.filter(|pusher| !weighed.contains(pusher)).collect();
        if !identities.is_empty() {
            tx.append(Some(run.id), None, Event::Contributed { identities })
                .await?;
        }
        self.forget_pushers(&mut tx, known).await?;
        Ok(tx.commit().await?)
    }

    /// One who was named since `known` was read is left for the next sync.
    pub(super) async fn forget_pushers(&self, tx: &mut Tx, known: &InLedger) -> Result<()> {
        let last = known.pushers.iter().map(|(id, _)| *id).max();
        Ok(tx.forget_pushers(self.key, last.unwrap_or(0)).await?)
    }

    async fn ask_for_a_poll(&self) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
        tasks::poll(&mut tx, &self.watched.repo.name).await?;
        Ok(tx.commit().await?)
    }
}
