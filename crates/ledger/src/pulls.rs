//! Pull requests: their runs, and the working state of keeping up with a forge.

use rules::{
    RunId,
    people::Identity,
    pull::{Ending, PullKey},
};
use sqlx::{query, query_as, query_scalar};

use crate::{Result, RunRow, Texts, Tx, View, event::Kind};

impl View {
    pub async fn latest_run_of(&mut self, pull: &PullKey) -> Result<Option<RunRow>> {
        let latest = query_scalar(
            "SELECT max(run.id) FROM change JOIN run ON run.change = change.id WHERE change.repo = ? AND key = ? AND pull IS NOT NULL",
        );
        let latest: Option<i64> = latest.bind(&pull.repo).bind(pull.change()).fetch_one(self.db()).await?;
        match latest {
            Some(run) => self.run(RunId(run)).await,
            None => Ok(None),
        }
    }

    /// The latest runs of the open pull requests that have this head. They share its one status.
    pub async fn runs_on(&mut self, repo: &str, head: &str) -> Result<Vec<RunRow>> {
        let ids = query_scalar(
            "SELECT run.id FROM run JOIN change ON change.id = run.change AND latest_run = run.id
             WHERE pull IS NOT NULL AND pull ->> 'head' = ? AND +run.repo = ? COLLATE NOCASE AND NOT ended",
        );
        let ids: Vec<i64> = ids.bind(head).bind(repo).fetch_all(self.db()).await?;
        let mut runs = Vec::new();
        for id in ids {
            runs.extend(self.run(RunId(id)).await?);
        }
        Ok(runs)
    }

    pub async fn ending(&mut self, run: RunId) -> Result<Option<Ending>> {
        Ok(self.entry_of(run, Kind::Ended, Texts::Omit).await?.map(|entry| entry.body))
    }

    /// Those whom webhooks have named as pushing, and who are not yet in the record.
    pub async fn pushers(&mut self, pull: &PullKey) -> Result<Vec<(i64, Identity)>> {
        let pushers = query_as("SELECT id, identity FROM pusher WHERE repo = ? AND number = ?")
            .bind(&pull.repo)
            .bind(pull.number as i64);
        let pushers: Vec<(i64, String)> = pushers.fetch_all(self.db()).await?;
        Ok(pushers.into_iter().map(|(id, identity)| (id, identity.into())).collect())
    }

    /// The pull requests that were open when last polled or synced, with their stamps.
    pub async fn watched(&mut self, repo: &str) -> Result<Vec<(u64, String)>> {
        Ok(query_as("SELECT number, stamp FROM watch WHERE repo = ?").bind(repo).fetch_all(self.db()).await?)
    }

    /// What was last sent as our status for this pull request.
    pub async fn sent_status(&mut self, pull: &PullKey) -> Result<Option<String>> {
        let sent = query_scalar("SELECT status FROM watch WHERE repo = ? AND number = ?")
            .bind(&pull.repo)
            .bind(pull.number as i64);
        Ok(sent.fetch_optional(self.db()).await?)
    }
}

impl Tx {
    pub async fn note_pusher(&mut self, pull: &PullKey, pusher: &Identity) -> Result<()> {
        let note = query("INSERT INTO pusher (repo, number, identity) VALUES (?, ?, ?)")
            .bind(&pull.repo)
            .bind(pull.number as i64);
        note.bind(pusher.as_str()).execute(self.db()).await?;
        Ok(())
    }

    /// Forgets them up to the id `last`, since another may have been named meanwhile.
    pub async fn forget_pushers(&mut self, pull: &PullKey, last: i64) -> Result<()> {
        let forget = query("DELETE FROM pusher WHERE repo = ? AND number = ? AND id <= ?")
            .bind(&pull.repo)
            .bind(pull.number as i64);
        forget.bind(last).execute(self.db()).await?;
        Ok(())
    }

    /// Sets whichever of the two is given.
    pub async fn watch(&mut self, pull: &PullKey, stamp: Option<&str>, status: Option<&str>) -> Result<()> {
        let watch = query(
            "INSERT INTO watch VALUES (?1, ?2, coalesce(?3, ''), coalesce(?4, ''))
             ON CONFLICT DO UPDATE SET stamp = coalesce(?3, stamp), status = coalesce(?4, status)",
        );
        watch.bind(&pull.repo).bind(pull.number as i64).bind(stamp).bind(status).execute(self.db()).await?;
        Ok(())
    }

    pub async fn unwatch(&mut self, pull: &PullKey) -> Result<()> {
        query("DELETE FROM watch WHERE repo = ? AND number = ?")
            .bind(&pull.repo)
            .bind(pull.number as i64)
            .execute(self.db())
            .await?;
        Ok(())
    }

    /// Makes the next poll look at every open pull request again.
    pub async fn forget_stamps(&mut self) -> Result<()> {
        query("UPDATE watch SET stamp = ''").execute(self.db()).await?;
        Ok(())
    }
}
