//! A change's defects, each once however often and in whatever words it was raised.

use itertools::Itertools;

use super::{FindingState, Note, NotebookPage, Remark};
use crate::{
    Digest, FindingId, RunId, Status,
    people::{Decided, Decision},
    reading::Finding,
    verdict::{Outcome, Ruling},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Defect {
    /// The wording whose fate is the most pressing.
    pub finding: Finding,
    /// The contents on which its wordings were first raised.
    pub origins: Vec<Digest>,
    pub fate: Fate,
    /// Each of the latest runs whose report gave it another status than the one before.
    pub turns: Vec<(RunId, Status)>,
}

/// From the most pressing to the least.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Denied {
        by: String,
    },
    Stands(Status),
    Excused {
        by: String,
    },
    Fixed {
        on: Digest,
    },
    /// A remark that the latest push did not draw again.
    Gone,
}

impl Fate {
    /// A defect that is raised again as a mere remark keeps the fate that it had.
    fn is_a_remark(&self) -> bool {
        matches!(self, Self::Stands(status) if !status.is_open()) || *self == Self::Gone
    }
}

/// One finding, with what each run's report said of it.
struct FindingWording<'a> {
    finding: &'a Finding,
    note: Option<&'a Note>,
    /// The finding whose fate it shares, which may be itself.
    kept: FindingId,
    rulings: Vec<(RunId, &'a Ruling)>,
}

impl FindingWording<'_> {
    fn in_shared_runs(&self, other: &Self, test: impl Fn(&Ruling, &Ruling) -> bool) -> bool {
        let mut pairs = self.rulings.iter().cartesian_product(&other.rulings);
        pairs.any(|((run, own), (other_run, theirs))| run == other_run && test(own, theirs))
    }

    fn is_like(&self, other: &Self) -> bool {
        let is_reworded = self.finding.place.mark == other.finding.place.mark
            && self.finding.resembles(other.finding);
        is_reworded
            || self.kept == other.kept
            || self.in_shared_runs(other, |own, theirs| own.group == theirs.group)
    }

    /// Whether a push fixed one and left the other open, as with one mistake on two lines.
    fn is_apart_from(&self, other: &Self) -> bool {
        self.in_shared_runs(other, |own, theirs| {
            let statuses = [own.status, theirs.status];
            statuses.contains(&Status::Fixed) && statuses.iter().any(|status| status.is_open())
        })
    }
}

impl NotebookPage {
    /// `outcomes` end with this page's own, and `decided` is what a person has said of that since.
    pub fn defects(
        &self,
        outcomes: &[(RunId, &Outcome)],
        decided: Option<&Decided>,
    ) -> Vec<Defect> {
        let mut defects: Vec<Vec<FindingWording>> = Vec::new();
        for wording in self.wordings(outcomes) {
            let mut joined = vec![wording];
            while let Some(index) = defects.iter().position(|defect| are_one(defect, &joined)) {
                joined.splice(..0, defects.remove(index));
            }
            defects.push(joined);
        }
        let latest = outcomes.last().map(|(_, outcome)| *outcome);
        defects
            .iter()
            .filter_map(|wordings| defect(wordings, latest, decided))
            .collect()
    }

    /// Those of this page, and those that a report published and the notebook has since let go.
    fn wordings<'a>(&'a self, outcomes: &[(RunId, &'a Outcome)]) -> Vec<FindingWording<'a>> {
        let rulings = outcomes
            .iter()
            .flat_map(|(run, outcome)| outcome.all_rulings().map(|ruling| (*run, ruling)))
            .collect_vec();
        let mut by_finding = rulings
            .iter()
            .copied()
            .into_group_map_by(|(_, ruling)| ruling.finding.id);
        let noted = self.notes.iter().map(|note| (&note.finding, Some(note)));
        let published = rulings
            .iter()
            .filter(|(_, ruling)| ruling.status.is_published());
        let all = noted
            .chain(published.map(|(_, ruling)| (&ruling.finding, None)))
            .unique_by(|(finding, _)| finding.id);
        all.map(|(finding, note)| FindingWording {
            finding,
            note,
            kept: note
                .and_then(|note| self.kept_for(note))
                .map_or(finding.id, Note::id),
            rulings: by_finding.remove(&finding.id).unwrap_or_default(),
        })
        .collect()
    }
}

fn are_one(these: &[FindingWording], those: &[FindingWording]) -> bool {
    let pairs = || these.iter().cartesian_product(those);
    pairs().any(|(one, other)| one.is_like(other))
        && !pairs().any(|(one, other)| one.is_apart_from(other))
}

fn defect(
    wordings: &[FindingWording],
    latest: Option<&Outcome>,
    decided: Option<&Decided>,
) -> Option<Defect> {
    let fates = wordings.iter().filter_map(|wording| {
        let fate = wording
            .note
            .map_or(Some(Fate::Gone), |note| fate(note, latest, decided))?;
        Some((fate, wording.finding))
    });
    let (fate, finding) = fates.min_by_key(|(fate, _)| (fate.is_a_remark(), fate.clone()))?;
    let rulings = wordings.iter().flat_map(|wording| &wording.rulings);
    let statuses = rulings
        .map(|(run, ruling)| (*run, ruling.status))
        .filter(|(_, status)| status.is_published());
    let most_pressing = statuses.sorted().dedup_by(|one, other| one.0 == other.0);
    Some(Defect {
        finding: finding.clone(),
        origins: wordings
            .iter()
            .filter_map(|wording| Some(wording.note?.origin))
            .unique()
            .collect(),
        fate,
        turns: most_pressing
            .dedup_by(|one, other| one.1 == other.1)
            .collect(),
    })
}

/// Nothing for a wording that shares another's.
fn fate(note: &Note, outcome: Option<&Outcome>, decided: Option<&Decided>) -> Option<Fate> {
    Some(match &note.state {
        FindingState::Open(_) => {
            match decided.and_then(|decided| Some((decided.on(note.id())?, decided.by.clone()))) {
                Some((Decision::Deny, by)) => Fate::Denied { by },
                Some((_, by)) => Fate::Excused { by },
                None => {
                    let mut rulings = outcome.iter().flat_map(|outcome| outcome.all_rulings());
                    let ruling = rulings.find(|ruling| ruling.finding.id == note.id());
                    Fate::Stands(ruling.map_or(Status::Unresolved, |ruling| ruling.status))
                }
            }
        }
        FindingState::Fixed { on, .. } => Fate::Fixed { on: *on },
        FindingState::Excused { by, .. } => Fate::Excused { by: by.clone() },
        FindingState::Noted(Remark::Suggestion) => Fate::Stands(Status::Suggestion),
        FindingState::Noted(Remark::Advisory) => Fate::Stands(Status::Advisory),
        FindingState::Noted(Remark::Coordination) => Fate::Stands(Status::Coordination),
        FindingState::SameAs(_) => return None,
    })
}
