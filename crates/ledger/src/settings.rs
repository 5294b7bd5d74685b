//! The versions of the settings.

use crate::{Entry, Result, Texts, View, event::SettingsSaved, record::decode};

impl View {
    /// Newest first, from version `newest` down.
    pub async fn settings_versions(&mut self, newest: Option<i64>, limit: u32) -> Result<Vec<Entry<SettingsSaved>>> {
        let rows = sqlx::query_as(
            "SELECT entry.* FROM settings_version AS saved JOIN entry USING (seq)
             WHERE saved.version <= ? ORDER BY saved.version DESC LIMIT ?",
        );
        let rows = rows.bind(newest.unwrap_or(i64::MAX)).bind(limit).fetch_all(self.db()).await?;
        decode(self.db(), rows, Texts::Load).await
    }
}
