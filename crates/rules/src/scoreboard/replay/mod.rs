//! Scores verdicts against what people know.

mod case_file;
mod errors;
mod suggest;

pub use case_file::{CaseFile, Expected, KnownDefect};
pub use errors::Errors;
pub use suggest::{LEAST_OF_EACH, LabelledRun, Suggestion, Values, suggest};
