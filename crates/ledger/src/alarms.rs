//! Seats that are failing, runs that wait for another try, and which alarms the outgoing webhook has been told of.

use jiff::{SignedDuration, Timestamp};
use rules::{RunId, reading::Failure, settings::Model};
use sqlx::{query, query_scalar};

use crate::{
    Entry, Reader, Result, RunRow, Task, Texts, Tx, View, columns::timestamp, event::Answered,
};

/// An alarm that comes back sooner than this is the same one.
const REMEMBERED: SignedDuration = SignedDuration::from_hours(1);

#[derive(Debug, Clone, PartialEq)]
pub struct FailingSeat {
    pub model: Model,
    pub since: Timestamp,
    /// How many of its calls have failed in a row.
    pub times: u32,
    pub last: Failure,
    /// The run that the last was made for.
    pub run: RunId,
}

impl View {
    /// The models whose latest calls have failed, and that have passed no test since.
    pub async fn failing_seats(&mut self) -> Result<Vec<FailingSeat>> {
        let rows = query!(
            r#"SELECT model, since, times AS "times: u32", seq FROM failing_seat
               WHERE NOT EXISTS (SELECT 1 FROM tested_seat WHERE model = failing_seat.model AND seq >= failing_seat.seq)
               ORDER BY since"#
        );
        let mut failing = Vec::new();
        for row in rows.fetch_all(self.db()).await? {
            let call: Option<Entry<Answered>> = self.entry_at(Some(row.seq), Texts::Load).await?;
            let Some(call) = call else { continue };
            if let (Some(run), Some(last)) = (call.run, call.body.answer.reply.failure()) {
                failing.push(FailingSeat {
                    model: row.model.into(),
                    since: timestamp(row.since),
                    times: row.times,
                    last: last.clone(),
                    run,
                });
            }
        }
        Ok(failing)
    }

    /// How many changes wait for a budget to have room, and since when the first has. Returns None if none does.
    pub async fn held_by_a_budget(&mut self) -> Result<Option<(usize, Timestamp)>> {
        let held = query!(
            r#"SELECT count(DISTINCT change.id) AS "count!: i64", min(waiting_since) AS "since: i64"
               FROM job CROSS JOIN run ON run.id = task ->> 'resume' CROSS JOIN change ON change.id = run.change
               WHERE lane = ? AND latest_run = run.id AND waiting_since IS NOT NULL"#,
            Task::BUDGET_LANE
        );
        let held = held.fetch_one(self.db()).await?;
        Ok(held
            .since
            .map(|since| (held.count as usize, timestamp(since))))
    }
}

impl Reader {
    /// When a held run is due to be submitted again, if it is.
    pub async fn next_try(&mut self, run: &RunRow) -> Result<Option<Timestamp>> {
        let due = query_scalar!(
            r#"SELECT min(due_at) AS "due: i64" FROM job WHERE task IN (?, ?)"#,
            Task::Retry(run.id).key(),
            Task::Resume(run.id).key()
        );
        Ok(due.fetch_one(self.db()).await?.map(timestamp))
    }
}

impl Tx {
    /// Notes that a seat has passed a test, which ends the alarm for its earlier failures.
    pub async fn note_passed_test(&mut self, model: &str) -> Result<()> {
        self.execute(query!(
            "INSERT OR REPLACE INTO tested_seat SELECT ?, seq FROM chain_head",
            model
        ))
        .await
    }
    /// Takes the key of every alarm that stands, and gives those that are news.
    pub async fn note_alarms(&mut self, standing: &[&str]) -> Result<Vec<String>> {
        let now = self.now();
        let mut news = Vec::new();
        for alarm in standing {
            let seen = query!(
                "UPDATE told SET seen_at = ? WHERE alarm = ?",
                now.as_millisecond(),
                alarm
            );
            if !self.changes_any(seen).await? {
                self.execute(query!(
                    "INSERT INTO told VALUES (?, ?)",
                    alarm,
                    now.as_millisecond()
                ))
                .await?;
                news.push(alarm.to_string());
            }
        }
        self.execute(query!(
            "DELETE FROM told WHERE seen_at < ?",
            (now - REMEMBERED).as_millisecond()
        ))
        .await?;
        Ok(news)
    }
}
