//! Looks at the files that a forge's diff calls binary, and puts the lines of those that are text
//! into it.

use futures_util::{StreamExt, TryStreamExt, stream};
use rules::change::diff::marked::{Marked, SNIFFED_BYTES, Unmarked, compare, is_text, unmark};

use crate::{Forge, ForgeError, Pull, Result};

/// Each costs a request. The rest stay unread, whatever their names.
const MOST_SNIFFED: usize = 300;
/// Each costs up to two more.
const MOST_COMPARED: usize = 40;
const FILE_BYTES: usize = 1 << 20;
const REQUESTS_AT_ONCE: usize = 4;

/// `merge_base` is awaited only if some file needs it.
pub async fn with_text(
    forge: &dyn Forge,
    pull: &Pull,
    diff: Vec<u8>,
    merge_base: impl Future<Output = Result<String>>,
) -> Result<Vec<u8>> {
    let marked = Marked::all_in(&diff);
    if marked.is_empty() {
        return Ok(diff);
    }
    let versions = Versions {
        forge,
        pull,
        merge_base: merge_base.await?,
    };
    let sniffs = marked
        .iter()
        .take(MOST_SNIFFED)
        .map(|file| versions.is_binary(file));
    let are_binary: Vec<bool> = stream::iter(Vec::from_iter(sniffs))
        .buffered(REQUESTS_AT_ONCE)
        .try_collect()
        .await?;

    let mut compared = 0;
    let mut files = Vec::new();
    for (index, file) in marked.into_iter().enumerate() {
        let found = match are_binary.get(index) {
            Some(true) => Unmarked::Binary,
            Some(false) if compared < MOST_COMPARED => {
                compared += 1;
                versions.compare(&file).await?
            }
            Some(false) | None => Unmarked::Unread,
        };
        files.push((file, found));
    }
    Ok(unmark(&diff, &files))
}

/// The two sides of a pull request.
struct Versions<'a> {
    forge: &'a dyn Forge,
    pull: &'a Pull,
    merge_base: String,
}

impl Versions<'_> {
    /// Whether the file is seen to be binary: as the change leaves it, or as it was if it is
    /// deleted.
    async fn is_binary(&self, file: &Marked) -> Result<bool> {
        let (commit, path) = match file.new_path() {
            Some(path) => (self.pull.head.as_str(), path),
            None => (self.merge_base.as_str(), file.file.path.as_str()),
        };
        let start = self.start_of(commit, Some(path), SNIFFED_BYTES).await?;
        Ok(start.is_some_and(|start| !is_text(&start)))
    }

    async fn compare(&self, file: &Marked) -> Result<Unmarked> {
        let new = self
            .start_of(&self.pull.head, file.new_path(), FILE_BYTES)
            .await?;
        let old = self
            .start_of(&self.merge_base, file.old_path(), FILE_BYTES)
            .await?;
        let (Some(old), Some(new)) = (old, new) else {
            return Ok(Unmarked::Unread);
        };
        let is_cut = |text: &[u8]| text.len() > FILE_BYTES && is_text(text);
        // The diff says that they differ, so a forge that gives one text twice has not given the
        // file.
        let is_repeated = old == new && file.old_path().is_some() && file.new_path().is_some();
        if is_cut(&old) || new.len() > FILE_BYTES || is_repeated {
            return Ok(Unmarked::Unread);
        }
        Ok(compare(&old, &new))
    }

    /// Empty if there is no `path`, and None if the forge will not give it. An outage is an error,
    /// or the same change would have other content on another day.
    async fn start_of(
        &self,
        commit: &str,
        path: Option<&str>,
        limit: usize,
    ) -> Result<Option<Vec<u8>>> {
        let Some(path) = path else {
            return Ok(Some(Vec::new()));
        };
        // A forge that failed on such a name would seem to be down, for ever.
        if path.contains(char::is_control) {
            return Ok(None);
        }
        match self
            .forge
            .file_start(&self.pull.repo, commit, path, limit)
            .await
        {
            Err(ForgeError::NotFound(_) | ForgeError::Refused(_)) => Ok(None),
            other => other,
        }
    }
}
