//! Settled code is not reopened: a late objection to it becomes an advisory.

use super::{links::Links, ruling::was_left_open, tally::VoteTally};
use crate::{
    Status,
    notebook::{FindingState, Note, Notebook, Remark},
    reading::Severity,
    verdict::{Position, Raiser, Ruling},
};

enum Softened {
    AsSuggestion,
    AsItIs,
}

pub(super) fn soften(rulings: &mut [Ruling], links: &Links, notebook: &Notebook) {
    let left_open: Vec<_> = rulings
        .iter()
        .filter(|ruling| was_left_open(ruling, notebook))
        .collect();
    let is_late = |ruling: &Ruling| {
        let is_grouped =
            |open: &&Ruling| open.group == ruling.group || links.might_join(open, ruling);
        ruling.status.is_open() && !left_open.iter().any(is_grouped)
    };
    let softened: Vec<_> = rulings
        .iter()
        .map(|ruling| {
            if is_late(ruling) {
                softening(ruling, notebook)
            } else {
                None
            }
        })
        .collect();
    for (ruling, softened) in rulings.iter_mut().zip(softened) {
        if let Some(softened) = softened {
            ruling.status = Status::Advisory;
            ruling.was_suggestion = matches!(softened, Softened::AsSuggestion);
        }
    }
}

fn softening(ruling: &Ruling, notebook: &Notebook) -> Option<Softened> {
    let finding = &ruling.finding;
    let read = if matches!(ruling.source, Raiser::Audit(_)) {
        &notebook.audited
    } else {
        &notebook.untouched
    };
    if !read
        .iter()
        .any(|span| span.contains(&finding.place.path, finding.place.at))
    {
        return None;
    }
    let is_same =
        |note: &&Note| note.finding.resembles(finding) || ruling.same_as.contains(&note.finding.id);
    match notebook
        .settled
        .iter()
        .filter(is_same)
        .find(|note| note.state.repeated_as().is_none())
    {
        Some(note) if note.state == FindingState::Noted(Remark::Suggestion) => {
            Some(Softened::AsSuggestion)
        }
        Some(_) => Some(Softened::AsItIs),
        // The voter whose call failed might have been the one to call it critical.
        None if ruling.has_failed_call() || is_critical(ruling) => None,
        None => Some(Softened::AsItIs),
    }
}

fn is_critical(ruling: &Ruling) -> bool {
    let tally = VoteTally::of(ruling);
    // With no serious voter the raiser's word is all there is, and silence must not soften it.
    if tally.serious() == 0 {
        return ruling.finding.severity == Severity::Critical;
    }
    tally.most_serious_voters(Position::is_critical)
}
