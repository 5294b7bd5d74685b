//! The published forms of a report. They give struck and dismissed findings as a count only.

pub mod escape;
mod markdown;
mod sarif;

pub use markdown::markdown;
pub use sarif::sarif;
