//! Pull requests.
//!
//! Webhooks, polls, verdicts and decisions all do one thing: ask for a sync. A sync reads the pull request afresh and
//! brings the ledger and the forge into line with it, so a lost, repeated or late event can do no harm.

mod check;
mod gather;
mod inbound;
mod job;
mod merge;
mod publish;
mod seal;
mod sync;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use forge::{Forge, hosts::Credential};
pub use job::{PullJob, Whereabouts};
use ledger::{RunRow, Task, Tx};
use rules::{
    RunId, Settings,
    pull::PullKey,
    settings::{ForgeSettings, Repo},
};
use tokio::sync::Mutex;

use crate::{Error, Gate, Result, StoredSettings};

/// What is kept between syncs, and is harmless to lose.
#[derive(Default)]
pub(crate) struct Connections {
    /// A client remembers its own account and an App's short-lived tokens.
    clients: Mutex<HashMap<String, Client>>,
    /// Runs that a merge queue has taken. One that it then drops would only fail there again.
    queued: Mutex<HashSet<RunId>>,
}

type Client = (ForgeSettings, Arc<dyn Forge>);

/// A repository that the stored settings put on a forge.
struct Watched {
    stored: StoredSettings,
    repo: Repo,
    host: ForgeSettings,
    forge: Arc<dyn Forge>,
}

/// When a task that has done what it can should run again.
pub(crate) type Again = Option<Duration>;

impl Gate {
    async fn connect(&self, settings: &ForgeSettings) -> Result<Arc<dyn Forge>> {
        let mut known = self.connections.clients.lock().await;
        if let Some((_, forge)) = known.get(&settings.name).filter(|(then, _)| then == settings) {
            return Ok(forge.clone());
        }
        let forge = connect(settings, &self.secrets, &self.client.http)?;
        known.insert(settings.name.clone(), (settings.clone(), forge.clone()));
        Ok(forge)
    }

    async fn watched(&self, repo: &str) -> Result<Option<Watched>> {
        let stored = self.stored_settings().await?;
        let Some((repo, host)) = stored.settings.hosted(repo).map(|(repo, host)| (repo.clone(), host.clone())) else {
            return Ok(None);
        };
        Ok(Some(Watched { forge: self.connect(&host).await?, stored, repo, host }))
    }
}

fn connect(settings: &ForgeSettings, secrets: &panel::Secrets, http: &panel::Http) -> Result<Arc<dyn Forge>> {
    let secret = |variable| secrets.get(variable, format!("the forge {}", settings.name));
    let credential = match (settings.app_id, &settings.app_key_env, &settings.token_env) {
        (Some(id), Some(key), _) => Credential::App { id, key: secret(key)? },
        (_, _, Some(token)) => Credential::Token(secret(token)?),
        _ => return Err(Error::invalid("token_env", "is required")),
    };
    let http = http.client_for(settings.api_url.as_ref().unwrap_or(&settings.url)).map_err(Error::Internal)?;
    Ok(forge::hosts::connect(settings, credential, http)?)
}

/// One repository's tasks run one at a time, because its pull requests can share a commit and so a status.
async fn request(tx: &mut Tx, repo: &str, task: Task) -> Result<()> {
    Ok(tx.request(task, format!("forge/{}", repo.to_ascii_lowercase())).await?)
}

async fn request_sync(tx: &mut Tx, pull: PullKey) -> Result<()> {
    request(tx, &pull.repo.clone(), Task::Sync(pull)).await
}

/// Has the news about this run published, if it is a pull request's on a watched repository.
pub(crate) async fn republish(tx: &mut Tx, run: &RunRow) -> Result<()> {
    let Some(pull) = &run.pull else { return Ok(()) };
    match crate::settings::current(tx).await?.settings.hosted(&run.subject.repo) {
        Some((repo, _)) => request_sync(tx, PullKey { repo: repo.name.clone(), number: pull.number }).await,
        None => Ok(()),
    }
}

/// Starts polling each repository, and has every open pull request looked at under these settings.
pub(crate) async fn start_watching(tx: &mut Tx, settings: &Settings) -> Result<()> {
    tx.forget_stamps().await?;
    for repo in settings.repos.iter().filter(|repo| repo.forge.is_some()) {
        request(tx, &repo.name, Task::Poll(repo.name.clone())).await?;
    }
    Ok(())
}
