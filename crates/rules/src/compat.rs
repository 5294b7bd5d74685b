//! Names that earlier releases made public. Nothing in this workspace uses them.

#![allow(deprecated)]

use std::collections::HashSet;

use crate::{
    Digest, FindingId,
    count::Case,
    notebook::{
        FindingState, Fingerprint, Note, Notebook, NotebookPage, Past, PastDecision, Remark,
        Revision, recall, v1,
    },
    people::{Decided, Decision},
    pull::Memory,
    reading::Severity,
    verdict::Outcome,
};

/// What used to be exported from the crate's root. The compiler cannot mark a re-export as
/// deprecated.
pub mod flat {
    pub use crate::{
        change::{Background, ChangedFile, Comment, Document, Part, Span, Subject, diff},
        count::{Case, Step, advance, recount},
        reading::{
            Answer, Asked, Attempt, Ballot, Call, CallKey, CallKind, Charge, CitedLines, Evidence,
            Exhibit, Failure, FailureCause, Finding, Flaw, Inspection, LineMark, Opinion,
            OpinionWord, Order, Place, Prompt, Question, Receipt, Reply, Round, Severity, Side,
            Stance, StanceWord, Strike, StruckFinding, Transcript, Usage, Vote,
        },
        scoreboard::{drill, replay},
        settings::{Model, Policy, Settings},
        verdict::{
            Audit, Cast, CountedBallot, Discount, Hearing, Hold, HoldReason, JudgeOutcome,
            Judgement, NonVote, Outcome, PartOutcome, Position, Ruling, Source, Standing, Struck,
            Summary, Verdict, Voice,
        },
    };

    #[deprecated = "use `reading::ClaimWords`"]
    pub type Gist = crate::reading::ClaimWords;
}

#[deprecated = "use `Fingerprint`"]
pub type Sketch = Fingerprint;

#[deprecated = "use `NotebookPage`"]
pub type Page = v1::Page;

/// What the ledger knows that bears on one content of a change.
#[deprecated = "use `Past`"]
#[derive(Debug, Default)]
pub struct History {
    /// The last page written before this content first appeared.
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

impl History {
    /// The part of `past` that this shape can hold.
    pub fn of(past: &Past, content: Digest) -> Self {
        let first = past
            .pages
            .iter()
            .position(|page| page.content == content)
            .unwrap_or(past.pages.len());
        let last = |pages: &[NotebookPage]| {
            pages
                .iter()
                .rfind(|page| page.content != content && !page.is_interrupted)
                .map(Page::from)
        };
        let decisions = past
            .decisions
            .iter()
            .filter(|decision| decision.content != content);
        let rulings = decisions.flat_map(|decision| &decision.decided.findings);
        let notes = past.elsewhere.iter().flat_map(|page| &page.notes);
        Self {
            before: last(&past.pages[..first]),
            since: last(&past.pages[first..]),
            excused: rulings
                .filter(|(_, decision)| decision.grants())
                .map(|(id, _)| *id)
                .collect(),
            elsewhere: notes
                .filter(|note| note.state.record().is_some_and(|r| r.has_blocked))
                .cloned()
                .collect(),
            is_redrawn: false,
        }
    }

    fn to_past(&self) -> Past {
        let pages = [("before", &self.before), ("since", &self.since)].into_iter();
        let elsewhere = Page {
            sketch: Fingerprint::default(),
            read_by_quorum: Vec::new(),
            open: self.elsewhere.clone(),
            blocking: self.elsewhere.iter().map(|note| note.finding.id).collect(),
            settled: Vec::new(),
            blocked_in_a_row: 0,
        };
        let findings = self
            .excused
            .iter()
            .map(|id| (*id, Decision::Accept))
            .collect();
        let decided = Decided {
            by: String::new(),
            decision: Decision::Accept,
            reason: "".into(),
            findings,
        };
        Past {
            pages: pages
                .filter_map(|(name, page)| Some(page.clone()?.upgrade(Digest::of(name), None)))
                .collect(),
            elsewhere: vec![elsewhere.upgrade(Digest::default(), None)],
            decisions: vec![PastDecision {
                content: Digest::default(),
                target: None,
                decided,
            }],
            ..Past::default()
        }
    }
}

impl From<&NotebookPage> for v1::Page {
    fn from(page: &NotebookPage) -> Self {
        let (mut open, mut blocking, mut settled) = (Vec::new(), Vec::new(), Vec::new());
        for mut note in page.notes.iter().cloned() {
            match &note.state {
                FindingState::Open(record) => {
                    if record.has_blocked {
                        blocking.push(note.finding.id);
                    }
                    open.push(note);
                }
                FindingState::Fixed { .. } | FindingState::Excused { .. } => {
                    note.finding.severity = note.finding.severity.max(Severity::Major);
                    settled.push(note);
                }
                FindingState::Noted(Remark::Suggestion) => settled.push(note),
                FindingState::Noted(_) | FindingState::SameAs(_) => {}
            }
        }
        let (sketch, read_by_quorum) = (page.fingerprint.clone(), page.read.clone());
        Self {
            sketch,
            read_by_quorum,
            open,
            blocking,
            settled,
            blocked_in_a_row: page.blocked_in_a_row,
        }
    }
}

impl Notebook {
    #[deprecated = "use `recall`"]
    pub fn open(history: &History, content: Digest, now: &Sketch, case: &Case) -> Self {
        recall(
            &history.to_past(),
            &Revision {
                content,
                target: None,
                fingerprint: now,
                parts: &case.parts,
                panel: content.tag(),
            },
        )
    }
}

impl v1::Page {
    /// Nothing is written unless some part reached quorum.
    #[deprecated = "use `NotebookPage::write`"]
    pub fn write(case: &Case, outcome: &Outcome, content: Digest, sketch: Sketch) -> Option<Self> {
        let page = NotebookPage::write(
            &Revision {
                content,
                target: None,
                fingerprint: &sketch,
                parts: &case.parts,
                panel: content.tag(),
            },
            &case.notebook,
            outcome,
        );
        if page.read.is_empty() {
            None
        } else {
            Some(Self::from(&page))
        }
    }
}

impl Memory {
    #[deprecated = "use `Memory::pages`"]
    pub fn history(&self, content: Digest) -> History {
        History::of(
            &Past {
                pages: self.pages(),
                ..Past::default()
            },
            content,
        )
    }
}
