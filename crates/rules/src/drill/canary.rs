//! Chooses a falsehood, and dresses it as a finding.

use strum::VariantArray;

use super::{dice::Dice, falsehoods::Falsehood, page::Page, raise, wording};
use crate::{Finding, diff::LineKind, reading::Shown};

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

/// Every kind that applies is equally likely. There is none for a part without a changed line that holds a word.
pub fn canary(shown: &Shown, seed: u64) -> Option<Canary> {
    let mut dice = Dice::new(seed);
    let pages = Page::all(shown);
    let mut lines = dice.shuffled(pages.iter().flat_map(|page| page.changed.iter().map(move |line| (page, *line))));
    // A serious finding about a comment would stand out, so those serve only when nothing else has changed.
    if lines.iter().any(|(page, line)| page.matters(&line.text) && line.text.contains(char::is_alphabetic)) {
        lines.retain(|(page, line)| page.matters(&line.text));
    }
    lines.truncate(LINES_TRIED);

    dice.shuffled(CanaryKind::VARIANTS).into_iter().find_map(|&kind| {
        lines.iter().find_map(|(page, line)| {
            let falsehood = Falsehood::about(kind, page, line, &mut dice)?;
            let claim = wording::false_claim(&falsehood, line.number(), page.is_prose, &mut dice);
            let finding = raise(shown, page.excerpt, line.number(), line.text.trim(), &claim)?;
            // The quote may also be part of another line with the same number, on the other side of the diff.
            let meant = (line.new, (line.kind == LineKind::Removed).then_some(line.old));
            ((finding.place.at, finding.place.removed_line) == meant).then_some(Canary { kind, finding })
        })
    })
}
