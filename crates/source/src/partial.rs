//! Lists what a user's own partial clone has of a commit, and fetches nothing.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader, BufWriter, Write},
    path::Path,
    process::Stdio,
    thread,
};

use crate::git::{Result, Running, SourceError, git};

/// What a partial clone has of one commit.
pub(crate) struct PartialListing {
    /// As `ls-tree -l` would give them.
    pub records: Vec<Vec<u8>>,
    pub absent_files: usize,
}

/// Whether the repository was cloned with a filter, so that a missing file is no damage.
pub(crate) fn is_partial_clone(git_dir: &Path) -> Result<bool> {
    let keys = r"^(extensions\.partialclone|remote\..*\.promisor)$";
    Ok(git(git_dir)
        .args(["config", "--get-regexp", keys])
        .output()?
        .status
        .success())
}

pub(crate) fn list(git_dir: &Path, commit: &str) -> Result<PartialListing> {
    let tree = format!("{commit}^{{tree}}");
    let objects = records(
        git_dir,
        &[
            "rev-list",
            "--objects",
            "--no-object-names",
            "--missing=print",
            &tree,
        ],
        b'\n',
    )?;
    let missing: HashSet<_> = objects
        .iter()
        .filter_map(|line| line.strip_prefix(b"?"))
        .collect();
    let files = records(git_dir, &["ls-tree", "-r", "-z", "--full-tree", commit], 0)?;
    // Each is its mode, type and id, and then a tab and its path.
    let split = files
        .iter()
        .filter_map(|record| Some(record.split_at(record.iter().position(|byte| *byte == b'\t')?)));
    let id_in = |facts: &[u8]| {
        facts
            .rsplit(|byte| *byte == b' ')
            .next()
            .unwrap_or_default()
            .to_vec()
    };
    let regular = split.filter(|(facts, _)| facts.starts_with(b"100"));
    let (absent, present): (Vec<_>, Vec<_>) =
        regular.partition(|(facts, _)| missing.contains(&id_in(facts)[..]));
    let sizes = sizes(
        git_dir,
        present.iter().map(|(facts, _)| id_in(facts)).collect(),
    )?;
    let records = present
        .iter()
        .zip(sizes)
        .map(|((facts, path), size)| [facts, &b" "[..], &size, path].concat());
    Ok(PartialListing {
        records: records.collect(),
        absent_files: absent.len(),
    })
}

fn records(git_dir: &Path, arguments: &[&str], end: u8) -> Result<Vec<Vec<u8>>> {
    let (git, output) = Running::start(git(git_dir).args(arguments))?;
    let most = 2 * rules::limits::SOURCE_FILES;
    let records = BufReader::new(output)
        .split(end)
        .take(most + 1)
        .collect::<std::io::Result<Vec<_>>>()?;
    if records.len() > most {
        return Err(SourceError::TooManyFiles);
    }
    if git.has_succeeded()? {
        Ok(records)
    } else {
        Err(SourceError::Partial)
    }
}

fn sizes(git_dir: &Path, ids: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
    let (git, output) = Running::start(
        git(git_dir)
            .args(["cat-file", "--batch-check=%(objectsize)", "--buffer"])
            .stdin(Stdio::piped()),
    )?;
    let mut input = BufWriter::new(git.take_input()?);
    let count = ids.len();
    thread::spawn(move || {
        ids.iter()
            .try_for_each(|id| input.write_all(&[id, &b"\n"[..]].concat()))
    });
    let sizes = BufReader::new(output)
        .split(b'\n')
        .collect::<std::io::Result<Vec<_>>>()?;
    if sizes.len() == count {
        Ok(sizes)
    } else {
        Err(SourceError::Partial)
    }
}
