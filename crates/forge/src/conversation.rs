//! What people say on a pull request: comments, threads on lines, and reviews.

use itertools::Itertools;
use rules::{CommitId, reading::Side};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct User {
    /// Never reused, unlike a login.
    pub id: u64,
    pub login: String,
}

impl User {
    /// An App's account on GitHub, or that of Actions. Its tokens last an hour or a job.
    pub fn has_brief_tokens(&self) -> bool {
        self.login.ends_with("[bot]") || self.id.cast_signed() < 0
    }
}

/// What a person or a bot wrote. A forge's notes about its own events are not comments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    pub id: u64,
    pub author: User,
    pub body: String,
    pub edits: Edits,
}

/// Someone with write access can edit anyone's comment, so an edited one proves nothing about its
/// author.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edits {
    None,
    Some,
    /// The forge does not say.
    Unknown,
}

/// A comment on a line, and the replies to it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Thread {
    /// What the forge knows it by.
    pub id: String,
    /// Oldest first.
    pub comments: Vec<Comment>,
}

/// The first comment of a new thread.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Inline {
    pub path: String,
    /// The same as `path`, unless the file was renamed.
    pub old_path: String,
    pub side: Side,
    /// A line of the diff, counted on `side`.
    pub line: u32,
    /// How many lines before `line` its suggestion replaces too.
    pub lines_above: u32,
    /// For an unchanged line, its number in the old file.
    pub unchanged_from: Option<u32>,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Review {
    pub author: User,
    pub state: ReviewState,
    /// The head that it is of, where the forge says.
    pub commit: Option<CommitId>,
    /// Its own words, where the forge keeps them apart from the conversation.
    pub comment: Option<Comment>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    /// An approval or a request for changes that no longer counts.
    Dismissed,
    Commented,
}

impl Review {
    /// Each reviewer's last word, from `reviews` that are oldest first. A mere comment takes back nothing.
    pub fn standing(reviews: &[Self]) -> impl Iterator<Item = &Self> {
        let decisive = reviews
            .iter()
            .rev()
            .filter(|review| review.state != ReviewState::Commented);
        decisive.unique_by(|review| review.author.id)
    }

    pub fn requests_changes(&self) -> bool {
        self.state == ReviewState::ChangesRequested
    }

    pub fn approves(&self, head: &CommitId) -> bool {
        self.state == ReviewState::Approved && self.commit.as_ref() == Some(head)
    }
}
