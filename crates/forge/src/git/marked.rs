//! Reads the text that a checkout's attributes or configuration call binary.

use rules::{
    change::diff::marked::{Marked, hunks_between, is_text, unmark},
    limits::DIFF_BYTES,
};

use super::{Checkout, DIFF_OPTIONS, GitError, objects::Objects};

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
        let (mut texts, mut room) = (Vec::new(), DIFF_BYTES - diff.len());
        for file in marked {
            let old = file.old_path().map(|path| format!("{fork}:{path}"));
            let new = file.new_path().map(|path| format!("{head}:{path}"));
            if let Some(hunks) = self.text_hunks(objects, old.as_deref(), new.as_deref())?
                && let Some(left) = room.checked_sub(hunks.len())
            {
                room = left;
                texts.push((file, hunks));
            }
        }
        Ok(unmark(&diff, &texts))
    }

    /// Nothing if either version is binary after all, or too large.
    fn text_hunks(
        &self,
        objects: &mut Objects,
        old: Option<&str>,
        new: Option<&str>,
    ) -> Result<Option<Vec<u8>>, GitError> {
        let mut text = |name: Option<&str>| match name {
            Some(name) => objects
                .blob(name, DIFF_BYTES / 4)
                .map(|blob| blob.filter(|bytes| is_text(bytes))),
            None => Ok(Some(Vec::new())),
        };
        let Some(new_text) = text(new)? else {
            return Ok(None);
        };
        let Some(old_text) = text(old)? else {
            return Ok(None);
        };
        let (Some(old), Some(new)) = (old, new) else {
            return Ok(hunks_between(&old_text, &new_text));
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
        Ok(patch
            .windows(4)
            .position(|window| window == b"\n@@ ")
            .map(|at| patch[at + 1..].to_vec()))
    }
}
