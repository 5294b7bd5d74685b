//! Finds a citation in what the seat was shown. The quote decides the line.

use itertools::Itertools;

use super::{Excerpt, ExcerptRole, Row, Shown};
use crate::{LineMark, Place, Strike, diff::LineKind};

pub struct Citation<'a> {
    pub path: &'a str,
    pub quote: &'a str,
    /// Only chooses between several occurrences of the quote.
    pub line: u32,
}

/// Some of an excerpt's rows with their white space removed, and where each row ends.
#[derive(Debug)]
pub(super) struct Haystack {
    text: String,
    ends: Vec<(usize, usize)>,
}

impl Shown {
    /// Looks in excerpts up to the role `widest`.
    pub fn locate(&self, citation: &Citation, widest: ExcerptRole) -> Result<Place, Strike> {
        let excerpts = || self.excerpts.iter().filter(|excerpt| excerpt.role <= widest);
        let names = excerpts().flat_map(|excerpt| &excerpt.names).map(String::as_str);
        let name = self.changed_names.resolve(citation.path, names).ok_or(Strike::FileNotInChange)?;
        let nearest = |needle: String| {
            let cited = excerpts().filter(|excerpt| excerpt.names.iter().any(|other| other == name));
            let (excerpt, row) = cited
                .flat_map(|excerpt| excerpt.occurrences(&needle).map(move |row| (excerpt, row)))
                .min_by_key(|(_, row)| match row.line() {
                    Some(line) => (line.number().abs_diff(citation.line), line.kind != LineKind::Added),
                    None => (u32::MAX, true),
                })?;
            Some(place(excerpt, row))
        };
        needles(citation.quote).find_map(nearest).ok_or(Strike::QuoteNotFound)
    }
}

/// The quote as written, then without diff markers, then without line numbers too. Code can begin with either.
fn needles(quote: &str) -> impl Iterator<Item = String> {
    fn unmarked(line: &str) -> &str {
        line.strip_prefix(['+', '-']).unwrap_or(line)
    }
    fn unnumbered(line: &str) -> &str {
        let rest = unmarked(line).trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).trim_start();
        unmarked(rest.strip_prefix([':', '|']).unwrap_or(rest).trim_start())
    }
    let strippers: [fn(&str) -> &str; 3] = [|line| line, unmarked, unnumbered];
    let needles =
        strippers.map(|strip| quote.lines().flat_map(|line| strip(line.trim_start()).split_whitespace()).collect());
    needles.into_iter().dedup().filter(|needle: &String| needle.chars().any(char::is_alphanumeric))
}

impl Excerpt {
    /// The first row of each occurrence. A quote of several lines may follow the diff, the new file or the old one.
    fn occurrences<'a>(&'a self, needle: &str) -> impl Iterator<Item = &'a Row> {
        let haystacks = self.haystacks.get_or_init(|| {
            let side_without = |kind| Haystack::new(&self.rows, |row| row.line().is_some_and(|line| line.kind != kind));
            vec![Haystack::new(&self.rows, |_| true), side_without(LineKind::Removed), side_without(LineKind::Added)]
        });
        haystacks.iter().flat_map(move |haystack| {
            haystack.text.match_indices(needle).map(|(offset, _)| {
                let (_, row) = haystack.ends[haystack.ends.partition_point(|(end, _)| *end <= offset)];
                &self.rows[row]
            })
        })
    }
}

impl Haystack {
    fn new(rows: &[Row], keeps: impl Fn(&Row) -> bool) -> Self {
        let mut haystack = Self { text: String::new(), ends: Vec::new() };
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| keeps(row)) {
            haystack.text.extend(row.text().split_whitespace());
            haystack.ends.push((haystack.text.len(), index));
        }
        haystack
    }
}

fn place(excerpt: &Excerpt, row: &Row) -> Place {
    let whole_file =
        Place { path: excerpt.path.clone(), at: 0, removed_line: None, mark: LineMark::of(row.text()), anchor: None };
    match row {
        Row::Header(_) => whole_file,
        Row::Code { line, anchor } => {
            let removed_line = (line.kind == LineKind::Removed).then_some(line.old);
            Place { at: line.new, removed_line, anchor: *anchor, ..whole_file }
        }
    }
}
