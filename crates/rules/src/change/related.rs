//! Code beyond the diff that bears on a change.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Text;

/// Consecutive lines of one file, as it is after the change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Passage<T = Text> {
    pub path: String,
    /// The number of the first line.
    pub first: u32,
    pub text: T,
}

/// A passage that the pack shows as far as it has room. Of two with one bearing, the earlier has
/// the better claim.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Related<T = Text> {
    /// The changed file that it bears on.
    pub about: String,
    pub bearing: Bearing,
    /// The lines that are worth showing even without the rest.
    pub core: Range<u32>,
    pub passage: Passage<T>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bearing {
    /// The definition around a hunk.
    Encloses,
    Imports,
    /// One `of` so many uses of a name whose definition the change alters, removes or renames.
    Uses {
        name: String,
        of: usize,
    },
    /// The definition of a name that an added line uses.
    Defines,
    /// What a seat asked for when the change was first reviewed.
    LookedUp,
    /// It has no passage, and says how many files a partial clone lacks.
    Absent {
        files: usize,
    },
}

impl Passage {
    /// With their numbers. None, once the text has been purged.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        let lines = self
            .text
            .get()
            .into_iter()
            .flat_map(|text| text.split('\n'));
        (self.first..u32::MAX).zip(lines)
    }
}

impl Related {
    /// One that shows no code, and is there only for what its bearing says.
    pub fn without_code(about: &str, bearing: Bearing) -> Self {
        // No line has so high a number.
        let passage = Passage {
            path: about.to_owned(),
            first: u32::MAX,
            text: "".into(),
        };
        Self {
            about: about.to_owned(),
            bearing,
            core: 0..0,
            passage,
        }
    }
}

impl<T> Related<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Related<U> {
        let Passage { path, first, text } = self.passage;
        Related {
            about: self.about,
            bearing: self.bearing,
            core: self.core,
            passage: Passage {
                path,
                first,
                text: convert(text),
            },
        }
    }
}
