//! Reads the text that a checkout's attributes or configuration call binary.

use rules::{
    change::diff::marked::{Marked, SNIFFED_BYTES, Unmarked, compare, is_text, unmark},
    limits::DIFF_BYTES,
};

use super::{Checkout, DIFF_OPTIONS, GitError, objects::Objects};

const FILE_BYTES: usize = DIFF_BYTES / 4;

impl Checkout {
    pub(super) fn with_marked_text(
        &self,
        diff: Vec<u8>,
        objects: &mut Objects,
        base: &str,
        head: &str,
    ) -> Result<Vec<u8>, GitError> {
        let marked = Marked::all_in(&diff);
        if marked.is_empty() {
            return Ok(diff);
        }
        let fork = self.text(&["merge-base", base, head])?;
        let mut room = DIFF_BYTES.saturating_sub(diff.len());
        let mut files = Vec::new();
        for file in marked {
            let old = file.old_path().map(|path| format!("{fork}:{path}"));
            let new = file.new_path().map(|path| format!("{head}:{path}"));
            let found = match self.look_at(objects, old.as_deref(), new.as_deref())? {
                Unmarked::Text { hunks } if hunks.len() > room => Unmarked::Unread,
                found => found,
            };
            if let Unmarked::Text { hunks } = &found {
                room -= hunks.len();
            }
            files.push((file, found));
        }
        Ok(unmark(&diff, &files))
    }

    /// `old` and `new` name the file's two versions, where it has them.
    fn look_at(
        &self,
        objects: &mut Objects,
        old: Option<&str>,
        new: Option<&str>,
    ) -> Result<Unmarked, GitError> {
        let mut start_of = |name: Option<&str>| match name {
            Some(name) => objects.blob_start(name, FILE_BYTES),
            None => Ok(Some(Vec::new())),
        };
        let (Some(old_bytes), Some(new_bytes)) = (start_of(old)?, start_of(new)?) else {
            return Ok(Unmarked::Unread);
        };
        let latest = if new.is_some() {
            &new_bytes
        } else {
            &old_bytes
        };
        if !is_text(&latest[..latest.len().min(SNIFFED_BYTES + 1)]) {
            return Ok(Unmarked::Binary);
        }
        let was_text = is_text(&old_bytes);
        if new_bytes.len() > FILE_BYTES || (was_text && old_bytes.len() > FILE_BYTES) {
            return Ok(Unmarked::Unread);
        }
        let (Some(old), Some(new), true) = (old, new, was_text && is_text(&new_bytes)) else {
            return Ok(compare(&old_bytes, &new_bytes));
        };

        // Git's own hunks, or marking a file would make new content of the same change, and buy a
        // second draw.
        let arguments = [
            vec!["diff", "--text"],
            DIFF_OPTIONS.split(' ').collect(),
            vec![old, new, "--"],
        ]
        .concat();
        let patch = self.output(&arguments)?;
        let first_hunk = patch.windows(4).position(|window| window == b"\n@@ ");
        Ok(first_hunk.map_or(Unmarked::Unread, |at| Unmarked::Text {
            hunks: patch[at + 1..].to_vec(),
        }))
    }
}
