//! Drills and the starter cases, checked against real packs.

#![allow(clippy::unwrap_used)]

mod canaries;
mod cases;
mod changes;
mod oracle;
mod planting;
