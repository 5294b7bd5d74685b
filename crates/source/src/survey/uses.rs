//! The uses of what a change alters.

use std::{collections::HashMap, ops::Range};

use itertools::Itertools;
use rules::change::{Bearing, Passage, Related};

use super::{
    changed::Target,
    likelihood,
    mentions::{Mentions, in_turns, to_parse},
    ties::{Tie, Ties},
};
use crate::{
    Tree,
    file::{File, LONG_LINE, widened},
    git::Result,
    nearness,
    outline::Outline,
    words::{LineStarts, Words},
};

const FILES_PER_TARGET: usize = 40;
/// About a second of parsing.
const PARSED_BYTES: u64 = 3 << 20;
const AROUND: u32 = 3;
/// How far a call's arguments are followed.
const CALL_LINES: usize = 8;

/// In one file. Each takes a pass over the file's definitions, so the rest are only counted.
const MOST_JUDGED: usize = 300;
const MOST_USES: usize = 30;
/// Where a name has namesakes, more loose ties than this are mostly to those.
const MOST_LOOSE: usize = 16;

struct Use {
    tie: Tie,
    core: Range<u32>,
    passage: Passage,
}

/// What one file has of one target.
struct InFile {
    count: usize,
    best: Vec<Use>,
}

/// The targets take turns, so that one with many users leaves room for the rest.
pub(super) fn find(tree: &Tree, mentions: &Mentions, targets: &[Target]) -> Result<Vec<Related>> {
    let has_namesakes = Vec::from_iter(
        targets
            .iter()
            .map(|target| likelihood::has_namesakes(target, mentions)),
    );
    let ranked = |target: &Target, needs_a_tie: bool| {
        let files = mentions.of(&target.name, target.family);
        let files = files
            .filter(|(file, _)| likelihood::is_shared(target) || *file.entry.path == *target.home);
        let files =
            files.filter(|(file, _)| !needs_a_tie || likelihood::is_tied(target, file, mentions));
        let sorted = files.sorted_by_cached_key(|(file, _)| {
            let is_tied = likelihood::is_tied(target, file, mentions);
            (!is_tied, nearness::rank(&file.entry.path, &target.home))
        });
        sorted
            .map(|(file, mention)| (file.entry, mention.count))
            .collect_vec()
    };
    let (mut totals, mut shortlists) = (Vec::new(), Vec::new());
    for (target, &needs_a_tie) in targets.iter().zip(&has_namesakes) {
        let all = mentions.of(&target.name, target.family);
        totals.push(
            all.map(|(_, mention)| mention.count as usize)
                .sum::<usize>(),
        );
        let mut files = ranked(target, needs_a_tie);
        files.truncate(FILES_PER_TARGET);
        shortlists.push(files);
    }
    let entries = shortlists
        .iter()
        .map(|files| files.iter().map(|(entry, ..)| *entry).collect());
    let (entries, wanted_by) = to_parse(entries, PARSED_BYTES);

    let parsed = tree.scan(entries, |entry, file| {
        let outline = Outline::of(&file);
        let found = wanted_by[&*entry.path].iter().filter_map(|&index| {
            let (_, mentioned) = shortlists[index]
                .iter()
                .find(|(other, ..)| other.path == entry.path)?;
            Some((
                index,
                *mentioned as usize,
                in_file(&targets[index], &file, outline.as_ref()),
            ))
        });
        Some(found.collect_vec())
    })?;
    let mut found = HashMap::<_, Vec<_>>::new();
    for (index, mentioned, InFile { count, best }) in parsed.into_iter().flatten() {
        // Comments and the definition itself are now known not to count.
        totals[index] -= mentioned.saturating_sub(count);
        found.entry(index).or_default().extend(best);
    }

    let chosen = targets.iter().enumerate().map(|(index, target)| {
        let uses = found.remove(&index).unwrap_or_default();
        best_of(uses, target, has_namesakes[index])
    });
    let chosen: Vec<Vec<Use>> = chosen.collect();
    let bearing = |index: usize| Bearing::Uses {
        name: targets[index].name.clone(),
        of: totals[index],
    };
    // With its count, a seat knows that there is something to search for.
    let unshown =
        (0..targets.len()).filter(|index| chosen[*index].is_empty() && totals[*index] > 0);
    let counts = unshown
        .map(|index| Related::without_code(&targets[index].home, bearing(index)))
        .collect_vec();
    let turns = in_turns(chosen).sorted_by_key(|(_, one)| one.tie);
    let related = turns.map(|(index, Use { core, passage, .. })| Related {
        about: targets[index].home.clone(),
        bearing: bearing(index),
        core,
        passage,
    });
    Ok(related.chain(counts).collect())
}

/// The uses to offer, the likeliest first. Empty room is better than a namesake.
fn best_of(mut uses: Vec<Use>, target: &Target, has_namesakes: bool) -> Vec<Use> {
    let loose = uses.iter().filter(|one| one.tie == Tie::Loose).count();
    let loosest = if !has_namesakes {
        Tie::Name
    } else if loose <= MOST_LOOSE || target.owner.is_none() {
        Tie::Loose
    } else {
        Tie::Firm
    };
    uses.retain(|one| one.tie <= loosest);
    uses.sort_by_cached_key(|one| (one.tie, nearness::rank(&one.passage.path, &target.home)));
    uses.truncate(MOST_USES);
    uses
}

/// Without an outline, every mention is taken for a use.
fn in_file(target: &Target, file: &File, outline: Option<&Outline>) -> InFile {
    let starts = LineStarts::of(&file.text);
    let ties = outline.map(|outline| Ties::new(target, file, outline, &starts));
    let words = Words::new([&*target.name]);
    let mut mentions = words.in_text(&file.text);
    let uses = mentions.by_ref().take(MOST_JUDGED).filter_map(|(_, word)| {
        let line = starts.line_at(word.at.start);
        let tie = ties
            .as_ref()
            .map_or(Some(Tie::Name), |ties| ties.of(&word, line))?;
        Some((tie, line))
    });
    let uses = uses.sorted().unique_by(|(_, line)| *line).collect_vec();
    let best = uses.iter().take(MOST_USES).filter_map(|&(tie, line)| {
        let core = statement(file, line);
        let is_import = outline.is_some_and(|outline| outline.is_import(line));
        let lines = if is_import {
            core.clone()
        } else {
            widened(&core, AROUND)
        };
        let is_short = |lines: &Range<u32>| {
            file.numbered(lines.clone())
                .all(|(_, text)| text.len() <= LONG_LINE)
        };
        let lines = [lines, core.clone()].into_iter().find(is_short)?;
        Some(Use {
            tie,
            core,
            passage: file.passage(lines),
        })
    });
    InFile {
        count: uses.len() + mentions.count(),
        best: best.collect(),
    }
}

/// The line, and those that it takes to close its parentheses.
fn statement(file: &File, line: u32) -> Range<u32> {
    let mut open = 0;
    let last = file
        .numbered(line..u32::MAX)
        .take(CALL_LINES)
        .find_or_last(|(_, text)| {
            open += text.matches('(').count() as isize - text.matches(')').count() as isize;
            open <= 0 || text.ends_with('{')
        });
    line..last.map_or(line, |(last, _)| last) + 1
}
