//! What earlier revisions of a change settled, so that nothing open is forgotten and nothing settled is reopened.
//!
//! Each revision that reaches quorum writes a [`Page`]. The next one opens a [`Notebook`] from it, with every line
//! number moved to where that code is now. Pages recognise code and claims by hash, so they outlive a purge.

mod sketch;
mod trail;

use std::collections::HashSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
pub use sketch::Sketch;

use self::trail::Trail;
use crate::{Case, Digest, Finding, FindingId, Outcome, Place, Severity, Source, Span, Status, Verdict};

/// The past, in the current revision's line numbers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Notebook {
    pub open: Vec<OpenFinding>,
    pub settled: Vec<Note>,
    /// Code that a quorum read last time, and that has not changed nearby.
    pub untouched: Vec<Span>,
    pub blocked_in_a_row: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenFinding {
    pub finding: Finding,
    pub origin: Digest,
    /// The part whose debate it joins, unless its file is shown in none.
    pub part: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub finding: Finding,
    /// The content that it was first raised on.
    pub origin: Digest,
}

/// All that one revision leaves to the next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub sketch: Sketch,
    pub read_by_quorum: Vec<Span>,
    pub open: Vec<Note>,
    /// Those of the open findings that follow their line into other changes.
    pub blocking: Vec<FindingId>,
    pub settled: Vec<Note>,
    pub blocked_in_a_row: u32,
}

/// What the ledger knows that bears on one content of a change.
#[derive(Debug, Default)]
pub struct History {
    /// The last page written before this content first appeared.
    ///
    /// Only it can soften a finding. Otherwise pushing a fix and then reverting it would leave the defect "fixed".
    pub before: Option<Page>,
    /// The last page of any other content, if that is a later one.
    pub since: Option<Page>,
    /// Findings that a person overturned or accepted on another content of this change.
    pub excused: HashSet<FindingId>,
    /// Findings that block other changes in the repository.
    pub elsewhere: Vec<Note>,
    /// This content has had ballots that this run does not reuse.
    pub is_redrawn: bool,
}

impl Note {
    fn at(&self, place: Place) -> Self {
        Self { finding: Finding { place, ..self.finding.clone() }, origin: self.origin }
    }
}

impl Notebook {
    pub fn open(history: &History, content: Digest, now: &Sketch, case: &Case) -> Self {
        let mut notebook = Self::default();
        let mut open = Vec::new();
        let [before, since] = [&history.before, &history.since]
            .map(|page| page.as_ref().map(|page| (page, Trail::new(&page.sketch, now))));
        let moved = |trail: &Trail, note: &Note| Some(note.at(trail.follow(&note.finding.place)?));
        if let Some((page, trail)) = &before {
            let excused = page.open.iter().filter(|note| history.excused.contains(&note.finding.id));
            notebook.settled = page.settled.iter().chain(excused).filter_map(|note| moved(trail, note)).collect();
            notebook.untouched = trail.untouched(&page.read_by_quorum);
        }
        for (page, trail) in before.iter().chain(&since) {
            let unexcused = page.open.iter().filter(|note| !history.excused.contains(&note.finding.id));
            open.extend(unexcused.map(|note| moved(trail, note).unwrap_or_else(|| note.clone())));
            notebook.blocked_in_a_row = page.blocked_in_a_row;
        }
        let is_settled =
            |id| history.excused.contains(&id) || notebook.settled.iter().any(|note| note.finding.id == id);
        for note in history.elsewhere.iter().filter(|note| !is_settled(note.finding.id)) {
            open.extend(now.added_again(&note.finding.place).map(|place| note.at(place)));
        }
        // What was raised on this very content comes back with its reused ballot.
        let open = open
            .into_iter()
            .filter(|note| note.origin != content || history.is_redrawn)
            .unique_by(|note| note.finding.id);
        notebook.open = open
            .map(|Note { finding, origin }| OpenFinding {
                part: case.part_showing(&finding.place.path, finding.place.at),
                finding: Finding { severity: finding.severity.max(Severity::Major), ..finding },
                origin,
            })
            .collect();
        notebook
    }

    pub(crate) fn is_untouched(&self, place: &Place) -> bool {
        self.untouched.iter().any(|span| span.contains(&place.path, place.at))
    }

    /// The finding with the content that it was first raised on: an earlier one if it was carried over.
    fn note(&self, finding: &Finding, content: Digest) -> Note {
        let origin = self.open.iter().find(|open| open.finding.id == finding.id).map_or(content, |open| open.origin);
        Note { finding: finding.clone(), origin }
    }
}

impl Page {
    /// Nothing is written unless some part reached quorum.
    pub fn write(case: &Case, outcome: &Outcome, content: Digest, sketch: Sketch) -> Option<Self> {
        let has_quorum = |part: usize| outcome.parts[part].has_quorum;
        let read = case.parts.iter().enumerate().filter(|(index, _)| has_quorum(*index));
        let read_by_quorum: Vec<_> = read.flat_map(|(_, part)| part.spans.clone()).collect();
        let (mut open, mut settled) = (Vec::new(), case.notebook.settled.clone());

        for ruling in &outcome.rulings {
            let mut note = case.notebook.note(&ruling.finding, content);
            let is_carried_over = ruling.source == Source::Notebook;
            // Word for word the same as a finding that stays open, which would otherwise multiply with every push.
            let is_repeat = || {
                let mut carried = outcome.rulings.iter().filter(|r| r.source == Source::Notebook && r.status.is_open());
                carried.any(|r| r.group == ruling.group && r.finding.claim.digest() == ruling.finding.claim.digest())
            };
            match ruling.status {
                status if status.is_open() && is_carried_over => open.push(note),
                status if status.is_open() && ruling.part.is_some_and(has_quorum) && !is_repeat() => open.push(note),
                Status::Fixed => settled.push(note),
                Status::Suggestion if !settled.iter().any(|earlier| earlier.finding.resembles(&note.finding)) => {
                    note.finding.severity = Severity::Minor;
                    settled.push(note);
                }
                _ => {}
            }
        }
        let blocking = outcome.rulings.iter().filter(|r| r.status == Status::Blocking).map(|r| r.finding.id).collect();
        let blocked_in_a_row = if outcome.verdict == Verdict::Block { case.notebook.blocked_in_a_row + 1 } else { 0 };
        (!read_by_quorum.is_empty()).then_some(Self {
            sketch,
            read_by_quorum,
            open,
            blocking,
            settled,
            blocked_in_a_row,
        })
    }
}
