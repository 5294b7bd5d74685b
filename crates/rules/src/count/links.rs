//! Which findings the voters call one defect.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::{grouping::connected, tally::is_majority};
use crate::{
    FindingId,
    settings::Model,
    verdict::{Ruling, Voice},
};

/// What each voter said. A voter who links A to B and C to B has linked A to C.
pub(super) struct Links(Vec<VoterLinks>);

struct VoterLinks {
    /// Equal for the findings that this voter linked.
    sets: HashMap<FindingId, usize>,
    has_failed: bool,
}

impl VoterLinks {
    fn of(voices: &[(FindingId, &Voice)]) -> Self {
        let pairs = voices
            .iter()
            .filter_map(|(id, voice)| Some((*id, voice.counted_stance()?.same_as?)));
        Self {
            sets: sets(&pairs.collect_vec()),
            has_failed: voices.iter().any(|(_, voice)| voice.has_failed()),
        }
    }

    fn joins(&self, a: FindingId, b: FindingId) -> bool {
        self.sets
            .get(&a)
            .is_some_and(|set| self.sets.get(&b) == Some(set))
    }
}

impl Links {
    pub fn of(rulings: &[Ruling]) -> Self {
        let mut by_voter = BTreeMap::<&Model, Vec<_>>::new();
        for ruling in rulings {
            for voice in ruling.rounds.iter().flat_map(|hearing| &hearing.voices) {
                by_voter
                    .entry(&voice.model)
                    .or_default()
                    .push((ruling.finding.id, voice));
            }
        }
        Self(
            by_voter
                .values()
                .map(|voices| VoterLinks::of(voices))
                .collect(),
        )
    }

    fn most(&self, test: impl Fn(&VoterLinks) -> bool) -> bool {
        is_majority(
            self.0.iter().filter(|voter| test(voter)).count(),
            self.0.len(),
        )
    }

    /// Gives each ruling the findings that more than half of the voters linked it to, directly or
    /// through others.
    pub fn record(&self, rulings: &mut [Ruling]) {
        let named = self
            .0
            .iter()
            .flat_map(|voter| voter.sets.keys().copied())
            .sorted()
            .dedup()
            .collect_vec();
        let pairs = named.iter().copied().tuple_combinations();
        let sets = sets(
            &pairs
                .filter(|(a, b)| self.most(|voter| voter.joins(*a, *b)))
                .collect_vec(),
        );
        for ruling in rulings {
            let id = ruling.finding.id;
            if let Some(set) = sets.get(&id) {
                ruling.same_as = named
                    .iter()
                    .copied()
                    .filter(|other| *other != id && sets.get(other) == Some(set))
                    .collect();
            }
        }
    }

    /// Whether they could have been linked if no call had failed.
    pub fn might_join(&self, a: &Ruling, b: &Ruling) -> bool {
        self.most(|voter| voter.has_failed || voter.joins(a.finding.id, b.finding.id))
    }
}

fn sets(pairs: &[(FindingId, FindingId)]) -> HashMap<FindingId, usize> {
    let ids = pairs
        .iter()
        .flat_map(|(a, b)| [*a, *b])
        .unique()
        .collect_vec();
    let index: HashMap<_, _> = ids.iter().copied().zip(0..).collect();
    let sets = connected(ids.len(), pairs.iter().map(|(a, b)| (index[a], index[b])));
    ids.into_iter().zip(sets).collect()
}
