//! Hunks that are not a file's content: a Git LFS pointer, a submodule's commit, or a binary that
//! git was told is text.

use super::{Body, FileDiff, Hunk, HunkStart, Line, LineKind, Opaque, Operation};
use crate::limits::PATH_BYTES;

const GITLINK: &str = "160000";
const COMMIT: &str = "Subproject commit ";
/// Git LFS still takes the addresses that it had before its release.
const LFS_VERSIONS: [&str; 3] = [
    "https://git-lfs.github.com/spec/v1",
    "https://hawser.github.com/spec/v1",
    "http://git-media.io/v/2",
];
/// The version, ten extensions, the id and the size.
const LFS_LINES: u32 = 13;

/// Judges the file as it is after the change. `mode` is its mode then, if the diff tells.
pub(super) fn find(hunks: &[Hunk], mode: Option<&str>) -> Option<Opaque> {
    let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
    let lines: Vec<_> = lines
        .filter(|line| line.kind != LineKind::Removed)
        .collect();
    if lines.is_empty() {
        None
    } else if mode.map_or_else(|| is_commit(&lines), |mode| mode == GITLINK) {
        Some(Opaque::Submodule)
    } else if is_lfs_pointer(&lines) {
        Some(Opaque::LfsPointer)
    } else if is_binary(&lines) {
        Some(Opaque::Binary)
    } else {
        None
    }
}

fn is_commit(lines: &[&Line]) -> bool {
    let [line] = lines else { return false };
    line.new == 1
        && line
            .code()
            .strip_prefix(COMMIT)
            .is_some_and(|id| is_id(id.trim_end_matches("-dirty")))
}

fn is_id(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A diff need not show the whole pointer, and Git LFS passes over blank lines. Any other line
/// makes the file text.
fn is_lfs_pointer(lines: &[&Line]) -> bool {
    let mut has_id = false;
    for line in lines
        .iter()
        .map(|line| line.text.trim())
        .filter(|line| !line.is_empty())
    {
        match line.split_once(' ') {
            Some(("version", address)) if LFS_VERSIONS.contains(&address) => {}
            Some(("oid", id)) if id.strip_prefix("sha256:").is_some_and(is_id) => has_id = true,
            Some(("size", size)) if size.parse::<u64>().is_ok() => {}
            Some((name, _)) if name.starts_with("ext-") => {}
            _ => return false,
        }
    }
    // In a diff without context, only its place tells a pointer from an example in a manual.
    has_id
        && lines
            .iter()
            .any(|line| line.kind == LineKind::Context || line.new <= LFS_LINES)
}

/// A stray NUL in a source file is spelled out to the seats. Many, among other control characters,
/// are no text.
fn is_binary(lines: &[&Line]) -> bool {
    let added = || {
        lines
            .iter()
            .filter(|line| line.kind == LineKind::Added)
            .map(|line| &line.text)
    };
    if !added().any(|text| text.contains('\0')) {
        return false;
    }
    let controls = added()
        .flat_map(|text| text.bytes())
        .filter(|byte| super::marked::is_control(*byte))
        .count();
    controls >= 8 && controls * 50 > added().map(String::len).sum()
}

/// What git writes in place of a submodule's patch when `diff.submodule` is `log` or `diff`, as
/// that patch.
pub(super) fn submodule_notice(line: &str) -> Option<FileDiff> {
    let mut rest = line.strip_prefix("Submodule ")?;
    if !rest.ends_with([':', ')']) {
        return None;
    }
    rest = rest.trim_end_matches(':');
    if rest.ends_with(')') {
        rest = rest.rsplit_once(" (")?.0;
    }
    let (path, range) = rest.rsplit_once(' ')?;
    let (old, new) = range.split_once("...").or_else(|| range.split_once(".."))?;
    if !is_id(old) || !is_id(new) || path.is_empty() || path.len() > PATH_BYTES {
        return None;
    }

    let exists = |id: &str| id.contains(|digit| digit != '0');
    let (operation, old_mode, new_mode, header) = match (exists(old), exists(new)) {
        (true, true) => (Operation::Modify, None, None, "@@ -1 +1 @@"),
        (false, true) => (Operation::Add, None, Some(GITLINK), "@@ -0,0 +1 @@"),
        (true, false) => (Operation::Delete, Some(GITLINK), None, "@@ -1 +0,0 @@"),
        (false, false) => return None,
    };
    let sides = [(LineKind::Removed, old), (LineKind::Added, new)]
        .into_iter()
        .filter(|(_, id)| exists(id));
    let lines = sides
        .map(|(kind, id)| Line {
            kind,
            old: 1,
            new: 1,
            text: format!("{COMMIT}{id}\n"),
        })
        .collect();
    let hunks = vec![Hunk {
        start: HunkStart { old: 1, new: 1 },
        header: header.to_owned(),
        lines,
    }];
    let stand_in = find(&hunks, Some(GITLINK));
    Some(FileDiff {
        path: path.to_owned(),
        operation,
        old_mode,
        new_mode,
        body: Body::Text(hunks),
        stand_in,
        omitted: (0, 0),
    })
}
