//! Joins the rules, the panel, the forges and the ledger, as a few services that each hold only
//! their own parts.
//!
//! Invariant: each use case takes the acting [`Actor`] and asks [`Access`] about it, so no page or
//! route has to.

mod access;
mod alarms;
mod announce;
mod calls;

mod decisions;
mod doctor;
mod error;
mod executor;
mod overview;
mod people;
mod pulls;
mod queue;
mod review;
mod runs;
mod settings;
mod side_effects;
mod sources;
mod stored;
mod study;
mod system;
mod upkeep;

use std::{path::Path, sync::Arc};

pub use access::{Access, Actor, Bearer, Eligibility, SignedIn};
pub use alarms::{Alarm, BudgetUse, Concern, ForgeProblem};
pub use decisions::{DecisionRequest, Decisions, FindingRuling, Inbox, InboxRow, LabelRequest};
pub use doctor::{Check, Doctor, Health};
pub use error::{Error, Result};
pub use executor::Executor;
use ledger::Ledger;
pub use ledger::{self, Entry, Event, RunFilter, RunRow};
pub use overview::{Figures, Overviews};
pub use panel::{Http, Offered, Prompts, Secrets};
#[cfg(feature = "oidc")]
pub use people::OidcTrip;
pub use people::{Departure, NewAccount, People, TokenLife};
pub use pulls::{Incoming, PullJob, PullLocation, Pulls};
pub use review::{Progress, Reviews, Submission};
pub use runs::{Activity, Facets, RevisionSummary, RunDetail, RunList, Runs, Timeline};
pub use settings::{Edit, SettingsStore};
pub use stored::StoredSettings;
pub use study::*;
use system::Outbound;
pub use upkeep::Upkeep;

/// The services over one ledger. Clones share everything.
#[derive(Clone)]
pub struct Gate {
    pub access: Arc<Access>,
    pub decisions: Arc<Decisions>,
    pub doctor: Arc<Doctor>,
    pub executor: Arc<Executor>,
    pub overview: Arc<Overviews>,
    pub people: Arc<People>,
    pub pulls: Arc<Pulls>,
    pub reviews: Arc<Reviews>,
    pub runs: Arc<Runs>,
    pub settings: Arc<SettingsStore>,
    pub study: Arc<Study>,
    pub upkeep: Arc<Upkeep>,
    ledger: Ledger,
}

impl Gate {
    pub async fn open(folder: &Path, secrets: Secrets) -> Result<Self> {
        Self::over(Ledger::open(folder).await?, secrets)
    }

    /// For a process that serves nobody else, and so needs only one reader.
    pub async fn open_for_a_command(folder: &Path, secrets: Secrets) -> Result<Self> {
        Self::over(Ledger::open_with_readers(folder, 1).await?, secrets)
    }

    pub fn over(ledger: Ledger, secrets: Secrets) -> Result<Self> {
        let outbound = Outbound {
            secrets,
            http: Http::default(),
        };
        let access = Arc::new(Access::new(ledger.clone())?);
        let queue = Arc::new(queue::Queue::new(ledger.clone())?);
        let calls = Arc::new(calls::Calls::new(queue.clone(), outbound.clone()));
        let sources = Arc::new(sources::Sources::new(ledger.folder(), outbound.clone()));
        let reviews = Arc::new(Reviews::new(queue.clone(), calls.clone(), sources.clone()));
        let decisions = Arc::new(Decisions::new(
            access.clone(),
            queue.clone(),
            reviews.clone(),
        ));
        let pulls = Arc::new(Pulls::new(
            access.clone(),
            queue.clone(),
            reviews.clone(),
            outbound.clone(),
        ));
        let study = Arc::new(Study {
            ledger: ledger.clone(),
            access: access.clone(),
            queue: queue.clone(),
            calls: calls.clone(),
            sources: sources.clone(),
            reviews: reviews.clone(),
            decisions: decisions.clone(),
        });
        let signatures = pulls.signatures.clone();
        let upkeep = Arc::new(Upkeep::new(ledger.clone(), access.clone(), queue.clone()));
        Ok(Self {
            doctor: Arc::new(Doctor::new(
                access.clone(),
                calls.clone(),
                outbound.clone(),
                signatures,
            )),
            people: Arc::new(People::new(
                ledger.clone(),
                access.clone(),
                outbound.clone(),
            )),
            overview: Arc::new(Overviews::new(access.clone())),
            runs: Arc::new(Runs::new(access.clone())),
            settings: Arc::new(SettingsStore::new(access.clone(), queue.clone())),
            executor: Arc::new(Executor {
                queue,
                calls,
                sources,
                reviews: reviews.clone(),
                pulls: pulls.clone(),
                study: study.clone(),
                upkeep: upkeep.clone(),
                outbound,
            }),
            access,
            decisions,
            pulls,
            reviews,
            study,
            upkeep,
            ledger,
        })
    }

    pub async fn close(&self) {
        self.ledger.close().await;
    }
}
