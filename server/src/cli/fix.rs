//! `empanel fix`: applies a run's patches to the work tree.
//!
//! Invariant: it writes only to regular files of this checkout, and never through a symlink.

use std::{
    cmp::Reverse,
    fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use itertools::Itertools;
use rules::{RunId, Status, counted, reading::PlacedPatch, report::FindingReport, visible};

use super::{Data, Exit, backend::ServerOption, local_change::checkout, terminal};

#[derive(Args)]
pub struct ApplyPatches {
    /// The run's number
    id: i64,
    /// Also apply the patches of findings that do not block
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    remote: ServerOption,
}

impl ApplyPatches {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let root = checkout().root()?;
        let (report, _) = self.remote.backend(data)?.report(RunId(self.id)).await?;
        let is_wanted = |finding: &&FindingReport| {
            let is_let_through = finding.decision.is_some_and(|decision| decision.grants());
            self.all || (finding.status == Status::Blocking && !is_let_through)
        };
        let patches = report
            .findings
            .iter()
            .filter(is_wanted)
            .filter_map(|finding| finding.patch.as_ref());
        let by_file = patches.into_group_map_by(|patch| &patch.path);
        if by_file.is_empty() {
            let others = if self.all {
                ""
            } else {
                " for a blocking finding"
            };
            terminal::note(format!("Run {} has no patch{others}.", self.id));
        }
        let mut exit = Exit::Success;
        for (path, patches) in by_file.into_iter().sorted_by_key(|(path, _)| *path) {
            match patch_file(&root, path, patches) {
                Ok(count) => terminal::print(format!(
                    "Patched {} in {}",
                    visible(path),
                    counted(count, "place")
                ))?,
                Err(cause) => {
                    terminal::note(format!("{} is left alone: {cause:#}", visible(path)));
                    exit = Exit::Refused;
                }
            }
        }
        Ok(exit)
    }
}

/// Applies the patches of one file, all or none, and returns how many. Of two that overlap, only the
/// more pressing, which comes first, is applied.
fn patch_file(root: &Path, path: &str, patches: Vec<&PlacedPatch>) -> Result<usize> {
    let file = regular_file(root, path)?;
    let mut chosen: Vec<&PlacedPatch> = Vec::new();
    for patch in patches {
        let overlaps = |other: &&PlacedPatch| {
            other.start_line <= patch.end_line && patch.start_line <= other.end_line
        };
        match chosen.iter().find(|other| overlaps(other)) {
            None => chosen.push(patch),
            Some(other) if *other == patch => {}
            Some(_) => terminal::note(format!(
                "note: a second patch for {}:{} is left out",
                visible(path),
                patch.start_line
            )),
        }
    }
    // From the bottom up, so that none moves the lines of the next.
    chosen.sort_by_key(|patch| Reverse(patch.start_line));
    let mut bytes = fs::read(&file)?;
    for patch in &chosen {
        bytes = patch.apply(&bytes).with_context(|| {
            format!(
                "its lines at {} have changed since the review",
                patch.start_line
            )
        })?;
    }
    // A whole new file takes its place, so a full disk cannot leave half of one.
    let replacement = tempfile::NamedTempFile::new_in(file.with_file_name(""))?;
    fs::write(&replacement, bytes)?;
    fs::set_permissions(&replacement, fs::metadata(&file)?.permissions())?;
    replacement.persist(&file)?;
    Ok(chosen.len())
}

fn regular_file(root: &Path, path: &str) -> Result<PathBuf> {
    let mut file = root.to_owned();
    for part in Path::new(path).components() {
        let is_plain =
            matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        ensure!(is_plain, "it is not in the work tree");
        file.push(part);
        let facts = fs::symlink_metadata(&file).context("it is not there")?;
        ensure!(!facts.is_symlink(), "its path has a symlink in it");
    }
    ensure!(file.is_file(), "it is not a file");
    Ok(file)
}
