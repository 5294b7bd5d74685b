//! What a CI job remembers from one push to the next.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{
    Digest, FindingId, VerdictKind,
    notebook::{FindingState, Note, NotebookPage, v1},
    reading::{Answer, Circumstances},
};

/// The revisions of one pull request, oldest first. With no ledger to keep them, a CI job keeps
/// them in its comment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory(Vec<Remembered>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    pub content: Digest,
    pub prompt_version: u32,
    /// A hold, for a job that had not finished.
    pub verdict: VerdictKind,
    /// Absent if there was no room for them.
    pub answers: Option<Vec<Answer>>,
    /// What version 1 wrote in place of `notebook`.
    pub page: Option<v1::Page>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notebook: Option<NotebookPage>,
    /// Whether the seats could read the repository.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub had_source: bool,
}

impl Remembered {
    fn target(&self) -> Option<&str> {
        self.notebook.as_ref()?.target.as_deref()
    }

    fn circumstances(&self) -> Circumstances {
        Circumstances {
            has_source: self.had_source,
            target: self.target().map(str::to_owned),
            ..Circumstances::default()
        }
    }

    fn notes(&self) -> impl Iterator<Item = &Note> {
        self.notebook.iter().flat_map(|page| &page.notes)
    }

    pub fn open_findings(&self) -> impl Iterator<Item = FindingId> {
        let open = self
            .notes()
            .filter(|note| matches!(note.state, FindingState::Open(_)));
        open.map(Note::id)
    }

    fn has_raised(&self, id: FindingId) -> bool {
        let answers = self.answers.iter().flatten();
        let inspections = answers.filter_map(|answer| answer.reply.inspection());
        inspections
            .flat_map(|read| &read.findings)
            .any(|finding| finding.id == id)
    }

    /// Makes its page add its open findings to the pages before it, and settle none of theirs.
    fn into_addition(mut self) -> Self {
        if let Some(page) = &mut self.notebook {
            page.notes
                .retain(|note| matches!(note.state, FindingState::Open(_)));
            page.is_interrupted = true;
        }
        self
    }

    /// Whether it has a page that lists every finding so far.
    fn is_complete(&self) -> bool {
        self.notebook
            .as_ref()
            .map_or(self.page.is_some(), |page| !page.is_interrupted)
    }

    fn upgrade(&mut self) {
        if let Some(page) = self.page.take() {
            self.notebook
                .get_or_insert_with(|| page.upgrade(self.content, None));
        }
    }
}

impl Memory {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The last revision of this content whose answers a review under `now` trusts.
    pub fn trusted(
        &self,
        content: Digest,
        prompt_version: u32,
        now: &Circumstances,
    ) -> Option<&Remembered> {
        self.0.iter().rfind(|revision| {
            revision.content == content
                && revision.prompt_version == prompt_version
                && now.trusts(&revision.circumstances())
        })
    }

    /// The answers of the [trusted](Self::trusted) revision that count again.
    pub fn answers(
        &self,
        content: Digest,
        prompt_version: u32,
        now: &Circumstances,
    ) -> Vec<Answer> {
        let Some(last) = self.trusted(content, prompt_version, now) else {
            return Vec::new();
        };
        let answers = last.answers.iter().flatten();
        answers
            .filter(|answer| answer.stands(Some(last.verdict), false))
            .cloned()
            .collect()
    }

    pub fn pages(&self) -> Vec<NotebookPage> {
        let mut pages = Vec::new();
        for mut revision in self.0.iter().cloned() {
            // Version 1 wrote no page without a quorum, so what was raised then is only in the
            // answers.
            let raised = v1::raised_in(revision.content, revision.answers.iter().flatten());
            revision.upgrade();
            pages.push(revision.notebook.unwrap_or(raised));
        }
        pages
    }

    /// The revisions that say what is open now: the last complete one, and those after it.
    fn current(&self) -> &[Remembered] {
        &self.0[self
            .0
            .iter()
            .rposition(Remembered::is_complete)
            .unwrap_or(0)..]
    }

    /// Whether another job has left a finding open here that the job behind `own` never heard. That
    /// job began from `start`.
    pub fn has_news_for(&self, own: &Remembered, start: &Self) -> bool {
        let known_at_start = start.current().iter().flat_map(Remembered::open_findings);
        let heard: HashSet<_> = known_at_start.chain(own.notes().map(Note::id)).collect();
        self.current().iter().any(|revision| {
            // The job itself saves each finding as it is raised, and may have dismissed it since.
            let is_own_progress = |id| !revision.is_complete() && own.has_raised(id);
            revision
                .open_findings()
                .any(|id| !heard.contains(&id) && !is_own_progress(id))
        })
    }

    /// Whether each finding that `revision` left open is noted here.
    pub fn has_findings_of(&self, revision: &Remembered) -> bool {
        let notes = self.current().iter().flat_map(Remembered::notes);
        let noted: HashSet<_> = notes.map(Note::id).collect();
        revision.open_findings().all(|id| noted.contains(&id))
    }

    /// Takes in what is open in the notebook that another job wrote beside this one.
    pub fn join(&mut self, other: &Self) {
        for revision in other.current() {
            if !self.0.contains(revision) {
                self.0.push(revision.clone().into_addition());
            }
        }
    }

    /// Adds the revision of a job that began from `start`. It ends no finding that another job has
    /// raised meanwhile.
    pub fn remember_since(&mut self, start: &Self, revision: Remembered) {
        if self.has_news_for(&revision, start) {
            self.0.push(revision.into_addition());
        } else {
            self.remember(revision);
        }
    }

    pub fn remember(&mut self, revision: Remembered) {
        let is_replaced = |last: &mut Remembered| {
            (last.content, last.target()) == (revision.content, revision.target())
                && (revision.is_complete() || !last.is_complete())
        };
        self.0.pop_if(is_replaced);
        self.0.push(revision);
    }

    /// Gives up the least important thing that is left, or returns false. Open findings and the
    /// last verdict stay.
    pub fn shrink(&mut self) -> bool {
        // The one before the last stays too, because it says what code is untouched.
        if self
            .0
            .iter()
            .skip(1)
            .filter(|revision| revision.is_complete())
            .count()
            >= 2
        {
            self.0.remove(0);
            return true;
        }
        for revision in &mut self.0 {
            revision.upgrade();
            if revision.notebook.as_mut().is_some_and(NotebookPage::shrink) {
                return true;
            }
        }
        if self.0.iter().skip(1).any(Remembered::is_complete) {
            self.0.remove(0);
            return true;
        }
        self.0
            .iter_mut()
            .any(|revision| revision.answers.take().is_some())
    }
}
