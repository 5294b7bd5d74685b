//! Asking for work, in the same transaction as its cause.

use std::time::Duration;

use ledger::{Entry, NewJob, Notice, RunRow, Task, Texts, Tx, event::Concluded};
use rules::{
    Digest, RepoName, RunId,
    pull::{PullKey, Trouble},
    settings::{Policy, SeatRole},
};

use crate::{Result, stored};

const STUDY_LANES: i64 = 4;

/// One repository's tasks run one at a time, because its pull requests can share a commit and so a
/// status.
fn forge_lane(repo: &str) -> String {
    format!("forge/{}", RepoName::from(repo).folded())
}

pub async fn on_forge(tx: &mut Tx, repo: &str, task: Task) -> Result<()> {
    Ok(tx.request(task, forge_lane(repo)).await?)
}

pub async fn poll(tx: &mut Tx, repo: &str) -> Result<()> {
    on_forge(tx, repo, Task::Poll(repo.to_owned())).await
}

/// Has the repository polled, and whatever the forge failed or refused there tried again, now.
pub async fn look_afresh(tx: &mut Tx, repo: &str) -> Result<()> {
    tx.end_backoffs(&forge_lane(repo)).await?;
    for standing in tx.problems().await? {
        // One of our own may be what stopped the server.
        let is_due =
            standing.repo.eq_ignore_ascii_case(repo) && standing.problem.trouble != Trouble::Fault;
        if let Some(number) = standing.number.filter(|_| is_due) {
            sync(tx, repo, number).await?;
        }
    }
    poll(tx, repo).await
}

pub async fn sync(tx: &mut Tx, repo: &str, number: u64) -> Result<()> {
    on_forge(tx, repo, Task::Sync(PullKey::new(repo, number))).await
}

/// Has the news about this run published, if it is a pull request's on a watched repository.
pub async fn republish(tx: &mut Tx, run: &RunRow) -> Result<()> {
    let Some(pull) = &run.pull else { return Ok(()) };
    if let Some(repo) = stored::settings_in(tx).await?.watched_as(&run.subject.repo) {
        sync(tx, repo, pull.number).await?;
        tx.make_urgent(&Task::Sync(PullKey::new(repo, pull.number)))
            .await?;
    }
    Ok(())
}

/// Whether news about a run in `repo` is waiting to be published.
pub async fn has_news(view: &mut ledger::Reader, repo: &str) -> Result<bool> {
    Ok(view.has_urgent_job_in(&forge_lane(repo)).await?)
}

pub async fn announce(tx: &mut Tx, run: RunId, notice: Notice) -> Result<()> {
    if stored::settings_in(tx)
        .await?
        .server
        .notify_url_env
        .is_some()
    {
        follow_up(tx, Task::Announce(run, notice), Duration::ZERO).await?;
    }
    Ok(())
}

/// Has the trial seats and any drill follow this run's verdict.
pub async fn study(tx: &mut Tx, run: RunId, policy: &Policy) -> Result<()> {
    let drill = tx
        .concluded(run, Texts::Omit)
        .await?
        .and_then(|verdict| drawn_drill(&verdict, policy));
    if drill.is_some() || policy.seated(SeatRole::Trial).next().is_some() {
        // A few at a time, so that they never fill the executor.
        let lane = format!("study/{}", run.0 % STUDY_LANES);
        tx.enqueue(NewJob::now(Task::Study(run), lane)).await?;
    }
    Ok(())
}

/// Whether a drill follows this verdict, and if so whether it is a reverse one. It is drawn from
/// the verdict's hash.
pub fn drawn_drill(verdict: &Entry<Concluded>, policy: &Policy) -> Option<bool> {
    let [a, b, c, ..] = Digest::of(&verdict.hash).0;
    let is_drawn =
        f64::from(u16::from_be_bytes([a, b])) / 65_536.0 < policy.rule.canary_rate.into();
    let was_heard = verdict
        .body
        .outcome
        .parts
        .iter()
        .any(|part| !part.ballots.is_empty());
    if is_drawn && was_heard && !verdict.body.reused {
        Some(c % 3 == 0)
    } else {
        None
    }
}

/// Has a run that a budget held submitted again after `delay`, if there is room then.
pub async fn resume_later(tx: &mut Tx, run: RunId, delay: Duration) -> Result<()> {
    let job = NewJob {
        delay,
        ..NewJob::now(Task::Resume(run), Task::BUDGET_LANE.to_owned())
    };
    tx.enqueue(job).await?;
    Ok(())
}

/// Has every run that waits for a budget looked at now.
pub async fn resume_now(tx: &mut Tx) -> Result<()> {
    Ok(tx.make_lane_due(Task::BUDGET_LANE).await?)
}

/// In a lane of its own.
pub async fn follow_up(tx: &mut Tx, task: Task, delay: Duration) -> Result<()> {
    let lane = task.key();
    tx.enqueue(NewJob {
        delay,
        ..NewJob::now(task, lane)
    })
    .await?;
    Ok(())
}
