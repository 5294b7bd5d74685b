//! The versions of the settings.

use crate::{Entry, Reader, Result, Texts, entry::select_entries, event::SettingsSaved};

impl Reader {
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
        self.entries(rows, Texts::Load).await
    }
}
