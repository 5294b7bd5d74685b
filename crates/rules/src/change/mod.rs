//! What is under review: the diff, what comes with it, and what is measured of it.

mod base;
mod condenser;
pub mod diff;
mod images;
mod lock_file;
mod measured;
mod origin;
mod part;
mod related;
mod submission;

pub use self::{
    base::BaseFacts, condenser::Condenser, lock_file::is_lock_file, measured::*, origin::*,
    part::*, related::*, submission::*,
};
