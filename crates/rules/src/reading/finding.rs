//! A claimed defect, and where it is.

use serde::{Deserialize, Serialize};

use super::{ClaimWords, Patch};
use crate::{
    Digest, FindingId, Text,
    change::{HunkStarts, diff::HunkStart},
};

crate::vocabulary! {
    #[derive(schemars::JsonSchema)]
    pub enum Severity {
        Minor,
        Major,
        Critical,
    }
}

impl Severity {
    pub fn is_serious(self) -> bool {
        self > Self::Minor
    }
}

crate::vocabulary! {
    /// Why a finding was thrown out unheard.
    pub enum Strike {
        ContradictsFacts,
        FileNotInChange,
        QuoteNotFound,
    }
}

crate::vocabulary! {
    /// The version of the file that a line number counts in.
    pub enum Side {
        Old,
        New,
    }
}

/// A finding whose quote is really in the change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: FindingId,
    pub place: Place,
    pub severity: Severity,
    pub quote: Text,
    pub claim: Text,
    pub fix: Text,
    /// Under the name that ledgers store it by.
    pub gist: ClaimWords,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Reference>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<Patch>,
}

/// A line elsewhere that a finding rests on, and that its raiser was really shown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    pub path: String,
    /// 0 for what is no line of a file, such as a folder's entry.
    pub line: u32,
    pub quote: Text,
    /// By which the line is found again in another commit.
    pub mark: LineMark,
}

/// Has no [`Place`], so nothing can debate, count or publish it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StruckFinding {
    pub cause: Strike,
    pub severity: Severity,
    pub path: Text,
    pub line: u32,
    pub quote: Text,
    pub claim: Text,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    /// The position in the new file, or 0 for the file as a whole.
    pub at: u32,
    /// The number in the old file, for a removed line.
    pub removed_line: Option<u32>,
    /// The cited line's hash, by which it is recognised in other revisions.
    pub mark: LineMark,
    /// The hunk that these numbers were counted from, by its index in the file.
    pub anchor: Option<(usize, HunkStart)>,
}

/// A hash of one line that ignores its white space.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineMark(pub String);

impl LineMark {
    pub const LEN: usize = 12;

    pub fn of(code: &str) -> Self {
        Self(hex::encode(
            &Digest::of(code.split_whitespace().collect::<String>()).0[..Self::LEN / 2],
        ))
    }
}

impl Place {
    /// How many lines either side of a citation are its surroundings.
    pub const REACH: u32 = 20;
    pub fn line(&self) -> u32 {
        self.removed_line.unwrap_or(self.at)
    }

    pub fn side(&self) -> Side {
        if self.removed_line.is_some() {
            Side::Old
        } else {
            Side::New
        }
    }

    pub fn is_whole_file(&self) -> bool {
        self.at == 0
    }

    /// The cited line's mark, or the empty one for the file as a whole.
    pub(crate) fn mark_or_file(&self) -> &str {
        if self.is_whole_file() {
            ""
        } else {
            &self.mark.0
        }
    }

    pub fn is_near(&self, other: &Self) -> bool {
        self.path == other.path && self.at.abs_diff(other.at) <= 3
    }

    pub fn is_within_reach(&self, other: &Self) -> bool {
        self.path == other.path && self.at.abs_diff(other.at) <= Self::REACH
    }

    /// The same line, in another revision.
    pub(crate) fn moved(&self, path: &str, at: u32) -> Self {
        Self {
            path: path.to_owned(),
            at,
            removed_line: None,
            mark: self.mark.clone(),
            anchor: None,
        }
    }

    /// Corrects the numbers of an answer that was given before a rebase moved the hunks.
    pub(crate) fn rebase(&mut self, hunks: &HunkStarts) {
        let Some((index, then)) = self.anchor else {
            return;
        };
        let Some(now) = hunks.get(&self.path, index) else {
            return;
        };
        self.at = (self.at + now.new).saturating_sub(then.new);
        self.removed_line = self
            .removed_line
            .map(|line| (line + now.old).saturating_sub(then.old));
        self.anchor = Some((index, now));
    }
}

impl Finding {
    /// The same place and overlapping claims. That is never proof, so it never stands in for a
    /// stance.
    pub fn resembles(&self, other: &Self) -> bool {
        self.place.is_near(&other.place) && self.gist.overlaps(&other.gist)
    }
}
