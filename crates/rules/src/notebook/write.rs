//! From a run's rulings to its page.

use itertools::Itertools;

use super::{
    FindingState, Fingerprint, Fix, Note, Notebook, NotebookPage, OpenFinding, Remark, Revision,
    history::Sighting, state::Heard,
};
use crate::{
    FindingId, Status,
    change::Span,
    reading::{Finding, Place},
    verdict::{Outcome, PartOutcome, Position, Raiser, Ruling, Verdict},
};

impl NotebookPage {
    pub fn write(revision: &Revision, notebook: &Notebook, outcome: &Outcome) -> Self {
        let spans = |was_read: fn(&PartOutcome) -> bool| -> Vec<Span> {
            let parts = revision
                .parts
                .iter()
                .zip(&outcome.parts)
                .filter(|(_, outcome)| was_read(outcome));
            parts.flat_map(|(part, _)| part.spans.clone()).collect()
        };
        let read = spans(|part| part.has_quorum);
        let blocked_in_a_row = match outcome.verdict {
            Verdict::Block => notebook.blocked_in_a_row + 1,
            _ if read.is_empty() => notebook.blocked_in_a_row,
            _ => 0,
        };
        Self {
            read,
            audited: spans(|part| {
                part.audit
                    .as_ref()
                    .is_some_and(|audit| audit.fault.is_none())
            }),
            blocked_in_a_row,
            ..Self::with_notes(revision, notebook, outcome)
        }
    }

    /// The page of a run that has got no further than `outcome`. What it had raised as serious is
    /// open.
    pub fn interrupted(revision: &Revision, notebook: &Notebook, mut outcome: Outcome) -> Self {
        let is_serious = |ruling: &Ruling| {
            ruling.finding.severity.is_serious() || ruling.count(Position::is_serious) > 0
        };
        outcome.rulings.append(&mut outcome.repeats);
        outcome
            .rulings
            .retain(|ruling| ruling.status.is_open() && is_serious(ruling));

        let mut page = Self::with_notes(revision, notebook, &outcome);
        page.notes
            .retain(|note| matches!(note.state, FindingState::Open(_)));
        page.is_interrupted = true;
        page
    }

    fn with_notes(revision: &Revision, notebook: &Notebook, outcome: &Outcome) -> Self {
        let writer = Writer {
            revision,
            notebook,
            outcome,
            notes: notebook.notes().collect(),
        };
        Self {
            content: revision.content,
            target: revision.target.map(str::to_owned),
            fingerprint: revision.fingerprint.clone(),
            notes: writer.write(),
            ..Self::default()
        }
    }
}

struct Writer<'a> {
    revision: &'a Revision<'a>,
    notebook: &'a Notebook,
    outcome: &'a Outcome,
    notes: Vec<Note>,
}

impl Writer<'_> {
    fn write(mut self) -> Vec<Note> {
        let groups = self
            .outcome
            .all_rulings()
            .into_group_map_by(|ruling| ruling.group);
        for (_, mut group) in groups.into_iter().sorted_by_key(|(number, _)| *number) {
            group.sort_by_key(|ruling| {
                (
                    std::cmp::Reverse(self.debates_behind(ruling)),
                    ruling.status,
                )
            });
            self.write_group(&group);
        }
        self.notes
    }

    /// Of several wordings of one defect, the one that has been left open most often is carried on.
    fn debates_behind(&self, ruling: &Ruling) -> Option<usize> {
        let earlier = self.note(ruling.finding.id)?;
        Some(
            earlier
                .state
                .record()
                .map_or(0, |record| record.contents().count()),
        )
    }

    fn write_group(&mut self, group: &[&Ruling]) {
        for (index, ruling) in group.iter().enumerate() {
            if let Some(kept) = group[..index]
                .iter()
                .find(|kept| can_stand_for(kept, ruling))
            {
                self.write_as_wording_of(kept.finding.id, ruling);
            } else if self.is_spare_remark(ruling, group) {
                self.remove(ruling.finding.id);
            } else {
                self.write_ruling(ruling);
            }
        }
    }

    /// Whether it is a remark that another note or ruling already stands for.
    fn is_spare_remark(&self, ruling: &Ruling, group: &[&Ruling]) -> bool {
        let is_remark = matches!(
            ruling.status,
            Status::Coordination | Status::Advisory | Status::Suggestion
        );
        if !is_remark
            || self
                .note(ruling.finding.id)
                .is_some_and(|note| note.state.record().is_some())
        {
            return false;
        }
        let mut others = group
            .iter()
            .filter(|other| other.finding.id != ruling.finding.id);
        if ruling.source == Raiser::Notebook {
            return others.any(|other| matches!(other.status, Status::Blocking | Status::Fixed));
        }
        if ruling.status == Status::Suggestion {
            let is_alike = |note: &Note| {
                note.id() != ruling.finding.id
                    && note.state == FindingState::Noted(Remark::Suggestion)
                    && note.finding.resembles(&ruling.finding)
            };
            return self.notes.iter().any(is_alike) || others.any(|other| other.status.is_open());
        }
        others.any(|other| {
            let repeated_as = self
                .note(other.finding.id)
                .and_then(|note| note.state.repeated_as());
            other.status.is_open() || repeated_as.is_some_and(|status| status <= ruling.status)
        })
    }

    fn write_ruling(&mut self, ruling: &Ruling) {
        if !ruling.status.is_published() && self.note(ruling.finding.id).is_none() {
            return;
        }
        let earlier = self.remove(ruling.finding.id);
        let origin = earlier
            .as_ref()
            .map_or(self.revision.content, |note| note.origin);
        let heard = self.heard(ruling, &ruling.finding.place);
        if let Some(state) = FindingState::after(earlier.map(|note| note.state), heard) {
            let finding = Finding {
                severity: ruling.panel_severity(),
                ..ruling.finding.clone()
            };
            self.notes.push(Note {
                finding,
                origin,
                state,
            });
        }
    }

    fn heard<'a>(&'a self, ruling: &'a Ruling, at: &Place) -> Heard<'a> {
        let Revision {
            content,
            fingerprint,
            panel,
            ..
        } = *self.revision;
        Heard {
            ruling,
            panel,
            part: ruling.part.and_then(|part| self.outcome.parts.get(part)),
            here: Sighting::new(content, fingerprint, at.clone()),
            fix: fix(
                self.notebook.open_finding(ruling.finding.id),
                ruling,
                fingerprint,
            ),
        }
    }

    fn write_as_wording_of(&mut self, kept: FindingId, ruling: &Ruling) {
        let kept = match self.note(kept).map(|note| &note.state) {
            Some(FindingState::SameAs(first)) => *first,
            _ => kept,
        };
        let (finding, state) = (ruling.finding.clone(), FindingState::SameAs(kept));
        let earlier = self.remove(finding.id);
        // The kept finding takes on this one's debate, or a block would need no fix.
        let mut debated = self
            .note(kept)
            .and_then(|note| FindingState::after(None, self.heard(ruling, &note.finding.place)))
            .and_then(|state| state.record().cloned())
            .unwrap_or_default();
        debated.has_blocked |= earlier
            .as_ref()
            .is_some_and(|note| note.state.has_blocked());

        let mut is_recognised = false;
        for note in &mut self.notes {
            if note.state == FindingState::SameAs(finding.id) {
                note.state = state.clone();
            }
            if note.id() == kept || note.state == state {
                is_recognised |= note.finding.resembles(&finding)
                    && note.finding.place.mark == finding.place.mark;
            }
            if let Some(record) = note.state.record_mut().filter(|_| note.finding.id == kept) {
                record.merge(&debated);
            }
        }
        // One that was on an earlier page has to be on this one too, or it would be taken for lost.
        if earlier.is_some() || !is_recognised {
            let origin = earlier.map_or(self.revision.content, |note| note.origin);
            self.notes.push(Note {
                finding,
                origin,
                state,
            });
        }
    }

    fn note(&self, id: FindingId) -> Option<&Note> {
        self.notes.iter().find(|note| note.id() == id)
    }

    fn remove(&mut self, id: FindingId) -> Option<Note> {
        let index = self.notes.iter().position(|note| note.id() == id)?;
        Some(self.notes.remove(index))
    }
}

/// A wording that is far from the kept one keeps a note of its own, or an edit to either place
/// would end both.
fn can_stand_for(kept: &Ruling, other: &Ruling) -> bool {
    let is_beside = kept.finding.place.is_within_reach(&other.finding.place);
    kept.status.is_open() && other.status.is_open() && is_beside && other.repeats(kept)
}

fn fix(open: Option<&OpenFinding>, ruling: &Ruling, now: &Fingerprint) -> Fix {
    match open.and_then(|open| open.changes.as_ref()) {
        _ if ruling.part.is_none() => Fix::FileLeft,
        Some(changes) => changes.fix_for(ruling, now),
        None => Fix::Unneeded,
    }
}
