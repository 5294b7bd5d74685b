//! Where in a hunk a new statement would be code, and would run.

use super::defects::DrillLanguage;
use crate::change::diff::{Hunk, LineKind};

/// The indexes of the lines that a statement can be put before.
pub(super) fn gaps(language: &DrillLanguage, hunk: &Hunk) -> Vec<usize> {
    let lines = hunk
        .lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.kind != LineKind::Removed && !line.code().trim().is_empty());
    let (mut gaps, mut quoting, mut above) = (Vec::new(), Quoting::default(), None);
    for (index, line) in lines {
        let code = line.code().trim_end();
        if !quoting.is_open()
            && above.is_some_and(|above| language.gap.is_match(&format!("{above}\n{code}")))
        {
            gaps.push(index);
        }
        quoting.read(line.code());
        above = Some(code);
    }
    // A hunk that closes what it never opened began inside it, so the gaps that were found are not
    // in code.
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
