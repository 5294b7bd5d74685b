//! Takes leased jobs from the ledger and runs them, until told to stop. It knows the services; they
//! know only the queue.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use forge::ForgeError;
use futures_util::FutureExt;
use ledger::{Job, Task};
use rules::pull::Trouble;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    Actor, Error, Pulls, Result, Reviews, Study, Upkeep, announce,
    calls::Calls,
    queue::{Again, Lease, Queue},
    review::Obstacle,
    sources::Sources,
    system::Outbound,
};

/// No review is taken up while this many jobs run.
const MOST_JOBS: usize = 256;
/// Work from other processes, and jobs that have come due, are noticed this often.
const POLL: Duration = Duration::from_millis(500);
const HOUSEKEEPING: Duration = Duration::from_secs(30);
/// On shutdown, calls in flight are already paid for and get this long to be recorded.
const GRACE: Duration = Duration::from_secs(8);
/// With the backoff, about four hours.
const MOST_FAILURES: u32 = 60;
/// A job that has met this many deaths of its process, with no progress between, is taken for their cause.
const MOST_DEATHS: u32 = 5;
const AFTER_MOST_DEATHS: Duration = Duration::from_hours(1);

pub struct Executor {
    pub(crate) queue: Arc<Queue>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) sources: Arc<Sources>,
    pub(crate) reviews: Arc<Reviews>,
    pub(crate) pulls: Arc<Pulls>,
    pub(crate) study: Arc<Study>,
    pub(crate) upkeep: Arc<Upkeep>,
    pub(crate) outbound: Outbound,
}

impl Executor {
    /// Runs jobs until `stop` is cancelled. What is unfinished then is handed back, for the next
    /// start to resume at once.
    pub async fn run(self: &Arc<Self>, stop: CancellationToken) {
        self.queue.show_presence();
        if let Err(error) = self.pulls.try_again(&Actor::Local).await {
            tracing::error!(%error, "the forges' jobs could not be made due");
        }
        let deadline = CancellationToken::new();
        let mut jobs = JoinSet::new();
        let work = async {
            let serving =
                futures_util::future::join(self.dispatch(&mut jobs, &deadline), self.keep_house());
            stop.run_until_cancelled(serving).await;
            self.calls.close();
            let _ =
                tokio::time::timeout(GRACE, async { while jobs.join_next().await.is_some() {} })
                    .await;
            deadline.cancel();
            while jobs.join_next().await.is_some() {}
        };
        tokio::select! {
            () = work => {}
            never = self.queue.keep_leases() => match never {},
        }
    }

    async fn dispatch(self: &Arc<Self>, jobs: &mut JoinSet<()>, deadline: &CancellationToken) {
        loop {
            while jobs.try_join_next().is_some() {}
            let claimed = self.queue.claim(MOST_JOBS.saturating_sub(jobs.len())).await;
            for job in claimed
                .inspect_err(|error| tracing::error!(%error, "jobs could not be claimed"))
                .unwrap_or_default()
            {
                let span = tracing::info_span!("job", task = job.task.key());
                jobs.spawn(self.clone().perform(job, deadline.clone()).instrument(span));
            }
            tokio::select! {
                () = self.queue.has_work.notified() => {}
                Some(_) = jobs.join_next() => {}
                () = tokio::time::sleep(POLL) => {}
            }
        }
    }

    async fn keep_house(&self) {
        loop {
            let chores = [
                self.queue.sweep_abandoned().await,
                self.upkeep.expire_texts().await,
            ];
            for error in chores.into_iter().filter_map(Result::err) {
                tracing::error!(%error, "housekeeping failed");
            }
            if let Err(error) = self.sources.sweep() {
                tracing::error!(%error, "unused mirrors could not be removed");
            }
            tokio::time::sleep(HOUSEKEEPING).await;
        }
    }

    async fn perform(self: Arc<Self>, job: Job, deadline: CancellationToken) {
        let lease = self.queue.hold(job.id);
        let result = tokio::select! {
            result = AssertUnwindSafe(self.work_on(&job)).catch_unwind() => result.unwrap_or_else(|_| Err(Error::internal("an internal error"))),
            () = lease.lost.cancelled() => return,
            () = deadline.cancelled() => Ok(Some(Duration::ZERO)),
        };
        if let Err(error) = self.settle(&job, result, lease).await {
            tracing::error!( %error, "a job could not be handed back; it resumes when its lease ends");
        }
    }

    async fn work_on(&self, job: &Job) -> Result<Again> {
        if job.deaths >= MOST_DEATHS {
            return self.set_aside(job).await;
        }
        let (ledger, outbound) = (&self.queue.ledger, &self.outbound);
        match &job.task {
            Task::Review(run) if self.reviews.restart_if_outdated(*run).await? => {}
            Task::Review(run) => {
                self.reviews.drive(*run, job.id, &|_| {}).await?;
                // A review that is done has removed its own job. One that still has it was stopped
                // by a shutdown.
                return Ok(Some(Duration::ZERO));
            }
            Task::Retry(run) => self.reviews.retry(None, *run).await?,
            Task::Resume(run) => return self.reviews.resume(*run).await,
            Task::Announce(run, notice) => announce::send(ledger, outbound, *run, *notice).await?,
            Task::Say(words) => announce::say(ledger, outbound, words).await?,
            Task::Study(run) => self.study.after_verdict(*run, true).await?,
            Task::Drill { is_reverse, by } => {
                self.study
                    .drill_as_requested(*is_reverse, by.as_deref())
                    .await?
            }
            Task::Answer(question) => self.pulls.answer(question).await?,
            Task::Sync(pull) => return self.pulls.sync(pull).await,
            Task::Poll(repo) => return self.pulls.poll(repo).await,
            Task::CheckMergeQueue(pull, commit) => {
                return self.pulls.check_merge_queue(pull, commit).await;
            }
        }
        Ok(None)
    }

    /// Ends a job, or puts it off, without doing what has killed the process each time.
    async fn set_aside(&self, job: &Job) -> Result<Again> {
        let problem = format!(
            "Empanel stopped {} times in a row while doing this",
            job.deaths
        );
        tracing::error!("{problem}, and has set it aside");
        let (repo, number) = match &job.task {
            // Twice, since the first may meet a death that is none of its doing.
            Task::Review(run) if job.deaths <= MOST_DEATHS + 1 => {
                let held = self.reviews.hold_unasked(*run, job.id, Obstacle::Crash);
                return held.await.map(|()| None);
            }
            Task::Review(_) => return Err(Error::Internal(problem)),
            Task::Study(_) => return Ok(None),
            Task::Drill { .. } => return self.study.note_drill(Err(problem)).await.map(|()| None),
            Task::Answer(_)
            | Task::Retry(_)
            | Task::Resume(_)
            | Task::Announce(..)
            | Task::Say(_) => {
                return Ok(Some(AFTER_MOST_DEATHS));
            }
            Task::Sync(pull) | Task::CheckMergeQueue(pull, _) => {
                (pull.repo.as_str(), Some(pull.number))
            }
            Task::Poll(repo) => (repo.as_str(), None),
        };
        self.pulls
            .note_problem(repo, number, &Trouble::Fault.with(problem))
            .await?;
        Ok(Some(AFTER_MOST_DEATHS))
    }

    async fn settle(&self, job: &Job, result: Result<Again>, lease: Lease<'_>) -> Result<()> {
        let Queue { ledger, holder, .. } = &*self.queue;
        if !ledger.read().await?.holds(holder, job.id).await? {
            return Ok(());
        }
        let again = match &result {
            Ok(again) => *again,
            Err(error) => {
                tracing::error!( failures = job.failures, %error, "a job failed");
                let Some(delay) = retry_delay(job, error) else {
                    return self.queue.give_up(&job.task, error).await;
                };
                Some(delay)
            }
        };
        // A forge that refuses is not down, so the next webhook need not sit out a backoff.
        let has_failed = result.is_err_and(|error| !is_refused_sync(job, &error));
        let mut tx = ledger.write().await?;
        match again {
            Some(delay) => tx.release(holder, job, delay, has_failed).await?,
            None => tx.finish(holder, job.id).await?,
        }
        // Before the commit, so that the job is never claimed again while it still looks held here.
        drop(lease);
        Ok(tx.commit().await?)
    }
}

fn is_refused_sync(job: &Job, error: &Error) -> bool {
    matches!(
        (&job.task, error),
        (
            Task::Sync(_),
            Error::Forge(ForgeError::Refused(_) | ForgeError::NoFiles)
        )
    )
}

/// How long a job that failed waits. Returns None if trying again is hopeless. An outage of the disk or of a forge is waited out, however
/// long.
fn retry_delay(job: &Job, error: &Error) -> Option<Duration> {
    let backoff = Duration::from_secs(2 << job.failures.min(7));
    match (&job.task, error) {
        (_, Error::Forge(ForgeError::Unavailable { retry_after, .. })) => {
            (*retry_after).max(Some(backoff))
        }
        (_, Error::Ledger(ledger::Error::Full | ledger::Error::Database(_))) => Some(backoff),
        (Task::Review(_) | Task::Drill { .. }, _) => None,

        _ if is_refused_sync(job, error) => Some(Duration::from_secs(120)),
        (Task::Sync(_) | Task::Poll(_), _) => Some(backoff),
        _ if job.failures < MOST_FAILURES => Some(backoff),
        _ => None,
    }
}
