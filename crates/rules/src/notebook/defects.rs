//! A change's defects, each once however often and in whatever words it was raised.

use itertools::Itertools;

use super::{FindingState, Note, NotebookPage, Remark};
use crate::{
    Digest, FindingId, Status,
    people::{Decided, Decision},
    reading::Finding,
    verdict::Outcome,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Defect {
    /// The wording whose fate is the most pressing.
    pub finding: Finding,
    /// The contents on which its wordings were first raised.
    pub origins: Vec<Digest>,
    pub fate: Fate,
}

/// From the most pressing to the least.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Denied { by: String },
    Stands(Status),
    Excused { by: String },
    Fixed { on: Digest },
}

impl Fate {
    /// A defect that is raised again as a mere remark keeps the fate that it had.
    fn is_a_remark(&self) -> bool {
        matches!(self, Self::Stands(status) if !status.is_open())
    }
}

impl NotebookPage {
    /// `outcomes` end with this page's own, and `decided` is what a person has said of that since.
    pub fn defects(&self, outcomes: &[&Outcome], decided: Option<&Decided>) -> Vec<Defect> {
        let groups = |id: FindingId| {
            let rulings = outcomes
                .iter()
                .enumerate()
                .flat_map(|(run, outcome)| outcome.all_rulings().map(move |ruling| (run, ruling)));
            let own = rulings.filter(|(_, ruling)| ruling.finding.id == id);
            own.map(|(run, ruling)| (run, ruling.group)).collect_vec()
        };
        let kept = |note: &Note| self.kept_for(note).unwrap_or(note).id();
        let notes = self
            .notes
            .iter()
            .map(|note| (note, groups(note.id())))
            .collect_vec();
        let mut defects: Vec<Vec<&(&Note, _)>> = Vec::new();
        for wording @ (note, groups) in &notes {
            let is_same = |(other, theirs): &&(&Note, Vec<_>)| {
                let is_reworded = note.finding.place.mark == other.finding.place.mark
                    && note.finding.resembles(&other.finding);
                is_reworded
                    || kept(note) == kept(other)
                    || groups.iter().any(|group| theirs.contains(group))
            };
            let joined = defects.extract_if(.., |defect| defect.iter().any(is_same));
            let joined = joined.flatten().chain([wording]).collect();
            defects.push(joined);
        }

        let defects = defects.into_iter().filter_map(|wordings| {
            let fates = wordings
                .iter()
                .filter_map(|(note, _)| Some((fate(note, outcomes.last(), decided)?, *note)));
            let (fate, note) = fates.min_by_key(|(fate, _)| (fate.is_a_remark(), fate.clone()))?;
            let origins = wordings
                .iter()
                .map(|(note, _)| note.origin)
                .unique()
                .collect();
            Some(Defect {
                finding: note.finding.clone(),
                origins,
                fate,
            })
        });
        defects.collect()
    }
}

/// Nothing for a wording that shares another's.
fn fate(note: &Note, outcome: Option<&&Outcome>, decided: Option<&Decided>) -> Option<Fate> {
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
