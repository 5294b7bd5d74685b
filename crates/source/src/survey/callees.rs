//! The definitions of what a change's new lines use.

use std::cmp::Reverse;

use itertools::Itertools;
use rules::change::{Bearing, Related};

use super::{
    changed::Callee,
    likelihood::is_distinctive,
    mentions::{Mentions, in_turns, to_parse},
};
use crate::{
    Tree,
    file::LONG_LINE,
    git::Result,
    nearness,
    outline::{Definition, DefinitionKind, Outline},
    words::Defines,
};

const FILES_PER_NAME: usize = 4;
const PARSED_BYTES: u64 = 3 << 19;
const MOST_LINES: u32 = 30;
const CORE_LINES: u32 = 4;
const LINES_ABOVE: u32 = 3;

pub(super) fn find(tree: &Tree, mentions: &Mentions, callees: &[Callee]) -> Result<Vec<Related>> {
    let likeliest = callees.iter().map(|callee| {
        let files = mentions
            .of(&callee.name, callee.family)
            .filter(|(_, mention)| mention.defines != Defines::No);
        let files = files.collect_vec();
        let is_defined_once = files
            .iter()
            .filter(|(_, mention)| mention.defines == Defines::Surely)
            .count()
            <= 1;
        let files = files.into_iter().filter(|(file, _)| {
            is_defined_once || callee.may_reach(&file.entry.path, |word| mentions.has(file, word))
        });
        let ranked = files.k_smallest_by_key(FILES_PER_NAME, |(file, mention)| {
            let path = &*file.entry.path;
            let is_named = callee
                .qualifier
                .iter()
                .any(|word| word == nearness::module(path) || mentions.has(file, word));
            (
                Reverse(mention.defines),
                !is_named,
                nearness::rank(path, &callee.home),
            )
        });
        ranked.map(|(file, _)| file.entry).collect()
    });
    let (entries, wanted_by) = to_parse(likeliest, PARSED_BYTES);

    let parsed = tree.scan(entries, |entry, file| {
        let outline = Outline::of(&file)?;
        let found = wanted_by[&*entry.path].iter().filter_map(|&index| {
            let callee = &callees[index];
            let named = outline
                .definitions
                .iter()
                .filter(|one| one.name == callee.name);
            let (rank, one) = named
                .filter_map(|one| Some((rank(callee, one, &file.path)?, one)))
                .min_by_key(|(rank, _)| *rank)?;
            let first = one
                .lines
                .start
                .max(one.name_line.saturating_sub(LINES_ABOVE));
            let until = |count| one.lines.end.min(one.name_line + count);
            let passage = file.passage(first..until(MOST_LINES));
            let is_short = passage.lines().all(|(_, text)| text.len() <= LONG_LINE);
            let related = Related {
                about: callee.home.clone(),
                bearing: Bearing::Defines,
                core: one.name_line..until(CORE_LINES),
                passage,
            };
            is_short.then_some((index, (rank, related)))
        });
        Some(found.collect_vec())
    })?;
    let mut by_callee = parsed.into_iter().flatten().into_group_map();
    let best = (0..callees.len()).map(|index| {
        let found = by_callee.remove(&index).unwrap_or_default().into_iter();
        found
            .min_set_by_key(|(rank, _)| *rank)
            .into_iter()
            .take(2)
            .collect()
    });
    Ok(in_turns(best).map(|(_, (_, related))| related).collect())
}

/// Lower is likelier. Nothing if it is most likely a namesake of what is meant, as a project's
/// `push` is of its language's.
fn rank(
    callee: &Callee,
    one: &Definition,
    path: &str,
) -> Option<(bool, DefinitionKind, (bool, usize))> {
    let qualifier = callee.qualifier.as_deref();
    let is_named = qualifier
        .is_some_and(|word| Some(word) == one.owner.as_deref() || word == nearness::module(path));
    let is_plausible = match qualifier {
        _ if one.kind == DefinitionKind::Scope => false,
        _ if is_named || is_distinctive(&callee.name) => true,
        Some("self" | "Self" | "this") => one.owner.is_some(),
        Some(word) if word.starts_with(char::is_uppercase) => false,
        _ if callee.is_method => path == callee.home && one.owner.is_some(),
        _ => one.owner.is_none() || path == callee.home,
    };
    let is_helper_of_tests = nearness::is_test(path) && !nearness::is_test(&callee.home);
    (is_plausible && !is_helper_of_tests)
        .then(|| (!is_named, one.kind, nearness::rank(path, &callee.home)))
}
