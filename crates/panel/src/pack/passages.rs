//! Passages of the repository as rows that are safe to send.

use std::collections::BTreeMap;

use itertools::Itertools;
use rules::{
    change::Passage,
    reading::{Excerpt, ExcerptRole},
};

use super::{rows::RowWriter, sendable};
use crate::tokens::{self, GUTTER_TOKENS};

/// Some lines of one file, by their numbers.
pub(super) type Lines<'a> = BTreeMap<u32, &'a str>;

/// The mark of a gap.
pub(super) const GAP_TOKENS: usize = 3;

pub(super) fn line_cost(text: &str) -> usize {
    tokens::at_most(&rules::visible(text)) + GUTTER_TOKENS
}

pub(super) fn heading_cost(path: &str) -> usize {
    tokens::at_most(&sendable(path)) + 6
}

pub(crate) fn cost_of(passage: &Passage) -> usize {
    heading_cost(&passage.path)
        + passage
            .lines()
            .map(|(_, text)| line_cost(text))
            .sum::<usize>()
}

/// As many of its first lines as fit in `room`. Nothing if none does.
pub(crate) fn start_of(passage: &Passage, room: usize) -> Option<Passage> {
    let mut used = heading_cost(&passage.path);
    let lines = passage.lines().map(|(_, text)| text);
    let fitting = lines.take_while(|text| {
        used += line_cost(text);
        used <= room
    });
    let fitting = fitting.collect_vec();
    (!fitting.is_empty()).then(|| Passage {
        text: fitting.join("\n").into(),
        ..passage.clone()
    })
}

/// One for each file, with each line once.
pub(crate) fn excerpts(passages: &[Passage]) -> Vec<Excerpt> {
    let paths = passages.iter().map(|passage| &passage.path).unique();
    let of_file = |path: &String| {
        let own = passages.iter().filter(|passage| passage.path == *path);
        excerpt(path, &own.flat_map(Passage::lines).collect())
    };
    paths.map(of_file).collect()
}

pub(super) fn excerpt(path: &str, lines: &Lines) -> Excerpt {
    let mut writer = RowWriter::new(path, usize::MAX / 3);
    for (number, text) in lines {
        writer.unchanged(*number, text, None);
    }
    Excerpt::new(
        path.to_owned(),
        vec![sendable(path)],
        ExcerptRole::Document,
        writer.rows,
    )
}

pub(crate) fn render(excerpts: &[Excerpt]) -> String {
    let file = |excerpt: &Excerpt| {
        format!(
            "File {}:\n{}",
            sendable(&excerpt.path),
            excerpt.rows.iter().join("\n")
        )
    };
    excerpts.iter().map(file).join("\n")
}
