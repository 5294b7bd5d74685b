//! What is going wrong on the forges now. A problem is forgotten once the same work succeeds.

use jiff::Timestamp;
use rules::pull::Problem;
use sqlx::query;

use crate::{
    Reader, Result, Tx, View,
    columns::{parsed, timestamp},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StandingProblem {
    pub repo: String,
    /// The pull request, unless it is the whole repository's.
    pub number: Option<u64>,
    pub problem: Problem,
    pub since: Timestamp,
    /// How often in a row it has been met.
    pub times: u32,
}

impl Reader {
    pub async fn problems(&mut self) -> Result<Vec<StandingProblem>> {
        let rows = query!(
            r#"SELECT repo, number, trouble, detail, since, times AS "times: u32" FROM problem"#
        );
        let rows = rows.fetch_all(self.db()).await?.into_iter();
        rows.filter(|row| self.visible.shows(&row.repo))
            .map(|row| {
                Ok(StandingProblem {
                    repo: row.repo,
                    number: (row.number > 0).then_some(row.number as u64),
                    problem: Problem {
                        trouble: parsed(&row.trouble)?,
                        detail: row.detail,
                    },
                    since: timestamp(row.since),
                    times: row.times,
                })
            })
            .collect()
    }
}

impl View {
    pub async fn has_problem(&mut self, repo: &str, number: Option<u64>) -> Result<bool> {
        let number = number.unwrap_or_default() as i64;
        let found = query!(
            "SELECT times FROM problem WHERE repo = ? AND number = ?",
            repo,
            number
        );
        Ok(found.fetch_optional(self.db()).await?.is_some())
    }
}

impl Tx {
    pub async fn note_problem(
        &mut self,
        repo: &str,
        number: Option<u64>,
        problem: &Problem,
    ) -> Result<()> {
        self.execute(query!(
            "INSERT INTO problem VALUES (?1, ?2, ?3, ?4, ?5, 1) ON CONFLICT DO UPDATE
             SET trouble = ?3, detail = ?4, since = iif(trouble = ?3, since, ?5), times = iif(trouble = ?3, times + 1, 1)",
            repo,
            number.unwrap_or_default() as i64,
            problem.trouble.to_string(),
            problem.detail,
            self.now().as_millisecond()
        )).await
    }

    pub async fn forget_problem(&mut self, repo: &str, number: Option<u64>) -> Result<()> {
        let number = number.unwrap_or_default() as i64;
        self.execute(query!(
            "DELETE FROM problem WHERE repo = ? AND number = ?",
            repo,
            number
        ))
        .await
    }
}
