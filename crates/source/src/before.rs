//! Files as they were at the merge base. Undoing the diff gives them, so no other commit is needed.

use itertools::Itertools;
use rules::change::{
    ChangedFile,
    diff::{FileDiff, LineKind, Normalised, Operation},
};

use crate::{Tree, file::File, git::Result, tree::LeadingChange};

impl Tree {
    /// The same tree, which now knows that `diff` leads to it. `files` is that diff as measured.
    pub fn after_change(mut self, diff: Normalised, files: Vec<ChangedFile>) -> Self {
        self.change = Some(LeadingChange { diff, files });
        self
    }

    /// Returns None if there was no such file, or if the change to it is one that no seat may read.
    pub(crate) fn read_before(&self, path: &str) -> Result<Option<File<'static>>> {
        let Some(change) = &self.change else {
            return Ok(None);
        };
        let touching = change
            .files
            .iter()
            .positions(|file| file.names().contains(path))
            .collect_vec();
        let index = match touching[..] {
            [] => return self.read(path),
            [index] if change.files[index].is_read() => index,
            _ => return Ok(None),
        };
        let Some(patch) = change
            .diff
            .parse()
            .ok()
            .and_then(|diff| diff.files.into_iter().nth(index))
        else {
            return Ok(None);
        };
        let after = match patch.operation {
            Operation::Add => None,
            Operation::Delete => Some(File::new("", "")),
            _ => self.read(&patch.path)?,
        };
        Ok(after.map(|after| File::new(path, undo(&patch, &after.text)).into_owned()))
    }
}

/// The text that `patch` turned into `after`.
pub(crate) fn undo(patch: &FileDiff, after: &str) -> String {
    let mut after = (1..).zip(after.lines()).peekable();
    let mut before = Vec::new();
    for line in patch.lines() {
        before.extend(
            after
                .peeking_take_while(|(number, _)| *number < line.new)
                .map(|(_, text)| text),
        );
        if line.kind != LineKind::Removed {
            after.next();
        }
        if line.kind != LineKind::Added {
            before.push(line.code());
        }
    }
    before.extend(after.map(|(_, text)| text));
    before.join("\n")
}
