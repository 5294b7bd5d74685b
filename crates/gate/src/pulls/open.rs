//! Opens a run of a pull request, with everyone who had a hand in it.

use forge::publish::Publisher;
use ledger::event::RunKind;

use super::{
    PullSync,
    gather::{self, Fetched},
    hearing,
    plan::InLedger,
};
use crate::{
    Actor, Result,
    review::{Draft, Via},
};

impl PullSync<'_> {
    pub(super) async fn open_run(
        &self,
        known: &InLedger,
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
        let mut revision = gather::revision(pull);
        revision.last_comment = before.map_or(0, |before| before.last_comment);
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
        if known
            .latest
            .as_ref()
            .is_some_and(|run| run.content == fetched.diff.content)
        {
            // Whoever wrote this diff is on record from the run that first had it.
            revision.idle_commits = commits.iter().map(|commit| commit.id.clone()).collect();
            revision.bystanders = hands;
        } else {
            submission.contributors.extend(hands);
        }

        let mut draft =
            Draft::under_stored(Actor::Local, submission, watched.stored.clone()).await?;
        revision.hearing =
            hearing::of(&mut pulls.ledger.read().await?, &draft.opened, &pull.target).await?;
        draft.opened.kind = RunKind::Pull(revision);
        let draft = draft.into_new_run(&pulls.ledger).await?;
        let mut tx = pulls.ledger.write().await?;
        self.forget_pushers(&mut tx, known).await?;
        self.set_unreviewed(&mut tx, None).await?;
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
}
