//! The ledger: one SQLite file, and all of the SQL.
//!
//! Invariant: derived tables change only in [`Tx::append`], in the transaction of the entry that
//! causes the change. A process has one writer, and nobody holds a [`Tx`] across a network call.
//! It may have only one reader, so nobody asks for a [`View`] while holding another.
//!
//! Each fixed statement is checked against the schema when it is compiled, from the data in
//! `.sqlx`.

mod accounts;
mod alarms;
mod answers;
mod backtests;
mod columns;

mod commands;
mod derive;
mod entry;
mod error;
pub mod event;
mod history;
mod inbox;
mod jobs;
mod labels;
mod notebook;
mod open;
mod phase;
mod policies;
mod polls;
mod problems;
mod pulls;
mod read_code;
mod record;
mod retention;
mod runs;
mod scores;
mod search;
mod sessions;
mod settings;
mod spending;
mod tallies;
mod task;
mod texts;
mod turns;
mod upgrade;
mod verify;
mod view;
mod visible_repos;

pub use accounts::{Password, Token};
pub use alarms::FailingSeat;
pub use answers::CallRecord;
pub use commands::CommandState;
pub use entry::Entry;
pub use error::{Error, Result};
pub use event::Event;
pub use history::{Counter, RunFilter};
pub use inbox::InboxFilter;
pub use jobs::{Job, JobId, NewJob};
pub use labels::Labels;
pub use open::{Clock, Ledger};
pub use phase::Phase;
pub use problems::StandingProblem;
pub use record::Prepared;
pub use retention::Purge;
pub use runs::RunRow;
pub use scores::{LastDrill, ScoreFilter};
pub use sessions::SessionStore;
pub use spending::SpentToday;
pub use tallies::Period;
pub use task::{Notice, PullQuestion, Task};
pub use texts::Texts;
pub use verify::Verification;
pub use view::{Reader, Tx, View};
