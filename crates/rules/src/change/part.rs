//! The parts that a change is reviewed in.

use serde::{Deserialize, Serialize};

use crate::PartId;

/// As much of the change as fits in the smallest context.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub id: PartId,
    pub spans: Vec<Span>,
    /// Context that there was no room for. The diff itself is never left out.
    pub shortened: Vec<String>,
    /// How many files of the repository a partial clone lacked.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub absent_files: usize,
}

/// A run of lines, by their numbers in the new file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub path: String,
    pub first: u32,
    pub last: u32,
}

impl Part {
    /// The index of the one of `parts` that shows this line, or comes closest.
    pub fn showing(parts: &[Self], path: &str, line: u32) -> Option<usize> {
        let spans = parts
            .iter()
            .enumerate()
            .flat_map(|(index, part)| part.spans.iter().map(move |span| (index, span)));
        spans
            .filter_map(|(index, span)| Some((span.distance(path, line)?, index)))
            .min()
            .map(|(_, index)| index)
    }
}

impl Span {
    /// The fewest spans that hold just these lines, which come in order.
    pub(crate) fn covering<'a>(lines: impl IntoIterator<Item = (&'a str, u32)>) -> Vec<Self> {
        let mut spans: Vec<Self> = Vec::new();
        for (path, at) in lines {
            match spans.last_mut() {
                Some(span) if span.path == path && span.last + 1 == at => span.last = at,
                _ => spans.push(Self {
                    path: path.to_owned(),
                    first: at,
                    last: at,
                }),
            }
        }
        spans
    }

    /// How many lines away `line` is, if it is in this file.
    pub fn distance(&self, path: &str, line: u32) -> Option<u32> {
        if self.path != path {
            return None;
        }
        Some(
            self.first
                .saturating_sub(line)
                .max(line.saturating_sub(self.last)),
        )
    }

    pub fn contains(&self, path: &str, line: u32) -> bool {
        self.distance(path, line) == Some(0)
    }
}
