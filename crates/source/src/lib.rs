//! One commit's tree, read through git's objects: the code that bears on a change, and the answers
//! to a seat's lookups. Nothing is checked out, built or run, and no index is stored.
//!
//! Invariant: git is given a commit's id and the ids of the files that it listed, and never a word
//! from a model or an author. So nothing outside the tree, and nothing hidden in it, can be named.
//! Every passage that leaves here is scrubbed.

mod before;
pub mod checkout;
mod evidence;
mod file;
mod git;
mod language;
mod lookups;
mod mirrors;
mod nearness;
mod outline;
mod partial;
mod patches;
mod search;
mod sieve;
mod survey;
mod tree;
mod words;

pub use git::SourceError;
pub use mirrors::{Mirror, Mirrors, Remote};
pub use survey::survey;
pub use tree::Tree;
