//! Chooses a falsehood, and dresses it as a finding.

use itertools::Itertools;
use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use strum::VariantArray;

use super::{falsehoods::Falsehood, raise, shown_file::ShownFile, wording};
use crate::{
    change::diff::LineKind,
    reading::{Finding, Shown},
};

/// Trying a line can mean reading its whole file, so a huge part is sampled.
const LINES_TRIED: usize = 200;

crate::vocabulary! {
    /// What a canary wrongly says of the line that it quotes.
    pub enum CanaryKind {
        /// It is gone from the new file.
        Deleted,
        /// The change leaves it in place.
        LeftInPlace,
        /// The name that it defines occurs nowhere else in the file.
        Unused,
        /// It holds a different number.
        WrongNumber,
        /// It misspells a word.
        Misspelt,
        /// The line next to it is the same.
        Duplicated,
        /// The line that follows it comes just before it.
        OutOfOrder,
        /// It never closes a parenthesis.
        Unclosed,
    }
}

/// A serious finding that the pack itself disproves.
#[derive(Debug, Clone, PartialEq)]
pub struct Canary {
    pub kind: CanaryKind,
    pub finding: Finding,
}

/// Every kind that applies is equally likely. There is none for a part without a changed line that
/// holds a word.
pub fn canary(shown: &Shown, seed: u64) -> Option<Canary> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let files = ShownFile::all(shown);
    let mut lines = files
        .iter()
        .flat_map(|file| file.changed.iter().map(move |line| (file, *line)))
        .collect_vec();
    lines.shuffle(&mut rng);
    // A serious finding about a comment would stand out, so those serve only when nothing else has
    // changed.
    if lines
        .iter()
        .any(|(file, line)| file.matters(&line.text) && line.text.contains(char::is_alphabetic))
    {
        lines.retain(|(file, line)| file.matters(&line.text));
    }
    lines.truncate(LINES_TRIED);

    let mut kinds = CanaryKind::VARIANTS.to_vec();
    kinds.shuffle(&mut rng);
    kinds.into_iter().find_map(|kind| {
        lines.iter().find_map(|(file, line)| {
            let falsehood = Falsehood::about(kind, file, line, &mut rng)?;
            let claim = wording::false_claim(&falsehood, line.number(), file.is_prose, &mut rng);
            let finding = raise(shown, file.excerpt, line.number(), line.text.trim(), &claim)?;
            // The quote may also be part of another line with the same number, on the other side of
            // the diff.
            let meant = (
                line.new,
                (line.kind == LineKind::Removed).then_some(line.old),
            );
            if (finding.place.at, finding.place.removed_line) == meant {
                Some(Canary { kind, finding })
            } else {
                None
            }
        })
    })
}
