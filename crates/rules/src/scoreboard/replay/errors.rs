//! False blocks, missed defects and holds.

use serde::Serialize;

use crate::{
    VerdictKind,
    scoreboard::{Rate, Truth},
};

/// How a set of verdicts did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Errors {
    pub clean: u64,
    pub defective: u64,
    pub false_blocks: u64,
    pub missed_defects: u64,
    pub holds: u64,
    /// Those with no verdict, since it would need more calls. They are in none of the other counts.
    pub unknown: u64,
}

impl Errors {
    pub fn of(results: impl IntoIterator<Item = (Truth, Option<VerdictKind>)>) -> Self {
        let mut errors = Self::default();
        for (truth, verdict) in results {
            match (truth, verdict) {
                (_, None) => errors.unknown += 1,
                (Truth::Clean, _) => errors.clean += 1,
                (Truth::Defective, _) => errors.defective += 1,
            }
            match (truth, verdict) {
                (Truth::Clean, Some(VerdictKind::Block)) => errors.false_blocks += 1,
                (Truth::Defective, Some(VerdictKind::Merge)) => errors.missed_defects += 1,
                (_, Some(VerdictKind::Hold)) => errors.holds += 1,
                _ => {}
            }
        }
        errors
    }

    pub fn rates(&self) -> [(&'static str, Option<Rate>); 3] {
        [
            ("False blocks", Rate::new(self.false_blocks, self.clean)),
            (
                "Missed defects",
                Rate::new(self.missed_defects, self.defective),
            ),
            ("Holds", Rate::new(self.holds, self.clean + self.defective)),
        ]
    }

    /// More holds cost attention, but let nothing wrong happen, so they are no regression.
    pub fn is_worse_than(&self, before: &Self) -> bool {
        self.false_blocks > before.false_blocks || self.missed_defects > before.missed_defects
    }
}
