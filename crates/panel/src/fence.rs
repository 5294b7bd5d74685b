//! Sets off what an author or a model wrote from what we ask.

use std::fmt;

use rules::Digest;

/// Text between two lines that it cannot contain, because they carry its own hash.
#[derive(Debug, Clone)]
pub(crate) struct Fenced(pub String);

impl fmt::Display for Fenced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tag = Digest::of(&self.0).tag();
        write!(f, "BEGIN {tag}\n{}\nEND {tag}", self.0)
    }
}
