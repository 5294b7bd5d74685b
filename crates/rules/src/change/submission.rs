//! What is handed in for review, besides the diff.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{BaseFacts, Related, diff::Diff};
use crate::{ChangeKey, Digest, RepoName, Text};

/// What a change's answers belong to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    pub repo: RepoName,
    pub change: ChangeKey,
    pub content: Digest,
}

/// Everything that accompanies a diff into the pack.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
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
    /// The repository's `guidance` setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guidance: Option<Text>,
    /// A case brings its own. Any other run finds it when it starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
    /// Empty when there is only a diff.
    #[serde(default, skip_serializing_if = "BaseFacts::is_empty")]
    pub base: BaseFacts,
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

impl Background {
    /// Those that a submission may bring. The first is guidance, the next two are background, and no
    /// seat is shown the last two.
    pub const DOCUMENTS: [&str; 5] = [
        "REVIEW.md",
        "AGENTS.md",
        "CLAUDE.md",
        "CONTRIBUTING.md",
        "README.md",
    ];
    pub const BACKGROUND: [&str; 2] = [Self::DOCUMENTS[1], Self::DOCUMENTS[2]];

    /// The documents that may bear on `diff`: those at the root, and a `REVIEW.md` in each folder
    /// above a changed file, from the top down.
    pub fn documents_for(diff: &Diff) -> Vec<String> {
        let nested = folders_above(diff).map(|folder| format!("{folder}{}", Self::DOCUMENTS[0]));
        Self::DOCUMENTS[..3]
            .iter()
            .map(|name| (*name).to_owned())
            .chain(nested)
            .collect()
    }
}

/// The folders above the changed files, each with its slash, from the top down.
pub(super) fn folders_above(diff: &Diff) -> impl Iterator<Item = &str> {
    /// On a forge, each costs requests.
    const MOST_FOLDERS: usize = 40;

    let folders = diff.files.iter().flat_map(|file| {
        let path = &file.path;
        path.match_indices('/').map(|(end, _)| &path[..=end])
    });
    folders
        .unique()
        .sorted_by_key(|folder| folder.matches('/').count())
        .take(MOST_FOLDERS)
}

impl Document {
    /// The path of the document that this one links to. Git keeps a symlink as a file that holds only a
    /// relative path.
    pub fn link_target(&self) -> Option<String> {
        let link = self.text.get()?;
        let is_prose = [".md", ".mdc", ".markdown", ".txt", ".rst"]
            .iter()
            .any(|ending| link.ends_with(ending));
        if !is_prose || link.starts_with('/') || link.contains(['\n', '\0']) {
            return None;
        }
        let mut path = self.path.split('/').dropping_back(1).collect_vec();
        for step in link.split('/') {
            match step {
                "" | "." => {}
                ".." => _ = path.pop()?,
                name => path.push(name),
            }
        }
        Some(path.join("/"))
    }
    /// The folder whose files it gives guidance on, with its slash, if it is a `REVIEW.md`.
    pub fn guided_folder(&self) -> Option<&str> {
        self.path
            .strip_suffix(Background::DOCUMENTS[0])
            .filter(|folder| folder.is_empty() || folder.ends_with('/'))
    }
}
