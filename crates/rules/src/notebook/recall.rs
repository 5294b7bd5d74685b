//! Chooses what the past means for one revision.

use std::collections::HashMap;

use super::{
    Changes, ExcusedFinding, FindingHistory, FindingState, Fingerprint, Fix, Note, Notebook,
    NotebookPage, OpenFinding, Past, PastDecision, Remark,
    fix::ChangedLines,
    history::Sighting,
    past::{self, Latest},
    surroundings::FileLines,
    tracker::LineTracker,
};
use crate::{
    Digest, FindingId, Tag,
    change::{Part, diff::LineKind},
    reading::{Finding, Place, Severity},
};

/// One content of a change, as a run sees it.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    pub content: Digest,
    /// The branch that it is to be merged into, for a pull request.
    pub target: Option<&'a str>,
    pub fingerprint: &'a Fingerprint,
    pub parts: &'a [Part],
    /// Who reviews it, as [`Policy::panel`](crate::settings::Policy::panel) gives it.
    pub panel: Tag,
}

/// A note in this revision's line numbers, unless its file has left the change.
struct Followed<'a> {
    note: Note,
    here: Option<Sighting<'a>>,
}

pub fn recall(past: &Past, now: &Revision) -> Notebook {
    let mut notes = own_notes(past, now);
    add_notes_from_elsewhere(&mut notes, past, now);
    // A decision on this very content is the run's own. A ruling on part of it changes no verdict.
    let applies = |decision: &PastDecision| {
        decision.content != now.content && decision.target.as_deref() == now.target
    };

    let mut excused = Vec::new();
    for Followed { note, here } in &mut notes {
        if let Some(record) = note.state.record_mut() {
            record.meet(now.panel);
        }
        let excusal = past.excusal(note.id(), applies);
        if let (Some((decision, excuse)), Some(here), Some(record)) =
            (&excusal, &*here, note.state.record())
        {
            excused.push(ExcusedFinding {
                finding: note.finding.clone(),
                excuse: excuse.clone(),
                stands: is_as_it_was_on(decision.content, note.id(), record, here, past),
            });
        }
        let state = std::mem::take(&mut note.state);
        note.state = match (excusal, here) {
            (Some((_, excuse)), _) => state.excused(&excuse.by),
            (None, Some(here)) => state.seen(here),
            (None, None) => state,
        };
    }

    let mut notebook = arrange(notes, past, now);
    notebook.excused = excused;
    notebook.blocked_in_a_row = past.blocked_in_a_row(now.content);
    if let Some(before) = past
        .page_before(now.content)
        .filter(|page| page.target.as_deref() == now.target)
    {
        let tracker = LineTracker::new(&before.fingerprint, now.fingerprint);
        notebook.untouched = tracker.untouched(&before.read);
        notebook.audited = tracker.untouched(&before.audited);
    }
    notebook
}

/// Whether the code around a finding is as it was in the revision with this `content`.
fn is_as_it_was_on(
    content: Digest,
    id: FindingId,
    record: &FindingHistory,
    here: &Sighting,
    past: &Past,
) -> bool {
    let mut debated = record.versions.iter().filter(|version| {
        version
            .debates
            .iter()
            .any(|debate| debate.content == content)
    });
    // A finding that was never debated has only its page to say where it was.
    let on_its_page = || {
        let page = past.pages.iter().rfind(|page| page.content == content)?;
        let place = &page
            .notes
            .iter()
            .find(|note| note.id() == id)?
            .finding
            .place;
        Some(FileLines::of(&page.fingerprint, &place.path).around(place.at))
    };
    debated.any(|version| version.is_unchanged(here))
        || on_its_page()
            .is_some_and(|then| then.have_edits() && !then.differ_from(&here.surroundings))
}

fn own_notes<'a>(past: &Past, now: &Revision<'a>) -> Vec<Followed<'a>> {
    let mut trackers = HashMap::new();
    let mut notes = Vec::new();
    for Latest { note, page } in past.own_notes() {
        let Some(note) = under_target(note, page, now) else {
            continue;
        };
        let tracker = trackers
            .entry(std::ptr::from_ref(page))
            .or_insert_with(|| LineTracker::new(&page.fingerprint, now.fingerprint));
        // Code on which the finding was left open outranks any guess at where its line went.
        let place = tracker.follow(&note.finding.place).map(|guess| {
            note.state
                .record()
                .and_then(|record| record.find_again(now.fingerprint, &guess))
                .unwrap_or(guess)
        });
        notes.push(Followed::new(note, place, now));
    }
    notes
}

fn under_target(note: Note, page: &NotebookPage, now: &Revision) -> Option<Note> {
    if page.target.as_deref() == now.target {
        return Some(note);
    }
    Some(Note {
        state: note.state.retargeted()?,
        ..note
    })
}

fn add_notes_from_elsewhere<'a>(notes: &mut Vec<Followed<'a>>, past: &Past, now: &Revision<'a>) {
    let mut joining = Vec::new();
    for page in &past.elsewhere {
        let is_spoken_for = |id| {
            notes.iter().any(|own| own.note.id() == id) || past.excusal(id, |_| true).is_some()
        };
        let joined = page.notes.iter().filter_map(|note| match note.state {
            FindingState::SameAs(kept) if is_spoken_for(kept) => None,
            _ => under_target(joins(note, page, now)?, page, now),
        });
        past::update(&mut joining, page, joined);
    }
    for Latest { note, .. } in joining {
        if let Some(own) = notes.iter_mut().find(|own| own.note.id() == note.id()) {
            if let (Some(own), Some(other)) = (own.note.state.record_mut(), note.state.record()) {
                let latest = std::mem::replace(own, other.clone());
                own.merge(&latest);
            }
        } else if past.excusal(note.id(), |_| true).is_none() {
            let place = note.finding.place.clone();
            notes.push(Followed::new(note, Some(place), now));
        }
    }
}

/// The note as it joins this revision from a page of another change, if it does.
fn joins(note: &Note, page: &NotebookPage, now: &Revision) -> Option<Note> {
    let kept = page.kept_for(note)?;
    let place = &note.finding.place;
    let (place, state) = match &note.state {
        // Its decision is looked up afresh, since it does not count for a change that its decider
        // had a hand in.
        FindingState::Excused { record, .. } if record.has_blocked => (
            find_here(place, record, now)?,
            FindingState::Open(record.clone()),
        ),
        FindingState::Open(_) if page.content == now.content => {
            let tracker = LineTracker::new(&page.fingerprint, now.fingerprint);
            (
                tracker.follow(place).unwrap_or_else(|| place.clone()),
                note.state.clone(),
            )
        }
        _ if !kept.state.has_blocked() => return None,
        FindingState::SameAs(_) if joins(kept, page, now).is_some() => return None,
        FindingState::SameAs(_) => {
            let record = FindingHistory {
                has_blocked: true,
                ..FindingHistory::default()
            };
            (find_here(place, &record, now)?, FindingState::Open(record))
        }
        state => (find_here(place, state.record()?, now)?, state.clone()),
    };
    Some(Note {
        finding: Finding {
            place,
            ..note.finding.clone()
        },
        origin: note.origin,
        state,
    })
}

/// Where this change makes the edit that was blocked, or else adds its line to the same file.
fn find_here(place: &Place, record: &FindingHistory, now: &Revision) -> Option<Place> {
    let same_code = record.find_again(now.fingerprint, place);
    let is_edited = |found: &Place| {
        FileLines::of(now.fingerprint, &found.path)
            .around(found.at)
            .have_edits()
    };
    same_code.filter(is_edited).or_else(|| {
        let mut added = now
            .fingerprint
            .cells(&place.path)
            .filter(|cell| cell.kind == LineKind::Added);
        Some(place.moved(
            &place.path,
            added.find(|cell| cell.mark == place.mark.0)?.at,
        ))
    })
}

/// Sorts the notes by what they do in this run.
fn arrange(notes: Vec<Followed>, past: &Past, now: &Revision) -> Notebook {
    let is_ended = |note: &Note| {
        matches!(
            note.state,
            FindingState::Fixed { .. } | FindingState::Excused { .. }
        )
    };
    let ended: HashMap<FindingId, bool> = notes
        .iter()
        .map(|one| (one.note.id(), is_ended(&one.note)))
        .collect();
    let mut changed = ChangedLines::new(past.all_fingerprints(), now.fingerprint);
    let mut notebook = Notebook::default();
    for Followed { note, here } in notes {
        let has_line = here
            .as_ref()
            .is_some_and(|here| now.fingerprint.has_line(&here.place));
        match &note.state {
            FindingState::Open(record) => {
                let here = here.unwrap_or_else(|| {
                    Sighting::new(now.content, now.fingerprint, note.finding.place.clone())
                });
                let changes = Changes::since(record, &here, &mut changed);
                notebook.open.push(open(&note, record, changes, now));
            }
            // The run that fixed it is being counted again, and has to come out the same.
            FindingState::Fixed { record, by, on } if *on == now.content => {
                let changes = Changes {
                    fix: Some(by.clone()),
                    lines: Vec::new(),
                };
                notebook.open.push(open(
                    &note,
                    record,
                    Some(changes).filter(|_| *by != Fix::Unneeded),
                    now,
                ));
            }
            FindingState::Fixed { .. } | FindingState::Excused { .. } if here.is_some() => {
                notebook.settled.push(note)
            }
            FindingState::Noted(Remark::Suggestion) if !has_line => {}
            FindingState::Noted(Remark::Suggestion) if note.origin == now.content => {
                notebook.dormant.push(note)
            }
            FindingState::Noted(_) if has_line => notebook.settled.push(note),
            FindingState::SameAs(kept) if !ended.contains_key(kept) => {}
            FindingState::SameAs(kept) if ended[kept] && here.is_some() => {
                notebook.settled.push(note)
            }
            _ => notebook.dormant.push(note),
        }
    }
    notebook
}

fn open(
    note: &Note,
    record: &FindingHistory,
    changes: Option<Changes>,
    now: &Revision,
) -> OpenFinding {
    let finding = &note.finding;
    // A patch is for the lines as they were when it was written.
    let is_beside_an_edit = changes
        .as_ref()
        .is_some_and(|changes| changes.fix.is_some());
    let is_patch_current = note.origin == now.content || (changes.is_some() && !is_beside_an_edit);
    OpenFinding {
        finding: Finding {
            patch: finding.patch.clone().filter(|_| is_patch_current),
            severity: finding.severity.max(Severity::Major),
            ..finding.clone()
        },
        origin: note.origin,
        part: Part::showing(now.parts, &finding.place.path, finding.place.at),
        record: record.clone(),
        changes,
    }
}

impl<'a> Followed<'a> {
    fn new(mut note: Note, place: Option<Place>, now: &Revision<'a>) -> Self {
        if let Some(place) = &place {
            note.finding.place = place.clone();
        }
        Self {
            note,
            here: place.map(|place| Sighting::new(now.content, now.fingerprint, place)),
        }
    }
}
