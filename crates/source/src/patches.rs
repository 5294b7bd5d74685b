//! Checks a finding's patch against its real file.

use rules::reading::PlacedPatch;

use crate::{Tree, git::Result, outline::syntax_errors};

impl Tree {
    /// Whether `patch` applies to this commit, and leaves its file parsing no worse than before.
    pub fn is_sound(&self, patch: &PlacedPatch) -> Result<bool> {
        let Some(file) = self.read(&patch.path)? else {
            return Ok(false);
        };
        let Some(patched) = patch.apply(file.text.as_bytes()) else {
            return Ok(false);
        };
        let Some(before) = syntax_errors(&patch.path, file.text.as_bytes()) else {
            return Ok(true);
        };
        Ok(syntax_errors(&patch.path, &patched).is_some_and(|after| after <= before))
    }
}
