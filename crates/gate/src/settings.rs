//! The stored settings: every change is a new version, with who made it and why.

use ledger::{Entry, Event, View, event::SettingsSaved};
use rules::{Settings, limits::REASON_CHARS, people::Role, settings::WebUrl};

use crate::{Actor, Error, Gate, Result, error::required};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StoredSettings {
    /// 0 until something is saved.
    pub version: i64,
    pub settings: Settings,
}

impl StoredSettings {
    fn read(saved: &SettingsSaved) -> Result<Self> {
        let settings = Settings::parse_draft(&saved.toml)
            .map_err(|error| ledger::Error::Damaged(format!("stored settings: {error}")))?;
        Ok(Self { version: saved.version, settings })
    }
}

pub(crate) async fn current(view: &mut View) -> Result<StoredSettings> {
    view.settings_versions(None, 1)
        .await?
        .first()
        .map_or_else(|| Ok(StoredSettings::default()), |entry| StoredSettings::read(&entry.body))
}

impl Gate {
    pub(crate) async fn stored_settings(&self) -> Result<StoredSettings> {
        current(&mut self.ledger.read().await?).await
    }

    /// The stored settings, if they seat a panel.
    pub async fn ready_settings(&self) -> Result<StoredSettings> {
        let stored = self.stored_settings().await?;
        let unready = "No panel is seated yet. Add two voters on the settings page, or run `empanel init`.";
        if stored.settings.validate().is_ok() { Ok(stored) } else { Err(Error::Conflict(unready.to_owned())) }
    }

    pub async fn has_panel(&self) -> Result<bool> {
        Ok(self.stored_settings().await?.settings.validate().is_ok())
    }

    pub async fn public_url(&self) -> Result<Option<WebUrl>> {
        Ok(self.stored_settings().await?.settings.server.public_url)
    }

    pub async fn settings(&self, actor: &Actor) -> Result<StoredSettings> {
        actor.require(Role::Admin)?;
        self.stored_settings().await
    }

    /// Newest first, from version `newest` down.
    pub async fn settings_history(
        &self,
        actor: &Actor,
        newest: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Entry<SettingsSaved>>> {
        actor.require(Role::Admin)?;
        Ok(self.ledger.read().await?.settings_versions(newest, limit).await?)
    }

    /// Returns the version now in force. `based_on` is the version that was edited, which must still be the latest.
    pub async fn save_settings(
        &self,
        actor: &Actor,
        settings: &Settings,
        reason: &str,
        based_on: Option<i64>,
    ) -> Result<i64> {
        actor.require(Role::Admin)?;
        let mut tx = self.ledger.write().await?;
        let stored = current(&mut tx).await?;
        // Seats may be added one at a time at first. A working panel is never reduced to one that cannot review.
        if stored.settings.validate().is_ok() { settings.validate() } else { settings.validate_draft() }?;
        let reason = required("reason", reason, REASON_CHARS)?.into();
        if *settings == stored.settings {
            return Ok(stored.version);
        }
        if based_on.is_some_and(|version| version != stored.version) {
            let problem =
                format!("Someone saved version {} while you were editing. Check it, then save again.", stored.version);
            return Err(Error::Conflict(problem));
        }
        let version = stored.version + 1;
        tx.append(
            None,
            actor.name(),
            Event::SettingsSaved(SettingsSaved { version, toml: settings.to_toml(), reason }),
        )
        .await?;
        crate::pulls::start_watching(&mut tx, settings).await?;
        tx.commit().await?;
        self.leases.announce_work();
        Ok(version)
    }

    /// Saves an earlier version again as the newest.
    pub async fn revert_settings(
        &self,
        actor: &Actor,
        version: i64,
        reason: &str,
        based_on: Option<i64>,
    ) -> Result<i64> {
        let earlier =
            self.settings_history(actor, Some(version), 1).await?.pop().filter(|entry| entry.body.version == version);
        let earlier = earlier.ok_or_else(|| Error::NotFound(format!("settings version {version}")))?;
        let reason = format!("Back to version {version}: {}", required("reason", reason, REASON_CHARS - 40)?);
        self.save_settings(actor, &StoredSettings::read(&earlier.body)?.settings, &reason, based_on).await
    }
}
