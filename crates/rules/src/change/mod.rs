//! What is under review: the diff, what comes with it, and what is measured of it.

pub mod diff;
mod measured;
mod origin;
mod related;
mod submission;

pub use self::{measured::*, origin::*, related::*, submission::*};
