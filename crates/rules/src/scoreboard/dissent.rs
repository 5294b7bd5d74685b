//! One objection, and its three trials: by the facts, by its peers and by people.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Count;
use crate::{
    Digest, FindingId,
    reading::{ClaimWords, Finding, LineMark, StruckFinding},
    settings::Model,
};

crate::vocabulary! {
    pub enum DissentOutcome {
        Survived,
        Fell,
        Open,
    }
}

/// A finding raised as serious, or a fail vote with no such finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dissent {
    pub model: Model,
    pub(super) part: Option<usize>,
    /// Its id in the run's report, if it is there.
    pub label: Option<String>,
    /// The finding's claim, or the ballot's reason.
    pub words: Digest,
    pub(super) kind: DissentKind,
    /// Whether its peers carried it or cleared it, if they did either.
    pub peers: Option<bool>,
    pub people: Option<bool>,
    pub(super) is_alone: bool,
    /// The same model said it about an earlier revision, where it is counted.
    pub(super) is_repeat: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum DissentKind {
    BareVote,
    Struck,
    /// `ids` are the finding's own, and those of others whose fate is its fate.
    Grounded {
        ids: Vec<FindingId>,
        mark: LineMark,
        gist: ClaimWords,
    },
}

impl Dissent {
    pub(super) fn new(
        model: &Model,
        part: Option<usize>,
        words: Digest,
        kind: DissentKind,
    ) -> Self {
        Self {
            model: model.clone(),
            part,
            label: None,
            words,
            kind,
            peers: None,
            people: None,
            is_alone: false,
            is_repeat: false,
        }
    }

    pub(super) fn grounded(model: &Model, part: Option<usize>, finding: &Finding) -> Self {
        let kind = DissentKind::Grounded {
            ids: vec![finding.id],
            mark: finding.place.mark.clone(),
            gist: finding.gist.clone(),
        };
        Self::new(model, part, finding.claim.digest(), kind)
    }

    pub(super) fn struck(model: &Model, part: Option<usize>, finding: &StruckFinding) -> Self {
        Self::new(model, part, finding.claim.digest(), DissentKind::Struck)
    }

    pub(super) fn ids(&self) -> &[FindingId] {
        if let DissentKind::Grounded { ids, .. } = &self.kind {
            ids
        } else {
            &[]
        }
    }

    pub(super) fn share_fate_with(&mut self, others: &[FindingId]) {
        if let DissentKind::Grounded { ids, .. } = &mut self.kind {
            *ids = ids.iter().chain(others).copied().unique().collect();
        }
    }

    /// Keeps what was known of the same dissent in an earlier count of its content.
    pub(super) fn take_over_from(&mut self, earlier: &[Self]) {
        let is_same = |then: &&Self| {
            (&then.model, then.words, then.ids().first())
                == (&self.model, self.words, self.ids().first())
        };
        if let Some(then) = earlier.iter().find(is_same) {
            self.share_fate_with(then.ids());
            self.peers = self.peers.or(then.peers);
            self.is_repeat = then.is_repeat;
        }
    }

    pub(super) fn is_repeated_by(&self, later: &Self) -> bool {
        self.model == later.model
            && match (&self.kind, &later.kind) {
                (
                    DissentKind::Grounded { mark, gist, .. },
                    DissentKind::Grounded {
                        mark: again,
                        gist: said,
                        ..
                    },
                ) => mark == again && gist.overlaps(said),
                (DissentKind::Struck, DissentKind::Struck) => self.words == later.words,
                _ => false,
            }
    }

    pub fn is_grounded(&self) -> bool {
        !self.ids().is_empty()
    }

    /// A person's ruling outranks the panel's.
    pub fn fate(&self) -> DissentOutcome {
        match self.people.or(self.peers) {
            None if !self.is_grounded() => DissentOutcome::Fell,
            Some(true) => DissentOutcome::Survived,
            Some(false) => DissentOutcome::Fell,
            None => DissentOutcome::Open,
        }
    }

    pub fn counts(&self) -> Vec<Count> {
        let either =
            |trial: Option<bool>, yes, no| trial.map(|passed| if passed { yes } else { no });
        let fate = self.fate();
        let counts = [
            Some(Count::Raised),
            either(Some(self.is_grounded()), Count::Grounded, Count::Ungrounded),
            either(self.peers, Count::Carried, Count::Cleared),
            either(self.people, Count::Upheld, Count::Overturned),
            Some(match fate {
                DissentOutcome::Survived => Count::Survived,
                DissentOutcome::Fell => Count::Fell,
                DissentOutcome::Open => Count::Open,
            }),
            (fate == DissentOutcome::Survived && self.is_alone).then_some(Count::FoundAlone),
        ];
        counts
            .into_iter()
            .flatten()
            .filter(|_| !self.is_repeat)
            .collect()
    }
}
