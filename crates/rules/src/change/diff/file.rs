//! One file's patch, from the parser crate's terms into ours.

use diffy::patch_set::{FileMode, FilePatch, PatchKind};

use super::{
    Body, FileDiff, Hunk, HunkStart, Line, LineKind, OMITTED, Opaque, Operation, WITHHELD, names,
    stand_in,
};
use crate::limits::PATH_BYTES;

/// How the id of an empty blob starts, in SHA-1 and SHA-256 repositories, and the id of no blob at
/// all.
const NO_CONTENT: [&str; 3] = ["e69de29", "473a0f4", "0000000"];

impl FileDiff {
    pub(super) fn from_patch(
        patch: &FilePatch<'_, [u8]>,
        headers: &[&str],
    ) -> Result<Self, String> {
        let header = |prefix: &str| headers.iter().find_map(|line| line.strip_prefix(prefix));
        let (path, operation) = names::read(patch.operation(), header("diff --git "));
        if path.is_empty() {
            return Err("it has no file name".into());
        }
        let blobs = header("index ").and_then(|ids| ids.split(' ').next()?.split_once(".."));
        let opaque = |cause| Body::Opaque {
            cause,
            blob: blobs.map(|(_, new)| new.to_owned()).unwrap_or_default(),
        };

        let omitted = header(OMITTED);
        let body = match patch.patch() {
            _ if omitted.is_some() => Body::Opaque {
                cause: Opaque::TooLarge,
                blob: omitted.unwrap_or_default().to_owned(),
            },
            _ if header(WITHHELD).is_some() => Body::Opaque {
                cause: Opaque::Withheld,
                blob: header(WITHHELD).unwrap_or_default().to_owned(),
            },
            PatchKind::Binary(_) => opaque(Opaque::Binary),
            PatchKind::Text(text) if !text.hunks().is_empty() => Body::Text(
                text.hunks()
                    .iter()
                    .map(hunk)
                    .collect::<Option<_>>()
                    .ok_or("a hunk's range is impossible")?,
            ),
            PatchKind::Text(_) => {
                let has_content = |id: &str| !NO_CONTENT.iter().any(|empty| id.starts_with(empty));
                let changes_content = blobs
                    .is_some_and(|(old, new)| old != new && (has_content(old) || has_content(new)));
                let is_whole = header("--- ").is_none()
                    && header("similarity index ").is_none_or(|index| index == "100%")
                    && (operation != Operation::Modify || patch.new_mode().is_some());
                match operation {
                    Operation::Add | Operation::Delete
                        if is_whole && (changes_content || blobs.is_none()) =>
                    {
                        opaque(Opaque::Withheld)
                    }
                    _ if is_whole && !changes_content => Body::Text(Vec::new()),
                    _ => return Err("its header is followed by no hunk".into()),
                }
            }
        };
        let (old_mode, new_mode) = (patch.old_mode().map(mode), patch.new_mode().map(mode));
        let kept_mode = header("index ").and_then(|ids| ids.split_whitespace().nth(1));
        let stand_in = match &body {
            Body::Text(hunks) => stand_in::find(hunks, new_mode.or(kept_mode)),
            Body::Opaque { .. } => None,
        };
        let file = Self {
            path,
            operation,
            old_mode,
            new_mode,
            body,
            stand_in,
            omitted: omitted.and_then(omitted_counts).unwrap_or_default(),
        };
        // Every part that shows some of a file repeats its name.
        if file.path.len().max(file.old_path().map_or(0, str::len)) > PATH_BYTES {
            return Err(long_name());
        }
        Ok(file)
    }
}

fn omitted_counts(notice: &str) -> Option<(usize, usize)> {
    let mut counts = notice.split(' ').map(|count| count.parse::<u32>().ok());
    Some((counts.next()?? as usize, counts.next()?? as usize))
}

pub(super) fn long_name() -> String {
    format!("its name is longer than the limit of {PATH_BYTES} bytes")
}

fn mode(mode: &FileMode) -> &'static str {
    match mode {
        FileMode::Regular => "100644",
        FileMode::Executable => "100755",
        FileMode::Symlink => "120000",
        FileMode::Gitlink => "160000",
    }
}

fn hunk(hunk: &diffy::Hunk<'_, [u8]>) -> Option<Hunk> {
    // An empty range names the line before it. The bound leaves room for all later arithmetic on
    // line numbers.
    let first = |range: diffy::HunkRange| {
        if range.end() < 1 << 30 {
            Some((range.start() as u32 + u32::from(range.is_empty())).max(1))
        } else {
            None
        }
    };
    let start = HunkStart {
        old: first(hunk.old_range())?,
        new: first(hunk.new_range())?,
    };
    let HunkStart { mut old, mut new } = start;
    let lines = hunk.lines().iter().map(|line| {
        let (kind, text) = match line {
            diffy::Line::Context(text) => (LineKind::Context, text),
            diffy::Line::Insert(text) => (LineKind::Added, text),
            diffy::Line::Delete(text) => (LineKind::Removed, text),
        };
        let line = Line {
            kind,
            old,
            new,
            text: String::from_utf8_lossy(text).into_owned(),
        };
        old += u32::from(kind != LineKind::Added);
        new += u32::from(kind != LineKind::Removed);
        line
    });
    let heading = String::from_utf8_lossy(hunk.function_context().unwrap_or_default());
    let header = format!(
        "@@ -{} +{} @@ {heading}",
        hunk.old_range(),
        hunk.new_range()
    )
    .trim_end()
    .to_owned();
    if hunk.lines().is_empty() {
        return None;
    }
    Some(Hunk {
        start,
        header,
        lines: lines.collect(),
    })
}
