//! Drills and the starter cases, checked against real packs.

mod canaries;
mod cases;
mod changes;
mod oracle;
mod planting;
