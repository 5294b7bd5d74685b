//! Seats that are failing, and which alarms the outgoing webhook has been told of.

use jiff::{SignedDuration, Timestamp};
use rules::{reading::Failure, settings::Model};
use sqlx::query;

use crate::{Entry, Result, Texts, Tx, View, columns::timestamp, event::Answered};

/// An alarm that comes back sooner than this is the same one.
const REMEMBERED: SignedDuration = SignedDuration::from_hours(1);

#[derive(Debug, Clone, PartialEq)]
pub struct FailingSeat {
    pub model: Model,
    pub since: Timestamp,
    /// How many of its calls have failed in a row.
    pub times: u32,
    pub last: Failure,
}

impl View {
    pub async fn failing_seats(
        &mut self,
        is_seated: impl Fn(&str) -> bool,
    ) -> Result<Vec<FailingSeat>> {
        let rows = query!(
            r#"SELECT model, since, times AS "times: u32", seq FROM failing_seat ORDER BY since"#
        );
        let mut failing = Vec::new();
        for row in rows.fetch_all(self.db()).await? {
            if !is_seated(&row.model) {
                continue;
            }
            let call: Option<Entry<Answered>> = self.entry_at(Some(row.seq), Texts::Load).await?;
            let last = call.and_then(|call| call.body.answer.reply.failure().cloned());
            failing.extend(last.map(|last| FailingSeat {
                model: row.model.into(),
                since: timestamp(row.since),
                times: row.times,
                last,
            }));
        }
        Ok(failing)
    }
}

impl Tx {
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
