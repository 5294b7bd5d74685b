//! Which models are skeptics, and which invent objections. It advises: nothing here can change a
//! seat or a verdict.
//!
//! Each reviewed content has a [`Card`], which yields [`Fact`]s. Every number on the scoreboard is
//! a sum of facts, and so can be opened to show the runs behind it.

mod card;
mod compare;
mod dissent;
pub mod drill;
mod drilled;
mod measure;
mod rate;
mod record;
pub mod replay;
mod row;
mod testimony;
mod trial;
mod truth;

pub use card::Card;
pub use compare::{Comparison, compare, effective_seats, likeness};
pub use dissent::{Dissent, DissentOutcome};
pub use drilled::{DrillKind, DrillResult, Reaction, has_kill_rate_fallen};
pub use measure::{BANDS, Count, Fact, Measure};
pub use rate::Rate;
pub use record::{Label, ModelRecord};
pub use row::ModelReport;
pub use testimony::{Basis, Statement, TrialFinding};
pub use trial::TrialBallot;
pub use truth::{Truth, is_caught, is_real};
