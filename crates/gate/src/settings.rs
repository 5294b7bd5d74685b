//! The stored settings: every change is a new version, with who made it and why.

use std::sync::Arc;

use itertools::Itertools;
use ledger::{Entry, Event, event::SettingsSaved};
use rules::{
    limits::REASON_CHARS,
    people::Role,
    settings::{Clash, Consent, PathSet, Settings, WebUrl},
};

use crate::{
    Access, Actor, Error, Result, StoredSettings, access,
    error::required,
    queue::{Queue, tasks},
    side_effects, stored,
};

/// Settings as someone changed them on a page.
pub struct Edit<'a> {
    pub draft: &'a Settings,
    pub reason: &'a str,
    /// The version that the page showed.
    pub based_on: i64,
    pub consent: Option<Consent>,
}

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

    /// For whoever must keep these files back before sending a change.
    pub async fn private_paths(&self, actor: &Actor, repo: &str) -> Result<PathSet> {
        let settings =
            stored::settings_in(&mut self.access.read(actor, Role::Service).await?).await?;
        access::require_reader(&settings, actor, repo)?;
        Ok(settings.rule_for(Some(repo)).private_paths)
    }

    pub async fn version(&self, actor: &Actor, version: i64) -> Result<Settings> {
        stored::settings_version(&mut self.access.read(actor, Role::Admin).await?, version).await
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
        let accounts = tx.accounts().await?;
        let is_known = |name: &str| {
            name.starts_with('@')
                || accounts
                    .iter()
                    .any(|account| account.name.eq_ignore_ascii_case(name))
        };
        if let Some((key, name)) = settings.people_named().find(|(_, name)| !is_known(name)) {
            return Err(Error::invalid(
                key,
                format!("no account is named {}", rules::one_line(name, 64)),
            ));
        }
        access::require_known_routes(&mut tx, actor, settings.key_routes()).await?;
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
            lists_add_to_defaults: true,
        };
        tx.append(None, actor.name(), Event::SettingsSaved(saved))
            .await?;
        if settings.budget != old.budget {
            tasks::resume_now(&mut tx).await?;
        }
        // Every open pull request is looked at again, under these settings.
        tx.forget_stamps().await?;
        // A poll that finds its repository no longer watched ends there.
        let mut repos = tx.polls().await?;
        repos.retain(|repo| settings.watched_as(repo) != Some(repo));
        repos.extend(settings.watched().map(|repo| repo.name.clone()));
        for repo in repos {
            tasks::look_afresh(&mut tx, &repo).await?;
        }
        self.queue.commit(tx).await?;
        Ok(version + 1)
    }

    /// Applies only what the edit changed, so that nothing which others have saved since is undone.
    pub async fn apply(&self, actor: &Actor, edit: Edit<'_>) -> Result<i64> {
        let base = self.version(actor, edit.based_on).await?;
        let latest = self.current(actor).await?;
        // Joining would take two entries with one name for one.
        edit.draft.require_distinct_entries()?;
        let consent = Consent::over(latest.version, edit.consent);
        let (joined, clashes) = latest
            .settings
            .with_edit(&base, edit.draft, &consent.disputed)?;
        self.require_consent(actor, &joined, clashes, consent)
            .await?;
        self.save(actor, &joined, edit.reason, Some(latest.version))
            .await
    }

    /// Refuses, with a question, a `draft` that would replace someone's value or do more than its values show.
    async fn require_consent(
        &self,
        actor: &Actor,
        draft: &Settings,
        mut clashes: Vec<Clash>,
        mut consent: Consent,
    ) -> Result<()> {
        let side_effects = self.side_effects(actor, draft).await?;
        clashes.retain(|clash| !consent.disputed.includes(clash));
        if clashes.is_empty()
            && side_effects
                .iter()
                .all(|effect| consent.side_effects.contains(effect))
        {
            return Ok(());
        }
        let warnings = clash_warning(&clashes)
            .iter()
            .chain(&side_effects)
            .join(" ");
        consent.disputed.add(&clashes);
        consent.side_effects = side_effects;
        Err(Error::Unconfirmed {
            question: format!("{warnings} Nothing was saved. Save again if you mean it."),
            consent,
        })
    }

    /// A sentence for each thing that saving `draft` would do, and that its values do not show.
    pub async fn side_effects(&self, actor: &Actor, draft: &Settings) -> Result<Vec<String>> {
        side_effects::of(&mut self.access.read(actor, Role::Admin).await?, draft).await
    }

    /// The names of the accounts that can read `repo`, which may be a pattern.
    pub async fn readers_of(&self, actor: &Actor, repo: &str) -> Result<Vec<String>> {
        let mut view = self.access.read(actor, Role::Admin).await?;
        let settings = stored::settings_in(&mut view).await?;
        let accounts = view.accounts().await?.into_iter();
        let readers = accounts
            .filter(|account| !account.disabled && access::account_reads(&settings, account, repo));
        Ok(readers.map(|account| account.name).collect())
    }

    /// Saves an earlier version again as the newest.
    pub async fn revert(
        &self,
        actor: &Actor,
        version: i64,
        reason: &str,
        based_on: Option<i64>,
        consent: Option<Consent>,
    ) -> Result<i64> {
        if version == 0 {
            return Err(Error::NotFound("settings version 0".to_owned()));
        }
        let earlier = self.version(actor, version).await?;
        let reason = format!(
            "Back to version {version}: {}",
            required("reason", reason, REASON_CHARS - 40)?
        );
        let consent = Consent::over(self.current(actor).await?.version, consent);
        self.require_consent(actor, &earlier, Vec::new(), consent)
            .await?;
        self.save(actor, &earlier, &reason, based_on).await
    }
}

fn clash_warning(clashes: &[Clash]) -> Option<String> {
    let both = clashes.iter().map(
        |Clash {
             key, theirs, mine, ..
         }| format!("{key} is now {theirs}, and you have {mine}"),
    );
    (!clashes.is_empty()).then(|| {
        format!(
            "Someone else changed the same value while you were editing: {}. Yours would replace theirs, and their other changes would stay.",
            both.format("; ")
        )
    })
}
