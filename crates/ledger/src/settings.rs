//! The versions of the settings.

use crate::{
    Entry, Result, Texts, View,
    entry::{decode, select_entries},
    event::SettingsSaved,
};

impl View {
    /// Newest first, from version `newest` down.
    pub async fn settings_versions(
        &mut self,
        newest: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Entry<SettingsSaved>>> {
        let rows = select_entries!(
            "settings_version AS saved JOIN entry USING (seq) WHERE saved.version <= ? ORDER BY saved.version DESC LIMIT ?",
            newest.unwrap_or(i64::MAX),
            limit
        );
        let rows = rows.fetch_all(self.db()).await?;
        decode(self.db(), rows, Texts::Load).await
    }
}
