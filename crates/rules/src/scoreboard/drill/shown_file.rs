//! The lines of a shown file that a proof may rest on.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{
    change::diff::{Line, LineKind},
    reading::{Excerpt, Row, Shown},
};

/// The pack never splits a line of fewer bytes, even for the smallest context.
const NEVER_SPLIT: usize = 380;

pub(super) struct ShownFile<'a> {
    pub excerpt: &'a Excerpt,
    pub is_prose: bool,
    /// The added and removed lines that are shown whole and as written.
    pub changed: Vec<&'a Line>,
    /// The same for the lines of the new file, trimmed, by their numbers.
    pub new_file: BTreeMap<u32, &'a str>,
}

impl<'a> ShownFile<'a> {
    /// Leaves out a file that a series patches twice, since a later patch may undo whatever an
    /// earlier one shows.
    pub fn all(shown: &'a Shown) -> Vec<Self> {
        let is_patched_once = |excerpt: &&Excerpt| {
            excerpt
                .names
                .first()
                .is_some_and(|name| shown.changed_names.equal_to(name).count() == 1)
        };
        shown
            .read()
            .filter(is_patched_once)
            .map(Self::new)
            .collect()
    }

    fn new(excerpt: &'a Excerpt) -> Self {
        let rows = excerpt.lines().collect_vec();
        let mut lines = rows
            .chunk_by(|a, b| (a.kind, a.number()) == (b.kind, b.number()))
            .collect_vec();
        // Where a hunk was cut between parts, the row at the cut may be one end of a longer line.
        lines.pop_if(|pieces| pieces[0].text.len() >= NEVER_SPLIT);
        let whole = lines
            .into_iter()
            .skip(starts_mid_hunk(excerpt).into())
            .filter_map(|pieces| match pieces {
                [line] if !line.text.contains("[redacted ") => Some(*line),
                _ => None,
            });
        let surviving = whole.clone().filter(|line| line.kind != LineKind::Removed);
        Self {
            excerpt,
            is_prose: super::is_prose(&excerpt.path),
            changed: whole
                .filter(|line| line.kind != LineKind::Context)
                .collect(),
            new_file: surviving.map(|line| (line.new, line.text.trim())).collect(),
        }
    }

    pub fn line(&self, number: u32) -> Option<&'a str> {
        self.new_file.get(&number).copied()
    }

    /// A line of the new file whose start is surely shown. The first row may be the end of one
    /// split between parts.
    pub fn entire_line(&self, number: u32) -> Option<&'a str> {
        let first = self.excerpt.lines().next()?;
        self.line(number)
            .filter(|_| first.kind == LineKind::Removed || first.new != number)
    }

    /// Whether `text` has a part in what the file does. In prose, every line has.
    pub fn matters(&self, text: &str) -> bool {
        const COMMENTS: [&str; 8] = ["//", "#", "/*", "* ", "--", "<!--", ";", "\"\"\""];
        self.is_prose
            || !COMMENTS
                .iter()
                .any(|opener| text.trim_start().starts_with(opener))
    }
}

fn starts_mid_hunk(excerpt: &Excerpt) -> bool {
    let first = excerpt.rows.iter().find(|row| row.line().is_some());
    matches!(first, Some(Row::Code { line, anchor: Some((_, start)) }) if line.old > start.old || line.new > start.new)
}
