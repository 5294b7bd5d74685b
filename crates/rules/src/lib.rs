//! Empanel's vocabulary, and everything that decides.
//!
//! Invariant: nothing here reads a clock, a file, the network or a database. Equal inputs give equal verdicts.
//!
//! A model's reply is checked once, on arrival, against the text that the model saw ([`reading`]). What comes out is an
//! [`Answer`], whose facts stand apart from its free text, so [`advance`] counts the same with or without the words.

mod answer;
mod call;
mod case;
mod compat;
mod count;
pub mod diff;
mod digest;
pub mod drill;
mod finding;
mod fraction;
mod gist;
pub mod limits;
pub mod notebook;
mod outcome;
pub mod people;
pub mod pull;
pub mod reading;
pub mod replay;
pub mod report;
mod ruling;
pub mod scoreboard;
pub mod settings;
mod submission;
mod text;
mod toml_file;
mod transcript;
mod usage;

pub use answer::*;
pub use call::*;
pub use case::*;
pub use count::{Step, advance, recount};
pub use digest::*;
pub use finding::*;
pub use fraction::*;
pub use gist::Gist;
pub use outcome::*;
pub use ruling::*;
pub use settings::{Model, Policy, Settings};
pub use submission::*;
pub use text::*;
pub use transcript::Transcript;
pub use usage::*;

/// Declares an enum whose variants are spelled one way everywhere: in reports, settings, URLs and the ledger.
#[macro_export]
macro_rules! vocabulary {
    ($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        $(#[$meta])*
        pub enum $name { $($body)* }
    };
}
