//! Where in a hunk a new statement would be code, and would run.

use itertools::Itertools;

use super::defects::Language;
use crate::change::diff::{Hunk, Line, LineKind};

/// The indexes of the lines that a statement can be put before.
pub(super) fn gaps(language: &Language, hunk: &Hunk) -> Vec<usize> {
    let is_new = |line: &Line| line.kind != LineKind::Removed && !line.code().trim().is_empty();
    let lines = hunk
        .lines
        .iter()
        .enumerate()
        .filter(|(_, line)| is_new(line));
    let mut quoting = Quoting::default();
    let gaps = lines
        .tuple_windows()
        .filter_map(|((_, above), (index, below))| {
            quoting.read(above.code());
            let pair = format!("{}\n{}", above.code().trim_end(), below.code().trim_end());
            if !quoting.is_open() && language.gap.is_match(&pair) {
                Some(index)
            } else {
                None
            }
        });
    let gaps = gaps.collect();
    // A hunk that closes what it never opened began inside it, so the gaps that were found are not
    // in code.
    quoting.read(
        hunk.lines
            .iter()
            .rfind(|line| is_new(line))
            .map_or("", Line::code),
    );
    if quoting.is_open() { Vec::new() } else { gaps }
}

/// Follows the comments and strings that span lines, inside which a planted statement would be
/// harmless.
#[derive(Default)]
struct Quoting {
    open: [bool; 4],
    /// A here-document or raw string chooses its own end, so it is taken to last to the end of the
    /// hunk.
    is_raw: bool,
}

impl Quoting {
    const DELIMITERS: [&[&str]; 4] = [&["\"\"\""], &["'''"], &["`"], &["/*", "*/"]];

    fn read(&mut self, code: &str) {
        for (is_open, delimiters) in self.open.iter_mut().zip(Self::DELIMITERS) {
            *is_open ^= delimiters
                .iter()
                .map(|delimiter| code.matches(delimiter).count())
                .sum::<usize>()
                % 2
                == 1;
        }
        let starts_here_document = code
            .split("<<")
            .skip(1)
            .any(|rest| !rest.starts_with([' ', '=']));
        self.is_raw |= starts_here_document || code.contains("r#\"") || code.contains("R\"");
    }

    fn is_open(&self) -> bool {
        self.is_raw || self.open.contains(&true)
    }
}
