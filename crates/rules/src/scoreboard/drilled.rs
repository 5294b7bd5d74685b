//! How seats took a drill.

use serde::{Deserialize, Serialize};

use super::{
    Count, Rate,
    drill::{CanaryKind, DefectKind},
};
use crate::{
    FindingId, Fraction,
    count::stance_on,
    reading::{Reply, Stance, StanceWord},
    settings::Model,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DrillKind {
    /// A false finding, to be refuted.
    Canary(CanaryKind),
    /// A real defect, to be confirmed, so that refuting everything does not score well.
    Planted(DefectKind),
}

crate::vocabulary! {
    pub enum Reaction {
        Right,
        Wrong,
        /// No reply, no single stance, or the right word without the evidence to count. It is not
        /// scored.
        Unscored,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrillResult {
    pub model: Model,
    pub reaction: Reaction,
    pub stance: Option<Stance>,
}

impl DrillKind {
    pub fn judge(
        self,
        model: &Model,
        reply: &Reply,
        finding: FindingId,
        floor: Fraction,
    ) -> DrillResult {
        let stance = stance_on(finding, Some(reply)).ok();
        let right_word = if matches!(self, Self::Canary(_)) {
            StanceWord::Refute
        } else {
            StanceWord::Confirm
        };
        let reaction = match stance {
            Some(stance) if stance.word != right_word => Reaction::Wrong,
            Some(s)
                if s.evidence.is_grounded
                    && (s.word == StanceWord::Confirm || s.confidence >= floor) =>
            {
                Reaction::Right
            }
            _ => Reaction::Unscored,
        };
        DrillResult {
            model: model.clone(),
            reaction,
            stance: stance.cloned(),
        }
    }

    pub fn count(self, reaction: Reaction) -> Option<Count> {
        match (self, reaction) {
            (_, Reaction::Unscored) => None,
            (Self::Canary(_), Reaction::Right) => Some(Count::CanariesKilled),
            (Self::Canary(_), Reaction::Wrong) => Some(Count::CanariesNodded),
            (Self::Planted(_), Reaction::Right) => Some(Count::PlantsConfirmed),
            (Self::Planted(_), Reaction::Wrong) => Some(Count::PlantsDenied),
        }
    }

    pub fn describe(self, reaction: Reaction) -> &'static str {
        match self.count(reaction) {
            Some(Count::CanariesKilled) => "killed the canary",
            Some(Count::CanariesNodded) => "nodded along",
            Some(Count::PlantsConfirmed) => "confirmed the planted defect",
            Some(_) => "refuted a real defect",
            None => "took no stance that counts",
        }
    }
}

/// Whether the two intervals have parted. The page asks every day and of every model, so less would
/// often cry wolf.
pub fn has_kill_rate_fallen(earlier: Rate, recent: Rate) -> bool {
    recent.of >= 3 && recent.high < earlier.low
}
