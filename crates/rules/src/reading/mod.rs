//! What a seat is asked, and what its reply amounts to once it is checked against the text that the
//! seat was shown.

mod answer;
mod call;
mod claim_words;
pub mod claims;
mod decoration;
mod ellipsis;
mod finding;
mod grounding;
mod haystack;
mod lookup;
mod names;
mod patch;
mod reader;
mod reuse;
mod shown;
mod transcript;
mod usage;
pub mod wire;
mod wrapping;

pub use self::{
    answer::*,
    call::*,
    claim_words::ClaimWords,
    finding::*,
    grounding::Citation,
    lookup::{Looked, Lookup, Tool},
    names::ChangedNames,
    patch::{Patch, PlacedPatch},
    reader::{read, read_with},
    reuse::Circumstances,
    shown::{Excerpt, ExcerptRole, Row, Shown},
    transcript::Transcript,
    usage::*,
};
