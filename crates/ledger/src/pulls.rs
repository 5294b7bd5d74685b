//! Pull requests: their runs, and the working state of keeping up with a forge.

use rules::{
    CommitId, RunId,
    change::Subject,
    people::Identity,
    pull::{Ending, PullKey},
};
use sqlx::{query, query_scalar};

use crate::{Reader, Result, RunRow, Texts, Tx, View, event::Kind};

impl Reader {
    pub async fn ending(&mut self, run: RunId) -> Result<Option<Ending>> {
        self.body_of(run, Kind::Ended, Texts::Omit).await
    }

    /// Those whom webhooks have named as pushing, and who are not yet in the record.
    pub async fn pushers(&mut self, pull: &PullKey) -> Result<Vec<(i64, Identity)>> {
        if !self.visible.shows(&pull.repo) {
            return Ok(Vec::new());
        }
        let pushers = query!(
            "SELECT id, identity FROM pusher WHERE repo = ? AND number = ?",
            pull.repo.as_str(),
            pull.number as i64
        );
        Ok(pushers
            .map(|row| (row.id, row.identity.into()))
            .fetch_all(self.db())
            .await?)
    }
}

impl View {
    pub async fn latest_run_of(&mut self, pull: &PullKey) -> Result<Option<RunRow>> {
        let latest = query_scalar!(
            r#"SELECT run.id AS "id!" FROM change JOIN run ON run.change = change.id
               WHERE change.repo = ? AND key = ? AND pull IS NOT NULL ORDER BY run.id DESC LIMIT 1"#,
            pull.repo.as_str(),
            pull.change().to_string()
        );
        Ok(self.rows_of(latest).await?.pop())
    }

    /// The pull request's runs of this content, newest first.
    pub async fn pull_runs_of(&mut self, subject: &Subject) -> Result<Vec<RunRow>> {
        let runs = query_scalar!(
            r#"SELECT run.id AS "id!" FROM change JOIN run ON run.change = change.id
               WHERE change.repo = ? AND key = ? AND +content = ? AND pull IS NOT NULL ORDER BY run.id DESC"#,
            subject.repo.as_str(),
            subject.change.as_str(),
            subject.content.to_string()
        );
        self.rows_of(runs).await
    }

    /// The pull requests whose head has no run, each with that head.
    pub async fn unreviewed(&mut self, repo: &str) -> Result<Vec<(u64, CommitId)>> {
        let heads = query!(
            r#"SELECT number, unreviewed AS "head!" FROM watch WHERE repo = ? AND unreviewed IS NOT NULL"#,
            repo
        );
        Ok(heads
            .map(|row| (row.number as u64, row.head.into()))
            .fetch_all(self.db())
            .await?)
    }

    /// The latest runs of the open pull requests that have this head. They share its one status.
    pub async fn runs_on(&mut self, repo: &str, head: &str) -> Result<Vec<RunRow>> {
        let latest = query_scalar!(
            r#"SELECT run.id AS "id!" FROM run JOIN change ON change.id = run.change AND latest_run = run.id
               WHERE pull IS NOT NULL AND head = ? AND +run.repo = ? COLLATE NOCASE AND NOT ended"#,
            head,
            repo
        );
        self.rows_of(latest).await
    }

    /// The pull requests that were open when last polled or synced, with their stamps.
    pub async fn watched(&mut self, repo: &str) -> Result<Vec<(u64, String)>> {
        let watched = query!("SELECT number, stamp FROM watch WHERE repo = ?", repo);
        Ok(watched
            .map(|row| (row.number as u64, row.stamp))
            .fetch_all(self.db())
            .await?)
    }

    /// What was last sent as our status for this pull request.
    pub async fn sent_status(&mut self, pull: &PullKey) -> Result<Option<String>> {
        let sent = query_scalar!(
            "SELECT status FROM watch WHERE repo = ? AND number = ?",
            pull.repo.as_str(),
            pull.number as i64
        );
        Ok(sent.fetch_optional(self.db()).await?)
    }
}

impl Tx {
    pub async fn note_pusher(&mut self, pull: &PullKey, pusher: &Identity) -> Result<()> {
        self.execute(query!(
            "INSERT INTO pusher (repo, number, identity) VALUES (?, ?, ?)",
            pull.repo.as_str(),
            pull.number as i64,
            pusher.as_str()
        ))
        .await
    }

    /// Forgets them up to the id `last`, since another may have been named meanwhile.
    pub async fn forget_pushers(&mut self, pull: &PullKey, last: i64) -> Result<()> {
        self.execute(query!(
            "DELETE FROM pusher WHERE repo = ? AND number = ? AND id <= ?",
            pull.repo.as_str(),
            pull.number as i64,
            last
        ))
        .await
    }

    /// Sets whichever of the two is given.
    pub async fn watch(
        &mut self,
        pull: &PullKey,
        stamp: Option<&str>,
        status: Option<&str>,
    ) -> Result<()> {
        self.execute(query!(
            "INSERT INTO watch (repo, number, stamp, status) VALUES (?1, ?2, coalesce(?3, ''), coalesce(?4, ''))
             ON CONFLICT DO UPDATE SET stamp = coalesce(?3, stamp), status = coalesce(?4, status)",
            pull.repo.as_str(),
            pull.number as i64,
            stamp,
            status
        )).await
    }

    pub async fn set_unreviewed(&mut self, pull: &PullKey, head: Option<&str>) -> Result<()> {
        self.execute(query!(
            "INSERT INTO watch VALUES (?1, ?2, '', '', ?3) ON CONFLICT DO UPDATE SET unreviewed = ?3",
            pull.repo.as_str(),
            pull.number as i64,
            head
        )).await
    }

    pub async fn unwatch(&mut self, pull: &PullKey) -> Result<()> {
        self.execute(query!(
            "DELETE FROM watch WHERE repo = ? AND number = ?",
            pull.repo.as_str(),
            pull.number as i64
        ))
        .await
    }

    /// Makes the next poll look at every open pull request again.
    pub async fn forget_stamps(&mut self) -> Result<()> {
        self.execute(query!("UPDATE watch SET stamp = ''")).await
    }
}
