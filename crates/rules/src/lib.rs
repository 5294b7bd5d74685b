//! Empanel's vocabulary, and everything that decides.
//!
//! Invariant: nothing here reads a clock, a file, the network or a database. Equal inputs give
//! equal verdicts.
//!
//! The modules follow the rule. A [`change`] is measured. Each reply is checked once, on arrival,
//! by [`reading`]. The [`count`] turns the answers and the [`notebook`] into a [`verdict`], which a
//! [`report`] publishes and the [`scoreboard`] scores. An answer's facts stand apart from its free
//! text, so it counts the same without its words.

pub mod backtest;
mod basics;
pub mod change;

pub mod count;
pub mod limits;
pub mod notebook;
pub mod overview;
pub mod people;
pub mod pull;
pub mod reading;
pub mod report;
pub mod scoreboard;
pub mod settings;
pub mod tokens;
pub mod verdict;

pub use basics::*;
