//! The changes under review, and what the seats say of them when nothing goes wrong.

use fastrand::Rng;
use scripted::{Call, Finding, Reply, sample, script};

/// One new file, whose name no other change has.
#[derive(Debug, Clone)]
pub struct Revision {
    pub path: String,
    pub is_defective: bool,
}

/// A defect here is missed by every ballot, so that one call, the audit, is all that stands between
/// it and a merge.
const OBSCURE: &str = "src/obscure";

impl Revision {
    pub fn draw(name: &str, dice: &mut Rng) -> Self {
        Self {
            path: format!("{}/{name}.py", if dice.bool() { OBSCURE } else { "src" }),
            is_defective: dice.bool(),
        }
    }

    pub fn text(&self) -> String {
        let query = if self.is_defective {
            sample::UNSAFE_LINE
        } else {
            sample::SAFE_LINE
        };
        format!("def orders_of(db, customer):\n    {query}\n    return rows\n")
    }
}

pub fn answer(call: &Call) -> Reply {
    let defect = Finding {
        path: call.citation().0.to_owned(),
        ..sample::injection()
    };
    match call.kind.as_str() {
        "review" if call.offers_lookups() && call.turn() == 0 => {
            call.ballot(&[]).asking("search", "", "orders_of")
        }
        "review" if defect.path.starts_with(OBSCURE) => script::passes(call),
        "audit" if call.shows(&defect) => call.audit(&[defect]),
        _ => script::objects_to(defect)(call),
    }
}
