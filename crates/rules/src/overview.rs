//! Is the gate worth it? What it caught, what it stopped wrongly, how long it kept people waiting,
//! and what it cost.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::{scoreboard::Rate, settings::Model, verdict::HoldReason};

/// The repository of imported cases, which are nobody's changes.
pub const CASES_REPO: &str = "(cases)";

/// Waits are kept as counts in bands, with this many to each doubling.
const BANDS_PER_DOUBLING: f64 = 4.0;

/// Something that is summed over runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Figure {
    Changes,
    Caught,
    FalseBlocks,
    /// Changes that were held, for this reason or for any.
    Held(Option<HoldReason>),
    Waited(Wait),
    Cost,
    CostOfModel(Model),
    /// A kind of call, or `drill`.
    CostOfKind(String),
    /// Calls whose price is unknown.
    Unpriced,
}

crate::vocabulary! {
    pub enum Wait {
        /// From a push.
        Verdict,
        /// From a hold.
        Decision,
    }
}

/// `amount` is tokens for a cost, and milliseconds for a wait.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    pub amount: u64,
    pub nano_usd: u64,
}

impl Tally {
    pub fn of(count: usize) -> Self {
        Self {
            count: count as u64,
            ..Self::default()
        }
    }

    pub fn usd(self) -> f64 {
        self.nano_usd as f64 / 1e9
    }
}

impl Figure {
    pub fn key(&self) -> String {
        match self {
            Self::Changes => "changes".to_owned(),
            Self::Caught => "caught".to_owned(),
            Self::FalseBlocks => "false_blocks".to_owned(),
            Self::Held(None) => "held".to_owned(),
            Self::Held(Some(reason)) => format!("held:{reason}"),
            Self::Waited(wait) => format!("waited:{wait}"),
            Self::Cost => "cost".to_owned(),
            Self::CostOfModel(model) => format!("model:{model}"),
            Self::CostOfKind(kind) => format!("kind:{kind}"),
            Self::Unpriced => "unpriced".to_owned(),
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        match key.split_once(':') {
            Some(("held", reason)) => Some(Self::Held(Some(reason.parse().ok()?))),
            Some(("waited", wait)) => Some(Self::Waited(wait.parse().ok()?)),
            Some(("model", model)) => Some(Self::CostOfModel(model.into())),
            Some(("kind", kind)) => Some(Self::CostOfKind(kind.to_owned())),
            _ => [
                Self::Changes,
                Self::Caught,
                Self::FalseBlocks,
                Self::Held(None),
                Self::Cost,
                Self::Unpriced,
            ]
            .into_iter()
            .find(|figure| figure.key() == key),
        }
    }

    /// The key of the sum that `tally` goes into.
    pub fn sum_key(&self, tally: Tally) -> String {
        match self {
            Self::Waited(_) => format!(
                "{}:{:03.0}",
                self.key(),
                ((tally.amount.max(1) as f64).log2() * BANDS_PER_DOUBLING).floor()
            ),
            _ => self.key(),
        }
    }
}

/// By [`Figure::sum_key`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sums(pub BTreeMap<String, Tally>);

impl Sums {
    pub fn get(&self, figure: &Figure) -> Tally {
        self.0.get(&figure.key()).copied().unwrap_or_default()
    }

    /// Those whose key starts so, each with the rest of its key.
    fn under<'a>(&'a self, start: &'a str) -> impl Iterator<Item = (&'a str, Tally)> {
        self.0
            .iter()
            .filter_map(move |(key, tally)| Some((key.strip_prefix(start)?, *tally)))
    }

    fn share(&self, figure: &Figure) -> Share {
        let (count, changes) = (self.get(figure).count, self.get(&Figure::Changes).count);
        // A change from before the period can be held within it.
        Share {
            count,
            of_changes: Rate::new(count, changes.max(count)),
        }
    }

    fn waiting(&self, wait: Wait) -> Option<Waiting> {
        let start = format!("{}:", Figure::Waited(wait).key());
        let count: u64 = self.under(&start).map(|(_, band)| band.count).sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            let (_, band) = self.under(&start).find(|(_, band)| {
                seen += band.count;
                band.count > 0 && seen * 100 >= count * percent
            })?;
            Some(band.amount as f64 / band.count as f64 / 1e3)
        };
        Some(Waiting {
            count,
            median_seconds: percentile(50)?,
            p90_seconds: percentile(90)?,
        })
    }

    fn spending(&self, start: &str) -> Vec<Spent> {
        let spent = |(name, tally): (&str, Tally)| Spent {
            name: name.to_owned(),
            calls: tally.count,
            tokens: tally.amount,
            known_usd: tally.usd(),
        };
        let mut all: Vec<_> = self.under(start).map(spent).collect();
        all.sort_by(|a, b| {
            b.known_usd
                .total_cmp(&a.known_usd)
                .then(b.tokens.cmp(&a.tokens))
        });
        all
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Overview {
    /// Those that got their first verdict in the period.
    pub changes: u64,
    /// Defects that blocked, and that a person upheld or whose change then passed with them fixed.
    /// None that a person called false.
    pub defects_caught: u64,
    /// Changes with a block that a person overturned.
    pub false_blocks: Share,
    pub held: Share,
    /// The commonest reason first.
    pub holds: Vec<HeldFor>,
    pub push_to_verdict: Option<Waiting>,
    pub hold_to_decision: Option<Waiting>,
    pub cost: Cost,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Share {
    pub count: u64,
    pub of_changes: Option<Rate>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct HeldFor {
    pub reason: HoldReason,
    pub share: Share,
    /// The keys of the settings that govern it.
    pub settings: Vec<String>,
}

/// Each time is within a fifth of the exact one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Waiting {
    pub count: u64,
    pub median_seconds: f64,
    pub p90_seconds: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Cost {
    pub calls: u64,
    pub tokens: u64,
    /// Without the `unpriced_calls`.
    pub known_usd: f64,
    pub unpriced_calls: u64,
    pub known_usd_per_change: Option<f64>,
    pub known_usd_per_defect: Option<f64>,
    pub by_model: Vec<Spent>,
    pub by_kind: Vec<Spent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Spent {
    pub name: String,
    pub calls: u64,
    pub tokens: u64,
    pub known_usd: f64,
}

impl From<&Sums> for Overview {
    fn from(sums: &Sums) -> Self {
        let [changes, defects_caught, unpriced_calls] =
            [Figure::Changes, Figure::Caught, Figure::Unpriced]
                .map(|figure| sums.get(&figure).count);
        let held_for = |(reason, _): (&str, Tally)| {
            let reason = reason.parse().ok()?;
            let settings = governed_by(reason)
                .iter()
                .map(ToString::to_string)
                .collect();
            Some(HeldFor {
                reason,
                share: sums.share(&Figure::Held(Some(reason))),
                settings,
            })
        };
        let mut holds: Vec<_> = sums.under("held:").filter_map(held_for).collect();
        holds.sort_by_key(|hold| std::cmp::Reverse(hold.share.count));
        let cost = sums.get(&Figure::Cost);
        let for_each = |count: u64| (count > 0).then(|| cost.usd() / count as f64);
        Self {
            changes,
            defects_caught,
            false_blocks: sums.share(&Figure::FalseBlocks),
            held: sums.share(&Figure::Held(None)),
            holds,
            push_to_verdict: sums.waiting(Wait::Verdict),
            hold_to_decision: sums.waiting(Wait::Decision),
            cost: Cost {
                calls: cost.count,
                tokens: cost.amount,
                known_usd: cost.usd(),
                unpriced_calls,
                known_usd_per_change: for_each(changes),
                known_usd_per_defect: for_each(defects_caught),
                by_model: sums.spending("model:"),
                by_kind: sums.spending("kind:"),
            },
        }
    }
}

fn governed_by(reason: HoldReason) -> &'static [&'static str] {
    match reason {
        HoldReason::NoQuorum => &["rule.quorum", "rule.vote_confidence"],
        HoldReason::Unresolved | HoldReason::NoConsensus => &["rule.quorum", "seat.role"],
        HoldReason::LowConfidence => &["rule.consensus_confidence"],
        HoldReason::Incomplete => &[
            "rule.skip_paths",
            "rule.skipped_only",
            "rule.private_paths",
            "rule.max_change_tokens",
            "budget",
        ],
        HoldReason::NewSource | HoldReason::NotebookLost | HoldReason::Denied => &[],
        HoldReason::AuditUnavailable => &["rule.audit"],
        HoldReason::HumanPath => &["rule.human_paths"],
    }
}
