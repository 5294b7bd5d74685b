//! The forges that pull requests come from, and the forms in which verdicts are published.

pub mod command;
mod conversation;
pub mod hosts;
mod interface;
mod markers;
pub mod publish;

pub use conversation::*;
pub use interface::*;
