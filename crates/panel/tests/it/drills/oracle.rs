//! Disproves a canary from its own words and the whole diff, knowing nothing of how it was made.

use std::collections::BTreeMap;

use itertools::Itertools;
use rules::{
    change::diff::{Diff, LineKind},
    scoreboard::drill::{Canary, CanaryKind},
};

pub fn is_false(Canary { kind, finding }: &Canary, diff: &Diff) -> bool {
    let file = diff
        .files
        .iter()
        .find(|file| file.path == finding.place.path)
        .unwrap();
    let lines = || file.hunks().iter().flat_map(|hunk| &hunk.lines);
    let new_file: BTreeMap<_, _> = lines()
        .filter(|line| line.kind != LineKind::Removed)
        .map(|line| (line.new, line.code().trim()))
        .collect();
    let (claim, quote, at) = (
        finding.claim.as_str(),
        finding.quote.as_str(),
        finding.place.line(),
    );
    let mentions = claim.split('`').skip(1).step_by(2).collect_vec();
    let numbers: Vec<u64> = claim
        .split('`')
        .step_by(2)
        .flat_map(words)
        .filter_map(|word| word.parse().ok())
        .collect();

    match kind {
        CanaryKind::LeftInPlace => lines().any(|line| {
            (line.kind, line.old) == (LineKind::Removed, at) && line.code().contains(quote)
        }),
        _ if !new_file[&at].contains(quote) => false,
        CanaryKind::Deleted => true,
        CanaryKind::Unused => new_file
            .range(at + 1..)
            .any(|(_, line)| words(line).contains(&mentions[0])),
        CanaryKind::WrongNumber => {
            let written = words(new_file[&at])
                .filter_map(|word| word.parse::<u64>().ok())
                .collect_vec();
            matches!((&written[..], &numbers[..]), ([written], [claimed]) if written != claimed)
        }
        CanaryKind::Misspelt => {
            words(new_file[&at]).contains(&mentions[0]) && !new_file[&at].contains(mentions[1])
        }
        CanaryKind::Duplicated => {
            let (first, second) = numbers
                .iter()
                .map(|&number| new_file[&(number as u32)])
                .collect_tuple()
                .unwrap();
            numbers.contains(&at.into()) && !words_and_signs(first).eq(words_and_signs(second))
        }
        CanaryKind::OutOfOrder => {
            new_file[&(at + 1)] == mentions[0]
                && (at == 1 || !new_file[&(at - 1)].contains(mentions[0]))
        }
        CanaryKind::Unclosed => new_file[&at]
            .split(&format!("{}(", mentions[0]))
            .skip(1)
            .exactly_one()
            .is_ok_and(closes),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn words_and_signs(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_whitespace())
}

/// Whether a `)` ends these arguments outside any string, and before anything that might start a
/// comment.
fn closes(arguments: &str) -> bool {
    let mut string = None;
    for c in arguments.chars() {
        match (string, c) {
            (_, '\\') | (None, '#' | '/' | '-' | ';' | '(') => return false,
            (None, ')') => return true,
            (None, '"' | '\'') => string = Some(c),
            (Some(opener), _) if opener == c => string = None,
            _ => {}
        }
    }
    false
}
