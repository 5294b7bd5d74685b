//! Pull requests: their runs, and the working state of keeping up with a forge.

use jiff::Timestamp;
use rules::{
    CommitId, RunId,
    change::Subject,
    people::Identity,
    pull::{Ending, PullKey},
};
use sqlx::{query, query_scalar};

use crate::{
    Entry, Event, Reader, Result, RunRow, Texts, Tx, View,
    columns::timestamp,
    entry::{decode_events, select_entries},
    event::Kind,
};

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

    /// The run whose verdict the pull request's comment shows.
    pub async fn shown_run(&mut self, pull: &PullKey) -> Result<Option<RunId>> {
        let shown = query_scalar!(
            "SELECT shown_run FROM watch WHERE repo = ? AND number = ?",
            pull.repo.as_str(),
            pull.number as i64
        );
        Ok(shown.fetch_optional(self.db()).await?.flatten().map(RunId))
    }

    /// Whether any run of the change has been blocked so many times in a row that a person should take over.
    pub async fn was_stuck(&mut self, run: &RunRow) -> Result<bool> {
        let stuck = query!(
            "SELECT id FROM run WHERE change = ? AND is_stuck LIMIT 1",
            run.change
        );
        Ok(stuck.fetch_optional(self.db()).await?.is_some())
    }

    /// When Empanel first saw this run's head, and whether the pull request had had another before.
    pub async fn first_sight_of_head(&mut self, run: &RunRow) -> Result<(Timestamp, bool)> {
        let first = query!(
            r#"SELECT min(run.opened_at) AS "at!: i64",
                  min(run.id) > (SELECT min(id) FROM run WHERE change = own.change AND head IS NOT NULL) AS "is_later!: bool"
               FROM run AS own JOIN run USING (change, head) WHERE own.id = ?"#,
            run.id.0
        );
        let first = first.fetch_one(self.db()).await?;
        Ok((timestamp(first.at), first.is_later))
    }

    /// The forged statuses and the bypasses since then, among the latest actions. Newest first.
    pub async fn breaches(&mut self, since: Timestamp) -> Result<Vec<Entry<Event>>> {
        let rows = select_entries!(
            "(SELECT seq FROM action ORDER BY seq DESC LIMIT 500) JOIN entry USING (seq)
             WHERE at > ? AND kind IN ('status_forged', 'ended') ORDER BY entry.seq DESC LIMIT 20",
            since.as_millisecond()
        );
        let rows = rows.fetch_all(self.db()).await?;
        decode_events(self.db(), rows, Texts::Omit).await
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
            "INSERT INTO watch VALUES (?1, ?2, '', '', ?3, NULL) ON CONFLICT DO UPDATE SET unreviewed = ?3",
            pull.repo.as_str(),
            pull.number as i64,
            head
        )).await
    }

    pub async fn note_shown_run(&mut self, pull: &PullKey, run: RunId) -> Result<()> {
        self.execute(query!(
            "UPDATE watch SET shown_run = ? WHERE repo = ? AND number = ?",
            run.0,
            pull.repo.as_str(),
            pull.number as i64
        ))
        .await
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
