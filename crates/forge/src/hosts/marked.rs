//! Fetches the files that a forge's diff calls binary, and puts the lines of those that are text
//! into it.

use rules::change::diff::marked::{Marked, hunks_between, is_text, unmark};

use crate::{Forge, ForgeError, Pull, Result};

/// Each costs up to two requests.
const FILES: usize = 40;
const FILE_BYTES: usize = 1 << 20;
/// Not worth a request. Text under such a name stays unread, like any file past the limits above.
const NEVER_TEXT: [&str; 18] = [
    "png", "jpg", "jpeg", "gif", "webp", "avif", "ico", "woff", "woff2", "ttf", "otf", "eot",
    "zip", "gz", "jar", "pdf", "mp3", "mp4",
];

/// `merge_base` is awaited only if some file needs it.
pub async fn with_text(
    forge: &dyn Forge,
    pull: &Pull,
    diff: Vec<u8>,
    merge_base: impl Future<Output = Result<String>>,
) -> Result<Vec<u8>> {
    let marked: Vec<_> = Marked::all_in(&diff)
        .into_iter()
        .filter(may_be_text)
        .take(FILES)
        .collect();
    if marked.is_empty() {
        return Ok(diff);
    }
    let merge_base = merge_base.await?;
    let mut texts = Vec::new();
    for file in marked {
        if let Some(new) = text(forge, pull, &pull.head, file.new_path()).await?
            && let Some(old) = text(forge, pull, &merge_base, file.old_path()).await?
            // The diff says that they differ, so a forge that gives one text twice has not given
            // the file.
            && (old != new || file.old_path().is_none() || file.new_path().is_none())
            && let Some(hunks) = hunks_between(&old, &new)
        {
            texts.push((file, hunks));
        }
    }
    Ok(unmark(&diff, &texts))
}

fn may_be_text(marked: &Marked) -> bool {
    let extension = marked
        .file
        .path
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    !NEVER_TEXT
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// An outage is an error, or the same change would have other content on another day.
async fn text(
    forge: &dyn Forge,
    pull: &Pull,
    commit: &str,
    path: Option<&str>,
) -> Result<Option<Vec<u8>>> {
    let Some(path) = path else {
        return Ok(Some(Vec::new()));
    };
    match forge.file(&pull.repo, commit, path, FILE_BYTES).await {
        Ok(bytes) => Ok(bytes.filter(|bytes| is_text(bytes))),
        Err(ForgeError::NotFound(_) | ForgeError::Refused(_)) => Ok(None),
        Err(outage) => Err(outage),
    }
}
