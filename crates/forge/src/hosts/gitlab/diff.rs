//! A diff, put together from GitLab's list of files.

use reqwest::StatusCode;
use serde::Deserialize;

use super::request::{DiffRefs, MergeRequest};
use crate::{
    Result,
    hosts::{
        patch::{Content, Kind, Patch},
        rest::Resource,
    },
};

/// Older servers answer 500 to more.
const FILES_PER_PAGE: usize = 30;

#[derive(Deserialize)]
struct ListedChanges {
    changes: Vec<GitlabFile>,
    overflow: bool,
}

#[derive(Deserialize)]
struct GitlabFile {
    old_path: String,
    new_path: String,
    a_mode: String,
    b_mode: String,
    new_file: bool,
    deleted_file: bool,
    /// Empty if it is withheld, and also if there is nothing to show.
    diff: String,
    /// Older servers send neither flag.
    collapsed: Option<bool>,
    too_large: Option<bool>,
}

pub async fn read(project: &Resource, request: &Resource) -> Result<Vec<u8>> {
    let current: MergeRequest = request.get().await?;
    let refs = current.refs()?;
    let mut files: Vec<GitlabFile> = request
        .at("diffs")
        .in_pages_of(FILES_PER_PAGE)
        .list()
        .await?;
    let count = current.changes_count.as_deref().unwrap_or("0");
    let mut is_whole = count.parse() == Ok(files.len());

    if !is_whole || files.iter().any(GitlabFile::may_be_withheld) {
        // This reads from the repository, with higher limits. It is deprecated, so it may be gone.
        let reply = request
            .at("changes")
            .query("access_raw_diffs", true)
            .fetch()
            .await?;
        if let Ok(ListedChanges { changes, overflow }) = reply.json()
            && changes.len() >= files.len()
        {
            let least = count.strip_suffix('+').map_or(count.parse(), |count| {
                count.parse().map(|n: usize| n.saturating_add(1))
            });
            is_whole |= !overflow && least.is_ok_and(|least| changes.len() >= least);
            files = changes;
        }
    }

    let mut diff = String::new();
    for file in files {
        diff += &file.into_patch(project, &refs).await?.to_string();
    }
    if !is_whole {
        diff += &Patch::unlisted(refs.head_sha).to_string();
    }
    Ok(diff.into_bytes())
}

pub async fn merge_base(request: &Resource) -> Result<String> {
    Ok(request
        .get::<MergeRequest>()
        .await?
        .refs()?
        .base_sha
        .to_owned())
}

impl GitlabFile {
    fn kind(&self) -> Kind {
        match (self.new_file, self.deleted_file) {
            (true, _) => Kind::Add,
            (_, true) => Kind::Delete,
            _ => Kind::Modify,
        }
    }

    fn may_be_withheld(&self) -> bool {
        self.diff.is_empty() && !self.is_plain_rename()
    }

    fn is_plain_rename(&self) -> bool {
        let is_shown = self.collapsed == Some(false) && self.too_large == Some(false);
        is_shown && self.diff.is_empty() && self.old_path != self.new_path
    }

    async fn into_patch(self, project: &Resource, refs: &DiffRefs<&str>) -> Result<Patch> {
        let kind = self.kind();
        let is_cut = self.collapsed == Some(true) || self.too_large == Some(true);
        let content = if self.is_plain_rename() {
            Content::Unchanged
        } else if self.diff.starts_with("@@ ") && !is_cut {
            Content::Hunks(self.diff)
        } else {
            // The list has no blob ids, without which two versions of a binary file would look the
            // same.
            let old = if kind == Kind::Add {
                None
            } else {
                blob(project, refs.base_sha, &self.old_path).await?
            };
            let new = if kind == Kind::Delete {
                None
            } else {
                blob(project, refs.head_sha, &self.new_path).await?
            };
            match Content::without_hunks(kind, old.as_deref(), new.as_deref(), refs.head_sha) {
                Content::Withheld(id) if self.diff.starts_with("Binary files ") => {
                    Content::Binary(id)
                }
                content => content,
            }
        };
        Ok(Patch {
            old_path: self.old_path,
            new_path: self.new_path,
            kind,
            old_mode: self.a_mode,
            new_mode: self.b_mode,
            content,
        })
    }
}

async fn blob(project: &Resource, commit: &str, path: &str) -> Result<Option<String>> {
    let reply = project
        .at("repository/files")
        .segment(path)
        .query("ref", commit)
        .head()
        .await?;
    if reply.status == StatusCode::NOT_FOUND {
        return Ok(None);
    }
    Ok(reply
        .success()?
        .header("x-gitlab-blob-id")
        .map(str::to_owned))
}
