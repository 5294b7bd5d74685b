//! What is handed in for review, besides the diff.

use serde::{Deserialize, Serialize};

use crate::{Digest, Text};

/// What a change's answers belong to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub repo: String,
    /// Runs with the same repository and change key are revisions of one change.
    pub change: String,
    pub content: Digest,
}

/// Everything that accompanies a diff into the pack.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Background {
    pub title: Text,
    pub description: Text,
    pub discussion: Vec<Comment>,
    /// Changed files as they are after the change.
    pub files: Vec<Document>,
    /// Project documents from the base revision, where the author cannot have edited them.
    pub documents: Vec<Document>,
    /// The author's user names and real names, which the pack turns into a role.
    pub author_names: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub author: String,
    pub body: Text,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub path: String,
    pub text: Text,
}

impl Default for Background {
    fn default() -> Self {
        let (title, description) = ("".into(), "".into());
        Self {
            title,
            description,
            discussion: vec![],
            files: vec![],
            documents: vec![],
            author_names: vec![],
        }
    }
}

impl Background {
    /// In order of importance: the first is guidance, and the rest are background.
    pub const DOCUMENTS: [&str; 4] = ["REVIEW.md", "AGENTS.md", "CONTRIBUTING.md", "README.md"];
}
