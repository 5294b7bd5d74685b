//! The forges that pull requests come from, and the forms in which verdicts are published.

pub mod hosts;
mod interface;
pub mod publish;

pub use interface::*;
