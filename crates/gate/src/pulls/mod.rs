//! Pull requests.
//!
//! Webhooks, polls, verdicts and decisions all do one thing: ask for a sync. A sync reads the pull
//! request afresh, plans what would bring the ledger and the forge into line with it, and carries
//! the plan out. So a lost, repeated or late event can do no harm.

mod commands;
mod comment;
mod endings;
mod gather;
mod hearing;
mod inbound;
mod job;
mod job_comment;
mod job_memory;
mod merge;
mod merge_wait;
mod obey;
mod open;
mod plan;
mod poll;
mod problems;

mod seal;
mod signatures;
mod status;
mod sync;
mod witness;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use forge::{Forge, Pull};
pub use inbound::Incoming;
pub use job::{PullJob, PullLocation};
use ledger::Ledger;
use rules::{
    RunId,
    pull::{Problem, PullKey},
    settings::{ForgeSettings, Repo},
};
pub(crate) use signatures::{Signatures, Signed};
use tokio::sync::Mutex;

use crate::{
    Access, Result, Reviews, StoredSettings,
    queue::{Again, Queue},
    stored,
    system::Outbound,
};

pub struct Pulls {
    ledger: Ledger,
    access: Arc<Access>,
    queue: Arc<Queue>,
    reviews: Arc<Reviews>,
    outbound: Outbound,
    /// A client remembers its own account and an App's short-lived tokens.
    clients: Mutex<HashMap<String, Client>>,
    /// Runs that a merge queue has taken. One that it then drops would only fail there again.
    merging: Mutex<HashSet<RunId>>,
    /// For each green pull request, the tip of its target when its diff was last checked.
    checked_tips: Mutex<HashMap<PullKey, rules::CommitId>>,
    room_for_deliveries: inbound::DeliveryRoom,
    pub(crate) signatures: Arc<Signatures>,
}

type Client = (ForgeSettings, Arc<dyn Forge>);

/// A repository that the stored settings put on a forge.
struct Watched {
    stored: StoredSettings,
    repo: Repo,
    host: ForgeSettings,
    forge: Arc<dyn Forge>,
}

/// One pull request, as it was just read.
struct PullSync<'a> {
    pulls: &'a Pulls,
    watched: &'a Watched,
    key: &'a PullKey,
    pull: &'a Pull,
}

/// How a poll or a sync ended, short of an error.
#[derive(Default)]
struct Done {
    again: Again,
    /// What it had to leave undone.
    problem: Option<Problem>,
}

impl From<Again> for Done {
    fn from(again: Again) -> Self {
        Self {
            again,
            problem: None,
        }
    }
}

impl Pulls {
    pub(crate) fn new(
        access: Arc<Access>,
        queue: Arc<Queue>,
        reviews: Arc<Reviews>,
        outbound: Outbound,
    ) -> Self {
        let ledger = queue.ledger.clone();
        Self {
            ledger,
            access,
            queue,
            reviews,
            outbound,
            clients: Mutex::default(),
            merging: Mutex::default(),
            checked_tips: Mutex::default(),
            room_for_deliveries: Default::default(),
            signatures: Arc::default(),
        }
    }

    async fn watched(&self, repo: &str) -> Result<Option<Watched>> {
        let stored = stored::latest_settings(&mut *self.ledger.read().await?).await?;
        let (Some((entry, host)), Some(name)) = (
            stored.settings.hosted(repo),
            stored.settings.watched_as(repo),
        ) else {
            return Ok(None);
        };
        let mut clients = self.clients.lock().await;
        let forge = match clients.get(&host.name) {
            Some((then, forge)) if then == host => forge.clone(),
            _ => self.outbound.forge(host)?,
        };
        clients.insert(host.name.clone(), (host.clone(), forge.clone()));
        Ok(Some(Watched {
            repo: Repo {
                name: name.to_owned(),
                ..entry.clone()
            },
            host: host.clone(),
            forge,
            stored,
        }))
    }
}
