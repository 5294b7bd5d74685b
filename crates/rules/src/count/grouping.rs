//! Gathers the findings that different seats made about one defect.

use crate::{Ruling, Source};

/// Numbers the groups from 1, in order of first appearance. Groups are connected sets, so no order decides them.
pub(super) fn number(rulings: &mut [Ruling]) {
    let mut by_place: Vec<usize> = (0..rulings.len()).collect();
    by_place.sort_by_key(|&index| (&rulings[index].finding.place.path, rulings[index].finding.place.at));
    let mut rank = vec![0; rulings.len()];
    by_place.iter().enumerate().for_each(|(position, &index)| rank[index] = position);

    let mut groups = vec![0; rulings.len()];
    let mut count = 0;
    for first in 0..rulings.len() {
        if groups[first] != 0 {
            continue;
        }
        count += 1;
        groups[first] = count;
        let mut frontier = vec![first];
        while let Some(member) = frontier.pop() {
            let is_near = |other: &&usize| rulings[member].finding.place.is_near(&rulings[**other].finding.place);
            let (before, after) = by_place.split_at(rank[member]);
            for &other in before.iter().rev().take_while(is_near).chain(after.iter().take_while(is_near)) {
                if groups[other] == 0 && belong_together(&rulings[member], &rulings[other]) {
                    groups[other] = count;
                    frontier.push(other);
                }
            }
        }
    }
    rulings.iter_mut().zip(groups).for_each(|(ruling, group)| ruling.group = group);
}

fn belong_together(a: &Ruling, b: &Ruling) -> bool {
    (a.source != b.source || a.source == Source::Notebook) && a.finding.resembles(&b.finding)
}
