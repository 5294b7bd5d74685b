//! From positions to a finding's status.

use super::{grouping, tally::VoteTally};
use crate::{
    Status,
    notebook::{Changes, Notebook},
    settings::{BlockOn, Model, Rule},
    verdict::{Position, Raiser, Ruling},
};

pub(super) fn rule_on_all(rulings: &mut [Ruling], rule: &Rule, notebook: &Notebook) {
    let all: Vec<_> = rulings.iter().collect();
    let groups = grouping::by_words(&all);
    let statuses: Vec<_> = (0..all.len())
        .map(|index| status(all[index], &finders(&all, &groups, index), rule, notebook))
        .collect();
    for (ruling, status) in rulings.iter_mut().zip(statuses) {
        ruling.is_below_block_on = status.is_open() && is_below_block_on(ruling, rule, notebook);
        ruling.status = if ruling.is_below_block_on {
            Status::Suggestion
        } else {
            status
        };
    }
}

/// Whether the team has chosen not to be stopped by it. That releases nothing that is already open.
fn is_below_block_on(ruling: &Ruling, rule: &Rule, notebook: &Notebook) -> bool {
    rule.block_on == BlockOn::Critical
        && ruling.count(Position::is_critical) == 0
        && !was_left_open(ruling, notebook)
        && !ruling.has_failed_call()
}

/// The seats that raised a serious finding like that at `index` in round one. Links are left out:
/// they change no count.
fn finders<'a>(rulings: &[&'a Ruling], word_groups: &[usize], index: usize) -> Vec<&'a Model> {
    let alike = rulings.iter().zip(word_groups).filter(|(other, group)| {
        **group == word_groups[index] && other.finding.severity.is_serious()
    });
    alike
        .filter_map(|(other, _)| other.source.raiser())
        .collect()
}

/// True if the voters carried the finding and false if they cleared it, whatever its status then
/// became.
pub(crate) fn peers_on<'a>(
    ruling: &'a Ruling,
    among: impl IntoIterator<Item = &'a Ruling>,
) -> Option<bool> {
    let others = among
        .into_iter()
        .filter(|other| other.group == ruling.group);
    let group: Vec<_> = std::iter::once(ruling)
        .chain(others.filter(|other| !std::ptr::eq(*other, ruling)))
        .collect();
    let tally = VoteTally::of(ruling);
    if tally.is_carried(&finders(&group, &grouping::by_words(&group), 0)) {
        Some(true)
    } else if tally.is_cleared() {
        Some(false)
    } else {
        None
    }
}

/// Whether an earlier run left the finding open.
///
/// One that returns with its ballot, and has not yet had a full debate, is still on its first
/// hearing.
pub(super) fn was_left_open(ruling: &Ruling, notebook: &Notebook) -> bool {
    ruling.source == Raiser::Notebook || changes(ruling, notebook).is_some()
}

fn changes<'a>(ruling: &Ruling, notebook: &'a Notebook) -> Option<&'a Changes> {
    notebook.open_finding(ruling.finding.id)?.changes.as_ref()
}

fn status(ruling: &Ruling, finders: &[&Model], rule: &Rule, notebook: &Notebook) -> Status {
    let tally = VoteTally::of(ruling);
    let was_open = was_left_open(ruling, notebook);
    let lacks_a_fix =
        changes(ruling, notebook).is_some_and(|changes| !changes.offer_a_fix_to(ruling));
    let may_be_serious = was_open
        || ruling.finding.severity.is_serious()
        || tally.serious() > 0
        || ruling.has_failed_call();
    let confirmed = tally.serious() + tally.minor();

    if tally.is_carried(finders) {
        let is_for_others = tally.most_serious_voters(|p| {
            matches!(
                p,
                Position::Serious {
                    fixable_here: false,
                    ..
                }
            )
        });
        if tally.confidence() < Some(rule.consensus_confidence) {
            Status::Unresolved
        } else if !is_for_others {
            Status::Blocking
        } else if lacks_a_fix || ruling.has_failed_call() {
            Status::Unresolved
        } else {
            Status::Coordination
        }
    } else if lacks_a_fix || (may_be_serious && !tally.is_cleared()) {
        Status::Unresolved
    } else if was_open {
        Status::Fixed
    } else if confirmed >= 2 && confirmed > tally.against() {
        Status::Suggestion
    } else {
        Status::Dismissed
    }
}
