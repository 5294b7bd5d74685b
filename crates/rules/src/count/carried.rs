//! What the notebook adds to a report with no debate, and what it would only repeat.

use std::collections::HashSet;

use itertools::Itertools;

use super::Case;
use crate::{
    Status,
    verdict::{Raiser, Ruling},
};

/// Adds the open findings that no part shows, and the advisories, coordination notes and excused findings of earlier
/// revisions.
pub(super) fn add_unheard(rulings: &mut Vec<Ruling>, case: &Case) {
    let heard: HashSet<_> = rulings.iter().map(|ruling| ruling.finding.id).collect();
    let open = case.notebook.open.iter().map(|open| {
        let is_only_unread = case
            .files
            .iter()
            .any(|file| file.names().contains(open.finding.place.path.as_str()));
        (
            &open.finding,
            if is_only_unread {
                Status::Unresolved
            } else {
                Status::Fixed
            },
        )
    });
    let remarks = case
        .notebook
        .settled
        .iter()
        .filter_map(|note| Some((&note.finding, note.state.repeated_as()?)));
    for (finding, status) in open
        .chain(remarks)
        .filter(|(finding, _)| !heard.contains(&finding.id))
    {
        rulings.push(Ruling::new(finding.clone(), Raiser::Notebook, None, status));
    }
    for excused in &case.notebook.excused {
        if excused.stands && !heard.contains(&excused.finding.id) {
            rulings.push(Ruling {
                excuse: Some(excused.excuse.clone()),
                ..Ruling::new(
                    excused.finding.clone(),
                    Raiser::Notebook,
                    None,
                    Status::Excused,
                )
            });
        }
    }
}

/// Takes out each carried-over finding that another of its group stands for. `rulings` are in order
/// of status.
pub(super) fn take_repeats(rulings: &mut Vec<Ruling>) -> Vec<Ruling> {
    let is_repeat = |index: usize| {
        let ruling = &rulings[index];
        if ruling.source != Raiser::Notebook {
            return false;
        }
        let is_remark = ruling.rounds.is_empty()
            && matches!(
                ruling.status,
                Status::Coordination | Status::Advisory | Status::Excused
            );
        rulings
            .iter()
            .enumerate()
            .filter(|(_, other)| other.group == ruling.group)
            .any(|(position, other)| match other.source {
                Raiser::Notebook => {
                    position < index && (is_remark || other.status == ruling.status)
                }
                _ => is_remark && other.status <= ruling.status,
            })
    };
    let mut is_repeat = (0..rulings.len()).map(is_repeat).collect_vec().into_iter();
    rulings
        .extract_if(.., |_| is_repeat.next() == Some(true))
        .collect()
}
