//! Finds out what keeps Empanel from merging a pull request that has passed, and records it.

use forge::{CheckState, ForgeError, Pull, Review};
use jiff::Timestamp;
use ledger::{Event, Notice, RunRow, View};
use rules::{
    RunId,
    pull::{MergeFacts, MergeStep, MergeWait},
    report::Report,
    settings::Mode,
};

use super::PullSync;
use crate::{Result, StoredSettings, queue::tasks, stored};

/// How many of the latest runs have their heads looked at, for signs of CI.
const RUNS_FOR_SIGNS: u32 = 4;
/// Merge mode that has been on through this many versions of the settings has no backlog left.
const SETTINGS_VERSIONS_READ: u32 = 100;

impl PullSync<'_> {
    /// Decides whether Empanel may merge now, and records why not.
    pub(super) async fn weigh_merge(&self, run: RunId) -> Result<MergeStep> {
        let mut view = self.pulls.ledger.read().await?;
        let run = stored::run(&mut view, run).await?;
        let report = stored::report(&mut view, &run).await?;
        drop(view);
        let mode = self.watched.repo.mode;
        let is_let_in = report
            .pull
            .as_ref()
            .is_some_and(|pull| pull.let_in_by.is_some());
        let mut facts = MergeFacts {
            mode,
            is_let_in: is_let_in
                || (report.approved && self.was_decided_in_merge_mode(&run).await?),
            obstacles: Vec::new(),
        };
        let step = if facts.is_asked() && report.may_merge() {
            facts.obstacles = self.obstacles(&run, &report).await?;
            if facts.next_step() == MergeStep::Merge {
                facts.obstacles.extend(self.wait_for_checks(&run).await?);
            }
            facts.next_step()
        } else {
            MergeStep::NotAsked
        };
        match step {
            MergeStep::Wait(wait) => self.record_wait(&run, Some(wait)).await?,
            // Only another try shows whether the forge still refuses.
            MergeStep::Merge if run.merge_wait == Some(MergeWait::Refused) => {}
            MergeStep::Merge | MergeStep::NotAsked => self.record_wait(&run, None).await?,
        }
        Ok(step)
    }

    /// Whoever decided then has read the change, and knew that a merge would follow.
    async fn was_decided_in_merge_mode(&self, run: &RunRow) -> Result<bool> {
        let mut view = self.pulls.ledger.read().await?;
        let decision = view.decision(run).await?;
        let since = self.merge_mode_since(&mut view).await?;
        Ok(decision
            .zip(since)
            .is_some_and(|(decision, since)| decision.at >= since))
    }

    /// Some forges tell only an administrator. Commits of one's own in a branch of the repository
    /// show it too. The branch alone does not, since a reader can propose anyone's.
    pub(super) async fn can_write(&self, user: &forge::User) -> Result<bool> {
        let (forge, pull) = (&self.watched.forge, self.pull);
        if forge.can_write(&pull.repo, user).await? {
            return Ok(true);
        }
        if *user != pull.author || !pull.has_own_branch {
            return Ok(false);
        }
        Ok(forge
            .commits(pull)
            .await?
            .iter()
            .any(|commit| commit.users.contains(user)))
    }

    pub(super) async fn record_wait(&self, run: &RunRow, wait: Option<MergeWait>) -> Result<()> {
        if run.merge_wait == wait {
            return Ok(());
        }
        let mut tx = self.pulls.ledger.write().await?;
        tx.append(Some(run.id), None, Event::Waited { on: wait })
            .await?;
        if wait.is_some_and(MergeWait::needs_letting_in) && wait != Some(MergeWait::Backlog) {
            tasks::announce(&mut tx, run.id, Notice::Held).await?;
        }
        self.pulls.queue.commit(tx).await
    }

    /// A person's no on `pull`: a request for changes, or a label.
    pub(super) async fn veto(&self, pull: &Pull) -> Result<Option<MergeWait>> {
        let reviews = self.watched.forge.reviews(pull).await?;
        if Review::standing(&reviews).any(Review::requests_changes) {
            return Ok(Some(MergeWait::ChangesRequested));
        }
        let is_labelled = pull
            .labels
            .iter()
            .any(|label| self.watched.repo.is_hold_label(label));
        Ok(is_labelled.then_some(MergeWait::HoldLabel))
    }

    async fn obstacles(&self, run: &RunRow, report: &Report) -> Result<Vec<MergeWait>> {
        let forge = &self.watched.forge;
        let pull = self.pull;
        let default_branch = forge.default_branch(&pull.repo).await?;
        let can_write = self.can_write(&pull.author).await?;
        let veto = self.veto(pull).await?;
        let mut view = self.pulls.ledger.read().await?;
        let causes = [
            (
                !self.watched.repo.merges_into(&pull.target, &default_branch),
                MergeWait::WrongTarget,
            ),
            (!can_write, MergeWait::Outsider),
            (view.was_stuck(run).await?, MergeWait::WasStuck),
            (report.has_notes(), MergeWait::Notes),
            (self.is_backlog(&mut view, run).await?, MergeWait::Backlog),
        ];
        let causes = causes
            .into_iter()
            .filter_map(|(holds, wait)| holds.then_some(wait));
        Ok(causes.chain(veto).collect())
    }

    /// Whether the head may have been pushed before merge mode was turned on. No forge says when a
    /// push was, so a later one is known by a new pull request, or by a head that took another's place.
    async fn is_backlog(&self, view: &mut View, run: &RunRow) -> Result<bool> {
        let Some(since) = self.merge_mode_since(view).await? else {
            return Ok(true);
        };
        let (first_seen, follows_another) = view.first_sight_of_head(run).await?;
        let is_new_pull = self.pull.created_at.as_second() >= since.as_second();
        Ok(first_seen < since || !(follows_another || is_new_pull))
    }

    async fn merge_mode_since(&self, view: &mut View) -> Result<Option<Timestamp>> {
        let mut since = None;
        for saved in view.settings_versions(None, SETTINGS_VERSIONS_READ).await? {
            let settings = StoredSettings::read(&saved.body)?.settings;
            if settings
                .hosted(&self.key.repo)
                .is_none_or(|(repo, _)| repo.mode != Mode::Merge)
            {
                break;
            }
            since = Some(saved.at);
        }
        Ok(since)
    }

    async fn wait_for_checks(&self, run: &RunRow) -> Result<Option<MergeWait>> {
        Ok(
            match self
                .watched
                .forge
                .checks_on(self.pull, &self.pull.head)
                .await?
            {
                Some(CheckState::Success) => None,
                Some(CheckState::Pending) => Some(MergeWait::PendingChecks),
                Some(CheckState::Failure) => Some(MergeWait::FailedChecks),
                None => self.has_ci(run).await?.then_some(MergeWait::NoChecks),
            },
        )
    }

    /// Whether a head with no checks is one whose CI has not started.
    async fn has_ci(&self, run: &RunRow) -> Result<bool> {
        if let Some(stated) = self.watched.repo.has_ci {
            return Ok(stated);
        }
        let forge = &self.watched.forge;
        let pull = self.pull;
        let tip = forge.target_tip(pull).await?;
        let runs = self
            .pulls
            .ledger
            .read()
            .await?
            .revisions(run, RUNS_FOR_SIGNS)
            .await?;
        let earlier = runs.into_iter().filter_map(|run| Some(run.pull?.head));
        for commit in earlier
            .filter(|head| *head != pull.head)
            .chain([tip.clone()])
        {
            match forge.checks_on(pull, &commit).await {
                Ok(Some(_)) => return Ok(true),
                // A head that was force-pushed away may be gone.
                Ok(None) | Err(ForgeError::NotFound(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(forge.has_ci_files(&pull.repo, &tip).await?
            || forge.has_ci_files(&pull.repo, &pull.head).await?)
    }
}
