//! Finds a citation in what the seat was shown. The quote decides the line.
//!
//! Invariant: the citation is tried as written first, so code that looks like decoration is found
//! as it is.

use itertools::Itertools;

use super::{
    Excerpt, ExcerptRole, LineMark, Place, Row, Shown, Strike, decoration, ellipsis,
    haystack::{Marks, Rows},
    wrapping::inside_fence,
};
use crate::change::diff::LineKind;

pub struct Citation<'a> {
    pub path: &'a str,
    pub quote: &'a str,
    /// Chooses between several occurrences of the quote, and vouches for one that is only
    /// punctuation. 0 is none.
    pub line: u32,
}

pub(super) struct Grounded {
    pub place: Place,
    /// How many lines of the new file it spans, from `place` on.
    pub lines: u32,
    /// Without its decoration.
    pub quote: String,
}

impl Shown {
    /// Looks in excerpts up to the role `widest`.
    pub fn locate(&self, citation: &Citation, widest: ExcerptRole) -> Result<Place, Strike> {
        self.ground(citation, widest).map(|grounded| grounded.place)
    }

    pub(super) fn ground(
        &self,
        citation: &Citation,
        widest: ExcerptRole,
    ) -> Result<Grounded, Strike> {
        let excerpts = || {
            self.excerpts
                .iter()
                .filter(|excerpt| excerpt.role <= widest)
        };
        let resolve = |path: &str| {
            self.changed_names.resolve(
                path,
                excerpts()
                    .flat_map(|excerpt| &excerpt.names)
                    .map(String::as_str),
            )
        };
        let (name, line_in_path) = match resolve(citation.path) {
            Some(name) => (name, 0),
            None => decoration::paths(citation.path)
                .into_iter()
                .find_map(|(path, line)| Some((resolve(&path)?, line)))
                .ok_or(Strike::FileNotInChange)?,
        };
        let file = CitedFile {
            excerpts: excerpts()
                .filter(|excerpt| excerpt.names.iter().any(|other| other == name))
                .collect(),
            line: if citation.line == 0 {
                line_in_path
            } else {
                citation.line
            },
        };
        file.find(citation.quote).ok_or(Strike::QuoteNotFound)
    }
}

struct CitedFile<'a> {
    excerpts: Vec<&'a Excerpt>,
    line: u32,
}

impl CitedFile<'_> {
    /// From the strictest reading to the most tolerant.
    fn find(&self, quote: &str) -> Option<Grounded> {
        let is_at_line = |grounded: &Grounded| self.line == 0 || grounded.place.line() == self.line;
        let as_written = self.whole(quote, Marks::AsWritten);
        if as_written.as_ref().is_some_and(is_at_line) {
            return as_written;
        }
        let spellings = decoration::spellings(quote);
        let others = spellings.iter().filter(|spelling| *spelling != quote);
        let undecorated = others
            .filter_map(|spelling| self.whole(spelling, Marks::AsWritten))
            .collect_vec();
        // A comment may have in backticks the very code that is meant, so the line that is named
        // decides between them.
        as_written
            .into_iter()
            .chain(undecorated)
            .find_or_first(is_at_line)
            .or_else(|| {
                spellings
                    .iter()
                    .find_map(|spelling| self.whole(spelling, Marks::Straightened))
            })
            .or_else(|| {
                spellings
                    .iter()
                    .find_map(|spelling| self.in_pieces(spelling))
            })
    }

    fn whole(&self, quote: &str, marks: Marks) -> Option<Grounded> {
        let quote = marks.apply(quote);
        needles(&quote).find_map(|needle| {
            if is_more_than_punctuation(&needle) {
                self.nearest(&quote, |excerpt| excerpt.occurrences(&needle, marks))
            } else {
                self.nearest(&quote, |excerpt| excerpt.whole_line(&needle, self.line))
            }
        })
    }

    fn in_pieces(&self, quote: &str) -> Option<Grounded> {
        let quote = decoration::straightened(quote);
        // A piece loses its backticks, so a fence's language would be taken for code. What it holds
        // is tried next.
        if !quote.contains(ellipsis::DOTS) || inside_fence(quote.trim()).is_some() {
            return None;
        }
        needles(&ellipsis::bared(&quote))
            .filter(|needle| is_more_than_punctuation(needle))
            .find_map(|needle| {
                self.nearest(&quote, |excerpt| excerpt.occurrences_in_pieces(&needle))
            })
    }

    /// Of all the places where `search` finds `quote`, the one nearest to the cited line.
    fn nearest(&self, quote: &str, search: impl Fn(&Excerpt) -> Vec<Rows>) -> Option<Grounded> {
        let found = self.excerpts.iter().flat_map(|&excerpt| {
            search(excerpt)
                .into_iter()
                .map(move |rows| (excerpt, &excerpt.rows[rows]))
        });
        let (excerpt, rows) = found.min_by_key(|(_, rows)| match rows[0].line() {
            Some(line) => (
                line.number().abs_diff(self.line),
                line.kind != LineKind::Added,
            ),
            None => (u32::MAX, true),
        })?;
        let lines = rows
            .iter()
            .filter_map(Row::line)
            .map(|line| line.new)
            .dedup()
            .count();
        Some(Grounded {
            place: place(excerpt, &rows[0]),
            lines: lines as u32,
            quote: quote.to_owned(),
        })
    }
}

/// The quote as written, then without diff markers, then without line numbers too. Code can begin
/// with either.
fn needles(quote: &str) -> impl Iterator<Item = String> {
    fn unmarked(line: &str) -> &str {
        line.strip_prefix(['+', '-']).unwrap_or(line)
    }
    fn unnumbered(line: &str) -> &str {
        let rest = unmarked(line)
            .trim_start()
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .trim_start();
        unmarked(rest.strip_prefix([':', '|']).unwrap_or(rest).trim_start())
    }
    let strippers: [fn(&str) -> &str; 3] = [|line| line, unmarked, unnumbered];
    let needles = strippers.map(|strip| {
        quote
            .lines()
            .flat_map(|line| strip(line.trim_start()).split_whitespace())
            .collect()
    });
    needles
        .into_iter()
        .dedup()
        .filter(|needle: &String| !needle.is_empty())
}

fn is_more_than_punctuation(needle: &str) -> bool {
    needle.chars().any(char::is_alphanumeric)
}

impl Excerpt {
    fn occurrences(&self, needle: &str, marks: Marks) -> Vec<Rows> {
        let mut rows = Vec::new();
        for haystack in self.haystacks.of(&self.rows, marks) {
            rows.extend(
                haystack
                    .text
                    .match_indices(needle)
                    .map(|(offset, _)| haystack.rows_at(offset..offset + needle.len())),
            );
        }
        rows
    }

    fn occurrences_in_pieces(&self, needle: &str) -> Vec<Rows> {
        let haystacks = self.haystacks.of(&self.rows, Marks::Straightened).iter();
        haystacks
            .flat_map(|haystack| ellipsis::occurrences(haystack, &self.rows, needle))
            .collect()
    }

    fn whole_line(&self, needle: &str, number: u32) -> Vec<Rows> {
        let is_named = |row: &Row| row.line().is_some_and(|line| line.number() == number);
        self.rows
            .iter()
            .positions(|row| is_named(row) && row.text().split_whitespace().join("") == needle)
            .map(|row| row..=row)
            .collect()
    }
}

fn place(excerpt: &Excerpt, row: &Row) -> Place {
    let (at, anchor) = match row {
        Row::Header(_) => (0, None),
        Row::Code { line, anchor } => (line.new, *anchor),
    };
    let removed = row.line().filter(|line| line.kind == LineKind::Removed);
    Place {
        path: excerpt.path.clone(),
        at,
        removed_line: removed.map(|line| line.old),
        mark: LineMark::of(row.text()),
        anchor,
    }
}
