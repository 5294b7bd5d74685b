//! Where changes come from, and the forms in which verdicts are published.

pub mod git;
pub mod hosts;
mod interface;
pub mod publish;

pub use interface::*;
