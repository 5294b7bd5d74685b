//! GitLab's pipelines and GitHub's workflow runs, which group the checks of a commit.

use forge::{CheckState, CommitStatus, STATUS_NAME};

use super::{
    Fake, Switch,
    world::{Change, Check, World},
};
use crate::Who;

#[derive(Clone)]
pub struct Pipeline {
    pub id: u64,
    /// What it runs on: `head`, or a merge of it.
    pub commit: String,
    pub head: String,
    /// Of the change that it was started for.
    pub number: Option<u64>,
    pub workflow: u64,
    pub is_cancelled: bool,
}

impl World {
    fn add_pipeline(
        &mut self,
        commit: &str,
        head: &str,
        number: Option<u64>,
        workflow: u64,
    ) -> u64 {
        let id = self.pipelines.len() as u64 + 1;
        let (commit, head) = (commit.to_owned(), head.to_owned());
        self.pipelines.push(Pipeline {
            id,
            commit,
            head,
            number,
            workflow,
            is_cancelled: false,
        });
        id
    }

    /// The one that a status with no pipeline joins.
    pub fn pipeline_for(&mut self, commit: &str) -> u64 {
        let newest = self
            .pipelines
            .iter()
            .rfind(|pipeline| pipeline.commit == commit);
        newest
            .map(|pipeline| pipeline.id)
            .unwrap_or_else(|| self.add_pipeline(commit, commit, None, 0))
    }

    /// A merge request's own outranks its branch's. After a push it is the earlier head's, until
    /// there is another.
    pub fn head_pipeline(&self, change: &Change) -> Option<&Pipeline> {
        let is_own = |pipeline: &Pipeline| pipeline.number == Some(change.number);
        let is_current = |pipeline: &Pipeline| pipeline.head == change.head;
        let its = self
            .pipelines
            .iter()
            .filter(|one| is_own(one) || (one.number.is_none() && is_current(one)));
        its.max_by_key(|one| (is_current(one), is_own(one), one.id))
    }

    pub fn pipeline_of(&self, check: &Check) -> Option<&Pipeline> {
        self.pipelines
            .iter()
            .find(|pipeline| Some(pipeline.id) == check.pipeline)
    }

    pub fn jobs_of<'a>(&'a self, pipeline: &'a Pipeline) -> impl Iterator<Item = &'a Check> {
        self.checks_on(&pipeline.commit)
            .filter(|check| check.pipeline == Some(pipeline.id))
    }

    /// It runs until all of its jobs have finished.
    pub fn state_of(&self, pipeline: &Pipeline) -> CheckState {
        let states = || self.jobs_of(pipeline).map(|job| job.status.state);
        states()
            .find(|state| *state == CheckState::Pending)
            .or(states().min())
            .unwrap_or(CheckState::Pending)
    }
}

impl Fake {
    /// Starts a pipeline for a pull request, or on GitHub a run of the numbered `workflow`, with one
    /// job. Gives its id.
    pub fn run_pipeline(&self, number: u64, workflow: u64, job: &str, state: CheckState) -> u64 {
        let mut world = self.world();
        let Change { head, target, .. } = world.change(number).clone();
        let commit = if world.is_on(Switch::MergedResults) {
            world
                .git
                .merge(&world.git.tip(&target).unwrap(), &head, false)
                .unwrap()
        } else {
            head.clone()
        };
        let id = world.add_pipeline(&commit, &head, Some(number), workflow);
        let status = CommitStatus {
            state,
            description: String::new(),
            link: None,
        };
        world.add_check(
            Check {
                commit,
                name: job.to_owned(),
                status,
                pipeline: Some(id),
            },
            Who::Second,
        );
        id
    }

    pub fn cancel_pipeline(&self, id: u64) {
        self.world().pipelines[id as usize - 1].is_cancelled = true;
    }

    /// The state of the `empanel` job of a GitLab pipeline.
    pub fn state_in(&self, pipeline: u64) -> Option<CheckState> {
        let world = self.world();
        let mut jobs = world.jobs_of(&world.pipelines[pipeline as usize - 1]);
        jobs.find(|job| job.name == STATUS_NAME)
            .map(|job| job.status.state)
    }

    /// Whether a person could press the merge button.
    pub fn would_merge(&self, number: u64) -> bool {
        let world = self.world();
        world.try_merge(world.change(number), true).is_ok()
    }
}
