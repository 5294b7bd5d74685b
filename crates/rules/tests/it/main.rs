//! The rule, from a diff's bytes to a verdict. Every seat here is scripted.
#![allow(clippy::unwrap_used)]

mod claims;
mod decoration;
mod diffs;
mod failures;
mod fixes;
mod form;
mod grounding;
mod laws;
mod links;
mod lock_files;
mod merge_waits;
mod notebook;
mod notices;
mod patches;
mod paths;
mod pushes;
mod replies;
mod rulings;
mod scoreboard;
mod scripted;
mod settings;
mod stand_ins;
mod truth;
mod unread;
mod verdicts;
