//! Gathers the findings that were made about one defect.

use std::collections::HashMap;

use itertools::Itertools;

use crate::verdict::{Raiser, Ruling};

/// Numbers the groups from 1, in order of first appearance. Words make a group, and so do the
/// voters' links.
pub(super) fn number(rulings: &mut [Ruling]) {
    let all = rulings.iter().collect_vec();
    let index: HashMap<_, _> = all
        .iter()
        .enumerate()
        .map(|(index, ruling)| (ruling.finding.id, index))
        .collect();
    let mut pairs = alike_pairs(&all);
    for (one, ruling) in all.iter().enumerate() {
        pairs.extend(
            ruling
                .same_as
                .iter()
                .filter_map(|id| Some((one, *index.get(id)?))),
        );
    }
    let groups = connected(all.len(), pairs);
    for (ruling, group) in rulings.iter_mut().zip(groups) {
        ruling.group = group;
    }
}

/// The group that each would be in by its place and words alone.
pub(super) fn by_words(rulings: &[&Ruling]) -> Vec<usize> {
    connected(rulings.len(), alike_pairs(rulings))
}

fn alike_pairs(rulings: &[&Ruling]) -> Vec<(usize, usize)> {
    let place = |index: &usize| &rulings[*index].finding.place;
    let by_place = (0..rulings.len())
        .sorted_by_key(|index| (&place(index).path, place(index).at))
        .collect_vec();
    let mut pairs = Vec::new();
    for (rank, one) in by_place.iter().enumerate() {
        let near = by_place[rank + 1..]
            .iter()
            .take_while(|other| place(one).is_near(place(other)));
        pairs.extend(
            near.filter(|other| are_alike(rulings[*one], rulings[**other]))
                .map(|other| (*one, *other)),
        );
    }
    pairs
}

fn are_alike(a: &Ruling, b: &Ruling) -> bool {
    (a.source != b.source || a.source == Raiser::Notebook) && a.finding.resembles(&b.finding)
}

/// For each of `count` items, the number from 1 of the set that `pairs` connect it to. No order of
/// pairs changes it.
pub(super) fn connected(
    count: usize,
    pairs: impl IntoIterator<Item = (usize, usize)>,
) -> Vec<usize> {
    let adjacent = pairs
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .into_group_map();
    let (mut sets, mut last) = (vec![0; count], 0);
    for first in 0..count {
        if sets[first] != 0 {
            continue;
        }
        last += 1;
        let mut frontier = vec![first];
        while let Some(item) = frontier.pop() {
            if sets[item] == 0 {
                sets[item] = last;
                frontier.extend(adjacent.get(&item).into_iter().flatten());
            }
        }
    }
    sets
}
