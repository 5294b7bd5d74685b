//! GitHub's diff, or one put together from its list of files when it refuses.

use std::collections::HashMap;

use itertools::Itertools;
use rules::limits::DIFF_BYTES;
use serde::Deserialize;

use crate::{
    ForgeError, Pull, Result,
    hosts::{
        patch::{Content, Kind, Patch, REGULAR},
        rest::Resource,
        wire::Object,
    },
};

#[derive(Deserialize)]
struct Size {
    changed_files: usize,
}

#[derive(Deserialize)]
struct ComparedFiles {
    merge_base_commit: Object,
}

#[derive(Deserialize)]
struct GithubFile {
    filename: String,
    previous_filename: Option<String>,
    status: String,
    additions: usize,
    deletions: usize,
    patch: Option<String>,
}

#[derive(Deserialize)]
struct TreeListing {
    tree: Vec<TreeEntry>,
}

#[derive(Deserialize)]
struct TreeEntry {
    path: String,
    mode: String,
    sha: String,
}

type Tree = HashMap<String, TreeEntry>;

pub async fn read(repo: &Resource, pull: &Pull) -> Result<Vec<u8>> {
    let request = repo.at("pulls").at(pull.number);
    let Size { changed_files } = request.get().await?;
    // A diff that is too large gets 406, 422 or a server error. If it is an outage, the next
    // request says so.
    let reply = comparison(repo, pull)
        .accept("application/vnd.github.diff")
        .download_diff()
        .await;
    match reply {
        Ok(reply) if reply.status.is_success() => {
            let files = reply
                .body
                .split(|&byte| byte == b'\n')
                .filter(|line| line.starts_with(b"diff --git "))
                .count();
            if files >= changed_files || reply.body.len() > DIFF_BYTES {
                return Ok(reply.body);
            }
        }
        Err(
            wait @ ForgeError::Unavailable {
                retry_after: Some(_),
                ..
            },
        ) => return Err(wait),
        _ => {}
    }

    let files: Vec<GithubFile> = request.at("files").list().await?;
    // The list has no modes, and would pass a symbolic link off as a file.
    let (old, new) = (
        tree(repo, &merge_base(repo, pull).await?).await?,
        tree(repo, &pull.head).await?,
    );
    let is_whole = files.len() >= changed_files;
    let mut diff = files
        .into_iter()
        .map(|file| file.into_patch(&old, &new, &pull.head))
        .join("");
    if !is_whole {
        diff += &Patch::unlisted(&pull.head).to_string();
    }
    Ok(diff.into_bytes())
}

/// Asked for by commit ids, so that no push can change the answer.
pub fn comparison(repo: &Resource, pull: &Pull) -> Resource {
    repo.at(format!("compare/{}...{}", pull.base, pull.head))
}

pub async fn merge_base(repo: &Resource, pull: &Pull) -> Result<String> {
    Ok(comparison(repo, pull)
        .query("per_page", 1)
        .get::<ComparedFiles>()
        .await?
        .merge_base_commit
        .sha)
}

async fn tree(repo: &Resource, commit: &str) -> Result<Tree> {
    let TreeListing { tree } = repo
        .at("git/trees")
        .at(commit)
        .query("recursive", 1)
        .get()
        .await?;
    Ok(tree
        .into_iter()
        .map(|entry| (entry.path.clone(), entry))
        .collect())
}

impl GithubFile {
    fn into_patch(self, old: &Tree, new: &Tree, head: &str) -> Patch {
        let kind = match self.status.as_str() {
            "added" => Kind::Add,
            "removed" => Kind::Delete,
            "copied" => Kind::Copy,
            _ => Kind::Modify,
        };
        let old_path = self
            .previous_filename
            .unwrap_or_else(|| self.filename.clone());
        let (old, new) = (old.get(&old_path), new.get(&self.filename));
        // A very large tree is cut short.
        let has_modes =
            (old.is_some() || kind == Kind::Add) && (new.is_some() || kind == Kind::Delete);
        let is_whole = |hunks: &str| {
            let count = |marker| {
                hunks
                    .lines()
                    .filter(|line| line.starts_with(marker))
                    .count()
            };
            hunks.starts_with("@@ ") && (count('+'), count('-')) == (self.additions, self.deletions)
        };
        let content = match self.patch {
            _ if !has_modes => Content::Withheld(head.to_owned()),
            Some(hunks) if is_whole(&hunks) => Content::Hunks(hunks),
            _ => match Content::without_hunks(
                kind,
                old.map(|old| &*old.sha),
                new.map(|new| &*new.sha),
                head,
            ) {
                // This is how a binary file is listed. Its bytes are looked at afterwards.
                Content::Withheld(id) if self.additions + self.deletions == 0 => {
                    Content::Binary(id)
                }
                content => content,
            },
        };
        let mode =
            |entry: Option<&TreeEntry>| entry.map_or(REGULAR, |entry| &entry.mode).to_owned();
        Patch {
            old_path,
            new_path: self.filename,
            kind,
            old_mode: mode(old),
            new_mode: mode(new),
            content,
        }
    }
}
