//! The stored settings: every change is a new version, with who made it and why.

use std::sync::Arc;

use ledger::{Entry, Event, event::SettingsSaved};
use rules::{
    limits::REASON_CHARS,
    people::Role,
    settings::{Settings, WebUrl},
};

use crate::{
    Access, Actor, Error, Result, StoredSettings,
    error::required,
    queue::{Queue, tasks},
    stored,
};

pub struct SettingsStore {
    access: Arc<Access>,
    queue: Arc<Queue>,
}

impl SettingsStore {
    pub(crate) fn new(access: Arc<Access>, queue: Arc<Queue>) -> Self {
        Self { access, queue }
    }

    /// The stored settings, if they seat a panel.
    pub async fn ready(&self) -> Result<StoredSettings> {
        stored::ready_settings(&self.queue.ledger).await
    }

    pub async fn has_panel(&self) -> Result<bool> {
        Ok(stored::settings(&self.queue.ledger)
            .await?
            .validate()
            .is_ok())
    }

    pub async fn public_url(&self) -> Result<Option<WebUrl>> {
        Ok(stored::settings(&self.queue.ledger)
            .await?
            .server
            .public_url)
    }

    pub async fn current(&self, actor: &Actor) -> Result<StoredSettings> {
        stored::latest_settings(&mut self.access.read(actor, Role::Admin).await?).await
    }

    /// Newest first, from version `newest` down.
    pub async fn history(
        &self,
        actor: &Actor,
        newest: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Entry<SettingsSaved>>> {
        Ok(self
            .access
            .read(actor, Role::Admin)
            .await?
            .settings_versions(newest, limit)
            .await?)
    }

    /// Returns the version now in force. `based_on` is the version that was edited, which must
    /// still be the latest.
    pub async fn save(
        &self,
        actor: &Actor,
        settings: &Settings,
        reason: &str,
        based_on: Option<i64>,
    ) -> Result<i64> {
        let mut tx = self.access.write(actor, Role::Admin).await?;
        let StoredSettings {
            version,
            settings: old,
        } = stored::latest_settings(&mut tx).await?;
        // Seats may be added one at a time at first. A working panel is never reduced to one that
        // cannot review.
        if old.validate().is_ok() {
            settings.validate()
        } else {
            settings.validate_draft()
        }?;
        let reason = required("reason", reason, REASON_CHARS)?.into();
        if *settings == old {
            return Ok(version);
        }
        if based_on.is_some_and(|edited| edited != version) {
            let problem = format!(
                "Someone saved version {version} while you were editing. Check it, then save again."
            );
            return Err(Error::Conflict(problem));
        }
        let saved = SettingsSaved {
            version: version + 1,
            toml: settings.to_toml(),
            reason,
        };
        tx.append(None, actor.name(), Event::SettingsSaved(saved))
            .await?;
        // Every open pull request is looked at again, under these settings.
        tx.forget_stamps().await?;
        for repo in settings.watched() {
            tasks::look_afresh(&mut tx, &repo.name).await?;
        }
        self.queue.commit(tx).await?;
        Ok(version + 1)
    }

    /// Saves an earlier version again as the newest.
    pub async fn revert(
        &self,
        actor: &Actor,
        version: i64,
        reason: &str,
        based_on: Option<i64>,
    ) -> Result<i64> {
        let earlier = self
            .history(actor, Some(version), 1)
            .await?
            .pop()
            .filter(|entry| entry.body.version == version);
        let earlier =
            earlier.ok_or_else(|| Error::NotFound(format!("settings version {version}")))?;
        let reason = format!(
            "Back to version {version}: {}",
            required("reason", reason, REASON_CHARS - 40)?
        );
        self.save(
            actor,
            &StoredSettings::read(&earlier.body)?.settings,
            &reason,
            based_on,
        )
        .await
    }
}
