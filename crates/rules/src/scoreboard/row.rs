//! The scoreboard as the API and the command line give it. Fields are only ever added.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Count, Label, ModelRecord, Rate};

/// A rate with no data is null.
#[derive(Debug, Serialize, ToSchema)]
pub struct ModelReport {
    pub model: String,
    pub label: Label,
    pub summary: String,
    pub dissents: Dissents,
    pub canaries: Canaries,
    pub ballots: u64,
    pub dissent_rate: Option<Rate>,
    pub non_votes: BTreeMap<String, u64>,
    pub holds_caused: u64,
    pub found_alone: u64,
    pub defects_passed: u64,
    pub mean_seconds: Option<f64>,
    pub usd_per_surviving_dissent: Option<f64>,
    pub lookups: u64,
    pub lookups_per_review: Option<f64>,
    /// Quotes that it gave as evidence, and that were not in what it was shown.
    pub invented_evidence: u64,
    /// The share of its patches that the panel backed.
    pub patches_backed: Option<Rate>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Dissents {
    pub raised: u64,
    pub survived: u64,
    pub fell: u64,
    pub open: u64,
    pub survival: Option<Rate>,
    /// The three trials apart, because agreement is not truth.
    pub facts: Option<Rate>,
    pub peers: Option<Rate>,
    pub people: Option<Rate>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Canaries {
    pub killed: u64,
    pub nodded: u64,
    pub kill_rate: Option<Rate>,
    /// How often it confirmed a real defect that was planted.
    pub planted_confirmed: Option<Rate>,
}

impl From<&ModelRecord> for ModelReport {
    fn from(record: &ModelRecord) -> Self {
        Self {
            model: record.model.to_string(),
            label: record.label(),
            summary: record.sentence(),
            dissents: Dissents {
                raised: record.count(Count::Raised),
                survived: record.count(Count::Survived),
                fell: record.count(Count::Fell),
                open: record.count(Count::Open),
                survival: record.survival(),
                facts: record.rate(Count::Grounded, Count::Ungrounded),
                peers: record.rate(Count::Carried, Count::Cleared),
                people: record.rate(Count::Upheld, Count::Overturned),
            },
            canaries: Canaries {
                killed: record.count(Count::CanariesKilled),
                nodded: record.count(Count::CanariesNodded),
                kill_rate: record.kills(),
                planted_confirmed: record.plants(),
            },
            ballots: record.count(Count::Ballots),
            dissent_rate: record.dissent_rate(),
            non_votes: record
                .non_votes()
                .into_iter()
                .map(|(cause, count)| (cause.to_string(), count))
                .collect(),
            holds_caused: record.count(Count::HoldsCaused),
            found_alone: record.count(Count::FoundAlone),
            defects_passed: record.count(Count::DefectsPassed),
            mean_seconds: record.mean_seconds(),
            usd_per_surviving_dissent: record.usd_per_survivor(),
            lookups: record.count(Count::Lookups),
            lookups_per_review: record.lookups_per_review(),
            invented_evidence: record.count(Count::EvidenceInvented),
            patches_backed: record.rate(Count::PatchesBacked, Count::PatchesRejected),
        }
    }
}
