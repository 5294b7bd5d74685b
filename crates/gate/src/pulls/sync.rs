//! Reads a pull request and the ledger, and carries out the plan for them.

use forge::{PullState, State, User, publish::Publisher};
use ledger::{Event, Tx};
use rules::{
    RunId,
    people::{Appeal, Identity},
    pull::{Ending, PullKey},
};
use tokio::sync::OnceCell;

use super::{
    PullSync, Pulls,
    gather::{self, Fetched},
    plan::{Action, Known, LatestRun, Shown, plan},
};
use crate::{
    Actor, Error, Result, access,
    decisions::record_appeal,
    queue::Again,
    review::{Draft, Via},
    stored,
};

impl Pulls {
    pub(crate) async fn sync(&self, key: &PullKey) -> Result<Again> {
        let Some(watched) = &self.watched(&key.repo).await? else {
            return Ok(None);
        };
        let pull = &watched.forge.pull(&key.repo, key.number).await?;
        let sync = PullSync {
            pulls: self,
            watched,
            key,
            pull,
        };
        let known = &sync.known().await?;

        let (conversation, fetched) = (OnceCell::new(), OnceCell::new());
        let publisher = || conversation.get_or_try_init(|| Publisher::new(&*watched.forge, pull));
        let diff = || fetched.get_or_try_init(|| Fetched::from(&*watched.forge, pull));
        loop {
            let comments = conversation
                .get()
                .map(|publisher| publisher.discussion().collect());
            let actions = plan(
                &Shown {
                    pull,
                    comments,
                    content: fetched.get().map(|read| read.diff.content),
                },
                known,
            );
            let is_last = !matches!(
                actions.last(),
                Some(Action::ReadDiff | Action::ReadComments)
            );
            let mut status = State::Pending;
            for action in actions {
                match action {
                    Action::ReadDiff => _ = diff().await?,
                    Action::ReadComments => _ = publisher().await?,
                    Action::OpenRun => {
                        sync.open_run(known, publisher().await?, diff().await?)
                            .await?
                    }
                    Action::RecordPushers(run) => sync.record_pushers(known, run).await?,
                    Action::Appeal(run, by, reason) => sync.appeal(run, &by, &reason).await?,
                    Action::SendStatus => status = sync.send_status().await?,
                    Action::Comment(run) => sync.comment(run, publisher().await?).await?,
                    Action::Merge(run) if status == State::Success => {
                        return sync.merge(known, run, publisher().await?).await;
                    }
                    Action::Merge(_) => {}
                    Action::Unwatch(ending) => sync.unwatch(ending).await?,
                }
            }
            if is_last {
                return Ok(None);
            }
        }
    }
}

impl PullSync<'_> {
    async fn known(&self) -> Result<Known> {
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
                appealed: run.appealed,
                may_merge: stored::report(&mut view, &run).await?.may_merge(),
                ending: view.ending(run.id).await?,
            });
        }
        Ok(Known {
            mode: self.watched.repo.mode,
            latest,
            pushers: view.pushers(self.key).await?,
        })
    }

    pub(super) async fn open_run(
        &self,
        known: &Known,
        publisher: &Publisher<'_>,
        fetched: &Fetched,
    ) -> Result<()> {
        let Self {
            pulls,
            watched,
            key,
            pull,
        } = *self;
        let before = known.latest.as_ref().map(|run| &run.revision);

        let (host, commits) = (watched.host.host(), watched.forge.commits(pull).await?);
        let mut submission = gather::submission(
            &*watched.forge,
            &watched.host,
            pull,
            fetched,
            &commits,
            publisher,
        )
        .await?;
        let mut revision = gather::revision(pull, publisher);
        // Commits are idle only together: one that a later one undid is not, once that one has been
        // dropped.
        if let Some(before) =
            before.filter(|before| commits.iter().any(|commit| commit.id == before.head))
        {
            revision.idle_commits = before.idle_commits.clone();
        }
        let mut hands = gather::credited(
            host,
            commits
                .iter()
                .filter(|c| !revision.idle_commits.contains(&c.id)),
        );
        hands.extend(known.pushers.iter().map(|(_, pusher)| pusher.clone()));
        if let Some(same) = known
            .latest
            .as_ref()
            .filter(|run| run.content == fetched.diff.content)
        {
            // An appeal that no sync has read yet is still of this content.
            revision.last_comment = same.revision.last_comment;
            // Whoever wrote this diff is on record from the run that first had it.
            revision.idle_commits = commits.iter().map(|commit| commit.id.clone()).collect();
            revision.bystanders = hands;
        } else {
            submission.contributors.extend(hands);
        }

        let stored = watched.stored.clone();
        let mut draft = Draft::prepare(
            Actor::Local,
            submission,
            stored.settings,
            Some(stored.version),
        )
        .await?;
        draft.opened.pull = Some(revision);
        let draft = draft.into_new_run(&pulls.ledger).await?;
        let mut tx = pulls.ledger.write().await?;
        self.forget_pushers(&mut tx, known).await?;
        tx.watch(key, None, None).await?;
        if let Some(before) = before.filter(|before| before.head != pull.head) {
            self.wake_sharers(&mut tx, &before.head).await?;
        }
        pulls
            .reviews
            .open(tx, None, draft, Via::Executor)
            .await
            .map(drop)
    }

    async fn record_pushers(&self, known: &Known, run: RunId) -> Result<()> {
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
    async fn forget_pushers(&self, tx: &mut Tx, known: &Known) -> Result<()> {
        Ok(tx
            .forget_pushers(
                self.key,
                known
                    .pushers
                    .iter()
                    .map(|(id, _)| *id)
                    .max()
                    .unwrap_or_default(),
            )
            .await?)
    }

    async fn appeal(&self, run: RunId, user: &User, reason: &str) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
        let (run, host) = (stored::run(&mut tx, run).await?, &self.watched.host);
        if !access::may_appeal_on_forge(&mut tx, &Identity::forge(host.host(), user.id), &run)
            .await?
        {
            return Ok(());
        }
        let appeal = Appeal {
            by: format!("{} on {}", user.login, host.name),
            reason: reason.trim().into(),
        };
        match record_appeal(&mut tx, None, &run, appeal).await {
            Ok(_) => self.pulls.queue.commit(tx).await,
            Err(Error::Conflict(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    async fn unwatch(&self, ending: Option<Ending>) -> Result<()> {
        let mut tx = self.pulls.ledger.write().await?;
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
        }
        Ok(tx.commit().await?)
    }
}
