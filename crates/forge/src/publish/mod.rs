//! The published forms of a report. They give struck and dismissed findings as a count only.

pub mod escape;
mod markdown;
mod pull;
mod sarif;
mod threads;

pub use markdown::{Appealing, Footer, markdown};
pub use pull::{Outdated, Publisher, status};
pub use sarif::sarif;
