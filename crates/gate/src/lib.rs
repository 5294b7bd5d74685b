//! Joins the rules, the panel and the ledger: the review driver, the executor and every use case.
//!
//! Invariant: each use case takes the acting [`Actor`] and checks its permission here, so no page or route has to.

mod actor;
mod appeals;
mod doctor;
mod error;
mod executor;
mod people;
mod preview;
mod pulls;
mod recount;
mod review;
mod runs;
mod settings;
mod study;
mod upkeep;

use std::{path::Path, sync::Arc};

pub use actor::Actor;
pub use appeals::{DecisionRequest, Eligibility, FindingRuling, Inbox, Waiting};
pub use doctor::{Check, Health};
pub use error::{Error, Result};
pub use ledger::{self, Entry, Event, RunFilter, RunRow};
pub use panel::{Http, Offered, Prompts, Secrets};
pub use people::{Departure, NewAccount, SignedIn};
pub use preview::{Flip, Preview};
pub use pulls::{PullJob, Whereabouts};
pub use review::{Progress, Submission};
pub use runs::{Activity, Facets, Revision, RunDetail, RunPage};
pub use settings::StoredSettings;
pub use study::{
    Behind, CASES_REPO, Estimate, Evidence, LabelRequest, NamedCase, Replay, Replayed, Scoreboard, Specimen,
};

/// A handle on one ledger. Clones share everything.
#[derive(Clone)]
pub struct Gate {
    ledger: ledger::Ledger,
    client: panel::Client,
    secrets: Secrets,
    prompts: Arc<Prompts>,
    leases: Arc<executor::Leases>,
    slots: Arc<review::Slots>,
    purse: Arc<review::Purse>,
    door: Arc<people::Door>,
    connections: Arc<pulls::Connections>,
    /// Reviews queue here for the ledger's writer, so that a request never waits behind more than one of them.
    backlog: Arc<tokio::sync::Mutex<()>>,
}

impl Gate {
    pub async fn open(folder: &Path, secrets: Secrets) -> Result<Self> {
        Self::over(ledger::Ledger::open(folder).await?, secrets)
    }

    pub fn over(ledger: ledger::Ledger, secrets: Secrets) -> Result<Self> {
        Ok(Self {
            ledger,
            client: panel::Client::default(),
            secrets,
            leases: Arc::new(executor::Leases::new(random_hex()?)),
            slots: Arc::default(),
            purse: Arc::default(),
            prompts: Arc::default(),
            connections: Arc::default(),
            backlog: Arc::default(),
            door: Arc::new(people::Door::new(random_hex()?)),
        })
    }

    pub async fn close(&self) {
        self.ledger.close().await;
    }
}

/// 192 bits from the operating system.
fn random_hex() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(hex::encode(bytes))
}
