//! The built binary when it is killed, shares its folder, is backed up, and meets a ledger of
//! another version.
#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../forges/changes.rs"]
mod changes;
mod file;
mod fixtures;
#[cfg(target_os = "linux")]
mod full_disk;
mod kills;
#[allow(dead_code)]
#[path = "../it/machine.rs"]
mod machine;
mod newer;
mod sharing;
#[allow(dead_code)]
#[path = "../forges/team.rs"]
mod team;
