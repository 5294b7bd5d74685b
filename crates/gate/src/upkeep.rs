//! Looking after the ledger.

use std::{path::Path, sync::Arc};

use jiff::SignedDuration;
use ledger::{Counter, Entry, Event, Ledger, Purge, Task, Verification};
use rules::{RunId, limits::REASON_CHARS, people::Role, settings::Difference};

use crate::{Access, Actor, Error, Result, StoredSettings, error::required, queue::Queue, stored};

pub struct Upkeep {
    ledger: Ledger,
    access: Arc<Access>,
    queue: Arc<Queue>,
}

impl Upkeep {
    pub(crate) fn new(ledger: Ledger, access: Arc<Access>, queue: Arc<Queue>) -> Self {
        Self {
            ledger,
            access,
            queue,
        }
    }

    pub async fn verify(&self, actor: &Actor) -> Result<Verification> {
        actor.require(Role::Admin)?;
        Ok(self.ledger.verify().await?)
    }

    pub async fn rebuild(&self, actor: &Actor) -> Result<()> {
        actor.require(Role::Admin)?;
        Ok(self.ledger.rebuild().await?)
    }

    pub async fn backup(&self, actor: &Actor, target: &Path) -> Result<()> {
        actor.require(Role::Admin)?;
        Ok(self.ledger.backup(target).await?)
    }

    /// Returns how many texts were removed.
    pub async fn purge(&self, actor: &Actor, purge: Purge<'_>, reason: &str) -> Result<usize> {
        actor.require(Role::Admin)?;
        let reason = required("reason", reason, REASON_CHARS)?;
        match purge {
            Purge::Containing(secret) if secret.len() < 8 => {
                return Err(Error::invalid(
                    "containing",
                    "must be at least 8 characters",
                ));
            }
            Purge::Containing(secret) if reason.contains(secret) => {
                return Err(Error::invalid("reason", "holds the very text to be purged"));
            }
            Purge::Containing(secret) => self.stop_runs_holding(secret).await?,
            Purge::Run(run) => drop(self.access.read_run(actor, run).await?),
            Purge::UnusedSince(_) => {}
        }
        Ok(self
            .ledger
            .purge(actor.name(), purge, reason.into())
            .await?)
    }

    /// A run that went on would send `secret` to its seats, and store it again.
    async fn stop_runs_holding(&self, secret: &str) -> Result<()> {
        let runs = self
            .ledger
            .read()
            .await?
            .unfinished_runs_holding(secret)
            .await?;
        for run in runs {
            let why = Error::conflict("An admin purged some of its text while it ran.");
            self.queue.give_up(&Task::Review(run), &why).await?;
        }
        Ok(())
    }

    /// The runs for whose sake a purge of `run` keeps most of its texts.
    pub async fn unpurged_kin(&self, actor: &Actor, run: RunId) -> Result<Vec<RunId>> {
        Ok(self.access.read_all(actor).await?.unpurged_kin(run).await?)
    }

    pub async fn purge_older_than(&self, actor: &Actor, days: u16, reason: &str) -> Result<usize> {
        let age = SignedDuration::from_hours(24 * i64::from(days));
        let since = self
            .ledger
            .now()
            .checked_sub(age)
            .map_err(Error::internal)?;
        self.purge(actor, Purge::UnusedSince(since), reason).await
    }

    pub(crate) async fn expire_texts(&self) -> Result<()> {
        if let Some(days) = stored::settings(&self.ledger).await?.server.keep_texts_days {
            self.purge_older_than(
                &Actor::Local,
                days.get(),
                &format!("keep_texts_days = {days}"),
            )
            .await?;
        }
        Ok(())
    }

    /// What people did, newest first.
    pub async fn audit_log(
        &self,
        actor: &Actor,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Entry<Event>>> {
        Ok(self
            .access
            .read(actor, Role::Member)
            .await?
            .actions(before, limit)
            .await?)
    }

    /// What each of these entries changed of an account or of the settings, a phrase for each thing.
    /// Only an admin is told the settings' values.
    pub async fn changes_in(
        &self,
        actor: &Actor,
        entries: &[Entry<Event>],
    ) -> Result<Vec<Vec<String>>> {
        let mut view = self.access.read(actor, Role::Member).await?;
        let tell = |Difference { key, words }| {
            if actor.is_admin() {
                format!("{key}: {words}")
            } else if key.starts_with("seat.") {
                // The rest is a model's name, which may be reserved.
                "seat".to_owned()
            } else {
                key
            }
        };
        let mut changes = Vec::new();
        for entry in entries {
            changes.push(match &entry.body {
                Event::AccountSaved(account) => account.changes_from(
                    view.account_before(&account.name, entry.seq)
                        .await?
                        .as_ref(),
                ),
                Event::SettingsSaved(saved) => {
                    let before = stored::settings_version(&mut view, saved.version - 1).await?;
                    let differences = StoredSettings::read(saved)?
                        .settings
                        .differences_from(&before);
                    differences.into_iter().map(tell).collect()
                }
                _ => Vec::new(),
            });
        }
        Ok(changes)
    }

    /// Totals since the ledger began, the number of jobs, and the size of the inbox.
    pub async fn measurements(&self, actor: &Actor) -> Result<(Vec<Counter>, i64, i64)> {
        let mut view = self.access.read(actor, Role::Service).await?;
        Ok((
            view.counters().await?,
            view.job_count().await?,
            view.inbox_size().await?,
        ))
    }

    /// Frees memory that only saves reading the ledger again.
    pub async fn shrink(&self) -> Result<()> {
        Ok(self.ledger.shrink().await?)
    }

    /// Fails if the ledger cannot be read.
    pub async fn check_health(&self) -> Result<()> {
        Ok(self.ledger.read().await?.job_count().await.map(drop)?)
    }
}
