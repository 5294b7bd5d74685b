//! Finds a finding's evidence in this commit, which may be a later one than it was raised on.

use rules::{
    change::Passage,
    reading::{LineMark, Reference},
};

use crate::{
    Tree,
    file::{File, widened},
    git::Result,
};

const AROUND: u32 = 8;

impl Tree {
    /// The code around the line, unless it has gone.
    pub fn around(&self, reference: &Reference) -> Result<Option<Passage>> {
        let found = self.locate(reference)?;
        Ok(found.map(|(file, line)| {
            file.clipped(widened(&(line..line + 1), AROUND), reference.quote.as_str())
        }))
    }

    /// Corrects the lines of what is still there, and drops the rest: a caller that has been
    /// mended is no longer evidence.
    pub fn refresh(&self, evidence: &mut Vec<Reference>) -> Result<()> {
        for reference in std::mem::take(evidence) {
            if let Some((_, line)) = self.locate(&reference)? {
                evidence.push(Reference { line, ..reference });
            }
        }
        Ok(())
    }

    fn locate(&self, reference: &Reference) -> Result<Option<(File<'static>, u32)>> {
        let Some(file) = self.read(&reference.path)? else {
            return Ok(None);
        };
        let alike = file
            .numbered(1..u32::MAX)
            .filter(|(_, text)| LineMark::of(&rules::visible(text)) == reference.mark);
        let nearest = alike
            .map(|(line, _)| line)
            .min_by_key(|line| line.abs_diff(reference.line));
        Ok(nearest.map(|line| (file, line)))
    }
}
