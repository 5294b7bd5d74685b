//! Work that must survive a crash: leased rows, written in the same transaction as their cause.

use std::time::Duration;

use serde::Serialize;
use sqlx::{query, query_scalar};

use crate::{
    Reader, Result, Task, Tx, View,
    columns::json,
    turns::{self, ReviewJob},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct JobId(i64);

pub struct NewJob<'a> {
    pub task: Task,
    /// Jobs in one lane run one at a time, across all processes.
    pub lane: String,
    pub delay: Duration,
    /// The `review` command that will run it itself.
    pub run_by: Option<&'a str>,
    /// The size of a review's diff.
    pub bytes: usize,
}

impl NewJob<'_> {
    /// For any executor, at once.
    pub fn now(task: Task, lane: String) -> Self {
        Self {
            task,
            lane,
            delay: Duration::ZERO,
            run_by: None,
            bytes: 0,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    pub id: JobId,
    pub task: Task,
    pub failures: u32,
    /// How often its process has died on it since it last recorded anything.
    pub deaths: u32,
}

impl Job {
    /// How long a job stays with a process that has stopped renewing it.
    pub const LEASE: Duration = Duration::from_secs(10);

    /// A review that has met this many deaths may be their cause, so only one such runs at a time.
    const SUSPICIOUS_DEATHS: u32 = 2;

    fn read(id: JobId, task: &str, failures: u32, deaths: u32) -> Result<Self> {
        Ok(Self {
            id,
            task: serde_json::from_str(task)?,
            failures,
            deaths,
        })
    }
}

impl Reader {
    pub async fn has_urgent_job_in(&mut self, lane: &str) -> Result<bool> {
        let urgent = query!(
            "SELECT id FROM job WHERE lane = ? AND due_at = 0 AND holder IS NULL LIMIT 1",
            lane
        );
        Ok(urgent.fetch_optional(self.db()).await?.is_some())
    }

    pub async fn has_job_in(&mut self, lane: &str) -> Result<bool> {
        let queued = query!("SELECT id FROM job WHERE lane = ? LIMIT 1", lane);
        Ok(queued.fetch_optional(self.db()).await?.is_some())
    }

    /// In a confined view, only the reviews of what it shows.
    pub async fn job_count(&mut self) -> Result<i64> {
        let count = query_scalar!(
            "SELECT count(*) FROM job WHERE ?1 IS NULL
                OR (SELECT repo IN (SELECT value FROM json_each(?1)) FROM run WHERE run.id = task ->> 'review')",
            self.visible.repos(None)
        );
        Ok(count.fetch_one(self.db()).await?)
    }
}

impl View {
    fn after(&self, delay: Duration) -> i64 {
        self.now().as_millisecond() + delay.as_millis() as i64
    }

    pub async fn holds(&mut self, holder: &str, job: JobId) -> Result<bool> {
        let held = query!(
            "SELECT id FROM job WHERE id = ? AND holder = ?",
            job,
            holder
        );
        Ok(held.fetch_optional(self.db()).await?.is_some())
    }

    pub async fn is_attended(&mut self, job: JobId) -> Result<bool> {
        let attended = query_scalar!(
            r#"SELECT attended AS "attended: bool" FROM job WHERE id = ?"#,
            job
        );
        Ok(attended.fetch_one(self.db()).await?)
    }

    /// Lets an idle executor look for work without taking the writer.
    pub async fn has_claimable_job(&mut self) -> Result<bool> {
        let due = query!(
            "SELECT id FROM job WHERE due_at <= ?1 AND NOT attended
                AND lane NOT IN (SELECT lane FROM job WHERE lease_until > ?1) LIMIT 1",
            self.after(Duration::ZERO)
        );
        Ok(due.fetch_optional(self.db()).await?.is_some())
    }

    /// Whether an attended job that was queued earlier, or any job that is running, is in this
    /// one's lane.
    pub async fn is_lane_busy(&mut self, job: JobId) -> Result<bool> {
        let rival = query!(
            "SELECT other.id FROM job JOIN job AS other USING (lane) WHERE job.id = ? AND other.id <> job.id
                AND other.lease_until > ? AND (other.id < job.id OR NOT other.attended) LIMIT 1",
            job,
            self.after(Duration::ZERO)
        );
        Ok(rival.fetch_optional(self.db()).await?.is_some())
    }
}

impl Tx {
    pub async fn enqueue(&mut self, job: NewJob<'_>) -> Result<JobId> {
        let insert = query_scalar!(
            r#"INSERT INTO job (task, lane, attended, due_at, holder, lease_until, bytes) VALUES (?, ?, ?, ?, ?, ?, ?)
               RETURNING id AS "id!: JobId""#,
            json(job.task),
            job.lane,
            job.run_by.is_some(),
            self.after(job.delay),
            job.run_by,
            job.run_by.map_or(0, |_| self.after(Job::LEASE)),
            job.bytes as i64
        );
        Ok(insert.fetch_one(self.db()).await?)
    }

    /// Has `task` done soon, and after now: a job for it that is already running may have read too
    /// early.
    pub async fn request(&mut self, task: Task, lane: String) -> Result<()> {
        if !self.make_due(&task).await? {
            self.enqueue(NewJob::now(task, lane)).await?;
        }
        Ok(())
    }

    /// Puts a waiting job for `task` at the head of its lane.
    pub async fn make_urgent(&mut self, task: &Task) -> Result<()> {
        self.execute(query!(
            "UPDATE job SET due_at = 0 WHERE task = ? AND holder IS NULL AND failures = 0",
            json(task)
        ))
        .await
    }

    /// Makes a waiting job for `task` due, unless it waits because it failed. False if none waits.
    pub async fn make_due(&mut self, task: &Task) -> Result<bool> {
        let make_due = query!(
            "UPDATE job SET due_at = iif(failures = 0, min(?, due_at), due_at) WHERE task = ? AND holder IS NULL",
            self.after(Duration::ZERO),
            json(task)
        );
        self.changes_any(make_due).await
    }

    /// Removes one job, and no other for the same task.
    pub async fn finish(&mut self, holder: &str, job: JobId) -> Result<()> {
        self.execute(query!(
            "DELETE FROM job WHERE id = ? AND holder = ?",
            job.0,
            holder
        ))
        .await
    }

    /// The reviews that an executor is running, and the first that is due in each idle lane.
    async fn review_jobs(&mut self) -> Result<Vec<ReviewJob>> {
        let jobs = sqlx::query_as!(
            ReviewJob,
            r#"SELECT job.id AS "id!", coalesce(author, '') AS "submitter!: String", coalesce(lower(repo), '') AS "repo!: String",
                bytes, lease_until > ?1 AS "is_running!: bool"
               FROM job LEFT JOIN run ON run.id = task ->> 'review'
               WHERE task ->> 'review' IS NOT NULL AND NOT attended AND (lease_until > ?1 OR (starts < ?2 AND job.id IN (
                    SELECT id FROM (
                        SELECT id, min(due_at) FROM job
                        WHERE due_at <= ?1 AND NOT attended AND lane NOT IN (SELECT lane FROM job WHERE lease_until > ?1)
                        GROUP BY lane
                    )
               ))) ORDER BY due_at, job.id"#,
            self.after(Duration::ZERO),
            Job::SUSPICIOUS_DEATHS
        );
        Ok(jobs.fetch_all(self.db()).await?)
    }

    /// Leases, in each idle lane, the job that has been due the longest.
    ///
    /// Only reviews are limited, so that a backlog of them never keeps a stale status on a pull
    /// request.
    pub async fn claim(&mut self, holder: &str, most_reviews: usize) -> Result<Vec<Job>> {
        let reviews = turns::next(&self.review_jobs().await?, most_reviews);
        let claimed = query!(
            r#"WITH ready AS MATERIALIZED (
                SELECT id, min(due_at) AS due, task ->> 'review' IS NOT NULL AS is_review, starts >= ?5 AS is_suspect FROM job
                WHERE due_at <= ?3 AND NOT attended AND lane NOT IN (SELECT lane FROM job WHERE lease_until > ?3)
                GROUP BY lane
             )
             UPDATE job SET holder = ?1, lease_until = ?2, starts = starts + (holder IS NOT ?1) WHERE id IN (
                SELECT id FROM ready WHERE NOT is_review
                UNION ALL SELECT value FROM json_each(?4)
                UNION ALL SELECT * FROM (
                    SELECT id FROM ready WHERE is_review AND is_suspect AND NOT EXISTS (
                        SELECT 1 FROM job WHERE lease_until > ?3 AND starts > ?5 AND task ->> 'review' IS NOT NULL
                    ) ORDER BY due, id LIMIT 1
                )
             ) RETURNING id AS "id!: JobId", task AS "task!", failures AS "failures!: u32", starts AS "starts!: u32""#,
            holder,
            self.after(Job::LEASE),
            self.after(Duration::ZERO),
            json(reviews),
            Job::SUSPICIOUS_DEATHS
        );
        let claimed = claimed.fetch_all(self.db()).await?;
        claimed
            .iter()
            .map(|job| {
                Job::read(
                    job.id,
                    &job.task,
                    job.failures,
                    job.starts.saturating_sub(1),
                )
            })
            .collect()
    }

    /// For a job that is about to record something. False if it is no longer this holder's.
    pub async fn note_progress(&mut self, holder: &str, job: JobId) -> Result<bool> {
        let noted = query!(
            "UPDATE job SET starts = min(starts, 1) WHERE id = ? AND holder = ?",
            job,
            holder
        );
        self.changes_any(noted).await
    }

    /// Ends the leases of a process that is known to be dead, once `grace` is over, and says whether
    /// it had any. A `review` command's own jobs count as abandoned at once.
    pub async fn end_leases(&mut self, holder: &str, grace: Duration) -> Result<bool> {
        self.changes_any(query!(
            "UPDATE job SET lease_until = iif(attended, 0, min(lease_until, ?)) WHERE holder = ?",
            self.after(grace),
            holder
        ))
        .await
    }

    /// Makes every job that waits in `lane` due.
    pub async fn make_lane_due(&mut self, lane: &str) -> Result<()> {
        let now = self.after(Duration::ZERO);
        self.execute(query!(
            "UPDATE job SET due_at = ? WHERE lane = ? AND holder IS NULL",
            now,
            lane
        ))
        .await
    }

    /// Ends the waits of the jobs in `lane` that have failed.
    pub async fn end_backoffs(&mut self, lane: &str) -> Result<()> {
        self.execute(query!(
            "UPDATE job SET failures = 0, due_at = ? WHERE lane = ? AND failures > 0 AND holder IS NULL",
            self.after(Duration::ZERO),
            lane
        )).await
    }

    /// Returns those of `jobs` that are still this holder's.
    pub async fn renew(&mut self, holder: &str, jobs: &[JobId]) -> Result<Vec<JobId>> {
        let renewed = query_scalar!(
            r#"UPDATE job SET lease_until = ? WHERE holder = ? AND id IN (SELECT value FROM json_each(?))
               RETURNING id AS "id!: JobId""#,
            self.after(Job::LEASE),
            holder,
            json(jobs)
        );
        Ok(renewed.fetch_all(self.db()).await?)
    }

    /// Hands a job back, to be taken up after `delay`. If another waits with the same task, that
    /// one stands for both.
    pub async fn release(
        &mut self,
        holder: &str,
        job: &Job,
        delay: Duration,
        has_failed: bool,
    ) -> Result<()> {
        let failures = if has_failed { job.failures + 1 } else { 0 };
        let twin = query!(
            "UPDATE job SET due_at = iif(?1, ?2, due_at), failures = ?1 WHERE task = ?3 AND holder IS NULL",
            failures,
            self.after(delay),
            json(&job.task)
        );
        if self.changes_any(twin).await? {
            return self.finish(holder, job.id).await;
        }
        self.execute(query!(
            "UPDATE job SET holder = NULL, lease_until = 0, starts = 0, due_at = ?, failures = ? WHERE id = ? AND holder = ?",
            self.after(delay),
            failures,
            job.id,
            holder
        )).await
    }

    /// Removes the jobs for this task, done or cancelled.
    pub async fn dismiss(&mut self, task: &Task) -> Result<Vec<JobId>> {
        let removed = query_scalar!(
            r#"DELETE FROM job WHERE task = ? RETURNING id AS "id!: JobId""#,
            json(task)
        );
        Ok(removed.fetch_all(self.db()).await?)
    }

    /// Jobs whose `review` command has stopped renewing them.
    pub async fn abandoned(&mut self) -> Result<Vec<Job>> {
        // A laptop that slept for a moment has not abandoned anything.
        let long_ago = self.after(Duration::ZERO) - 2 * Job::LEASE.as_millis() as i64;
        let jobs = query!(
            r#"SELECT id AS "id!: JobId", task, failures AS "failures: u32" FROM job WHERE attended AND lease_until < ?"#,
            long_ago
        );
        let jobs = jobs.fetch_all(self.db()).await?;
        jobs.iter()
            .map(|job| Job::read(job.id, &job.task, job.failures, 0))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use rules::{RunId, pull::PullKey};

    use super::*;
    use crate::open::new_ledger;

    #[tokio::test]
    async fn an_urgent_job_goes_before_a_backlog_in_its_lane() {
        let (_folder, mut tx) = new_ledger().await;
        let tasks = [1, 2, 3].map(|number| Task::Sync(PullKey::new("shop", number)));
        for task in &tasks {
            tx.request(task.clone(), "forge".to_owned()).await.unwrap();
        }
        tx.make_urgent(&tasks[2]).await.unwrap();
        assert!(tx.has_urgent_job_in("forge").await.unwrap());
        assert_eq!(tx.claim("server", 0).await.unwrap()[0].task, tasks[2]);
    }

    #[tokio::test]
    async fn a_backlog_of_reviews_holds_up_no_other_job() {
        let (_folder, mut tx) = new_ledger().await;
        let tasks = [
            Task::Review(RunId(1)),
            Task::Review(RunId(2)),
            Task::Poll("shop".into()),
        ];
        for task in &tasks {
            tx.request(task.clone(), format!("{task:?}")).await.unwrap();
        }

        let claimed: Vec<_> = tx
            .claim("server", 1)
            .await
            .unwrap()
            .into_iter()
            .map(|job| job.task)
            .collect();
        assert!(
            claimed.len() == 2 && claimed.contains(&tasks[0]) && claimed.contains(&tasks[2]),
            "{claimed:?}"
        );
    }
}
