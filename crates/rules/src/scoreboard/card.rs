//! One content's scorecard: each model's ballots and dissents, and what became of them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    BANDS, Count, Dissent, Fact, Measure, Truth,
    dissent::{DissentKind, DissentOutcome},
    testimony::Testimony,
};
use crate::{
    FindingId, Fraction, Status,
    count::peers_on,
    reading::Vote,
    report::finding_label,
    settings::Model,
    verdict::{CountedBallot, NonVote, Outcome, Raiser},
};

/// Holds hashes in place of words, so that it is derived from the record alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    pub(super) ballots: Vec<ScoredBallot>,
    pub dissents: Vec<Dissent>,
    /// For each part, the findings that blocked it, or nothing if the panel did not settle it.
    pub(super) parts: Vec<Option<Vec<FindingId>>>,
    /// Who offered each patch that was debated, and whether the panel backed it.
    patches: Vec<(Model, bool)>,
    /// The models that have been counted as having held this content.
    holders: Vec<Model>,
    /// With the other wordings that the report leaves out.
    pub(super) blocking: Vec<FindingId>,
    pub(super) testimony: Testimony,
    /// As far as people have said.
    pub truth: Option<Truth>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ScoredBallot {
    pub model: Model,
    pub part: usize,
    pub vote: Vote,
    pub confidence: Fraction,
    pub non_vote: Option<NonVote>,
}

impl Card {
    pub fn new(outcome: &Outcome) -> Self {
        let blocking = outcome
            .all_rulings()
            .filter(|ruling| ruling.status == Status::Blocking);
        let offered = outcome
            .rulings
            .iter()
            .filter(|ruling| ruling.finding.patch.is_some() && !ruling.rounds.is_empty());
        let patches = offered.filter_map(|ruling| {
            Some((
                ruling.source.model()?.clone(),
                ruling.backed_patch().is_some(),
            ))
        });
        let mut card = Self {
            patches: patches.collect(),
            blocking: blocking.map(|ruling| ruling.finding.id).collect(),
            ..Self::default()
        };
        let groups = outcome
            .rulings
            .iter()
            .into_group_map_by(|ruling| ruling.group);
        let by_part = outcome
            .rulings
            .iter()
            .into_group_map_by(|ruling| ruling.part);
        for (index, ruling) in outcome
            .rulings
            .iter()
            .enumerate()
            .filter(|(_, ruling)| ruling.finding.severity.is_serious())
        {
            let Some(model) = ruling.source.model() else {
                continue;
            };
            let group = &groups[&ruling.group];
            let is_alone = group
                .iter()
                .all(|other| other.source.model() == Some(model));
            let part = ruling.source.raiser().and(ruling.part);
            card.dissents.push(Dissent {
                label: Some(finding_label(index)),
                peers: peers_on(ruling, group.iter().copied()),
                is_alone,
                ..Dissent::grounded(model, part, &ruling.finding)
            });
        }
        for struck in outcome
            .struck
            .iter()
            .filter(|struck| struck.finding.severity.is_serious())
        {
            let part = struck.source.raiser().map(|_| struck.part);
            if let Some(model) = struck.source.model() {
                card.dissents
                    .push(Dissent::struck(model, part, &struck.finding));
            }
        }
        for (index, part) in outcome.parts.iter().enumerate() {
            for ballot in &part.ballots {
                card.add_ballot(index, ballot);
            }
            let rulings = || by_part.get(&Some(index)).into_iter().flatten();
            let blocking: Vec<_> = rulings()
                .filter(|r| r.status == Status::Blocking)
                .map(|r| r.finding.id)
                .collect();
            let is_doubtful = rulings().any(|r| {
                matches!(
                    r.status,
                    Status::Unresolved | Status::Coordination | Status::Advisory
                )
            });
            let is_decided = !blocking.is_empty() || (part.has_quorum && !is_doubtful);
            card.parts
                .push(if is_decided { Some(blocking) } else { None });
        }
        card
    }

    /// After the seat's findings on that part have been added.
    pub(super) fn add_ballot(&mut self, part: usize, ballot: &CountedBallot) {
        let (model, Some(cast)) = (&ballot.model, &ballot.cast) else {
            return;
        };
        if cast.vote == Vote::Fail && !self.has_dissent(model, part) {
            self.dissents.push(Dissent::new(
                model,
                Some(part),
                ballot.reason.digest(),
                DissentKind::BareVote,
            ));
        }
        self.ballots.push(ScoredBallot {
            model: model.clone(),
            part,
            vote: cast.vote,
            confidence: cast.confidence,
            non_vote: ballot.standing.non_vote(),
        });
    }

    fn has_dissent(&self, model: &Model, part: usize) -> bool {
        self.dissents
            .iter()
            .any(|dissent| dissent.model == *model && dissent.part == Some(part))
    }

    /// Takes the place of an earlier count of the same content, keeping what people said and what
    /// other seats did.
    pub fn replace(&mut self, earlier: Self) {
        let seated: Vec<_> = self
            .ballots
            .iter()
            .map(|ballot| &ballot.model)
            .chain(self.dissents.iter().map(|d| &d.model))
            .cloned()
            .collect();
        for dissent in &mut self.dissents {
            dissent.take_over_from(&earlier.dissents);
        }
        let absent = earlier
            .dissents
            .into_iter()
            .filter(|dissent| !seated.contains(&dissent.model));
        self.dissents.extend(absent.map(|dissent| Dissent {
            label: None,
            ..dissent
        }));
        self.ballots.extend(
            earlier
                .ballots
                .into_iter()
                .filter(|ballot| !seated.contains(&ballot.model)),
        );
        self.testimony = earlier.testimony;
        self.holders = earlier.holders;
        self.weigh();
    }

    /// Counts once what a model says again on a later push. The first dissent then shares the fate
    /// of its repeats.
    pub fn follow(&mut self, earlier: &mut Self) {
        for later in &mut self.dissents {
            if let Some(first) = earlier
                .dissents
                .iter_mut()
                .find(|first| !first.is_repeat && first.is_repeated_by(later))
            {
                later.is_repeat = true;
                first.share_fate_with(later.ids());
                first.peers = first.peers.or(later.peers);
            }
        }
    }

    /// An open dissent survives if a later revision's panel carries it. Being fixed says nothing
    /// about whether it was real.
    pub fn hear_of(&mut self, later: &Outcome) {
        let carried = later
            .rulings
            .iter()
            .filter(|r| r.source == Raiser::Notebook && peers_on(r, &later.rulings) == Some(true));
        for ruling in carried {
            for dissent in &mut self.dissents {
                if dissent.ids().contains(&ruling.finding.id) {
                    dissent.peers.get_or_insert(true);
                }
            }
        }
    }

    /// Notes that `model` had a part in a hold, and says whether that is news. A retry is no second hold.
    pub fn note_holder(&mut self, model: &Model) -> bool {
        let is_new = !self.holders.contains(model);
        self.holders.extend(is_new.then(|| model.clone()));
        is_new
    }

    /// What a ballot is scored against. Returns None if it counts neither for nor against its model.
    fn is_defective_for(&self, model: &Model, part: usize) -> Option<bool> {
        let own = self
            .dissents
            .iter()
            .filter(|dissent| dissent.model == *model && dissent.part == Some(part));
        let may_be_right = own
            .into_iter()
            .any(|dissent| dissent.fate() != DissentOutcome::Fell);
        self.is_defective(part)
            .filter(|is_defective| *is_defective || !may_be_right)
    }

    pub fn facts(&self) -> Vec<Fact> {
        let mut facts: Vec<_> = self
            .dissents
            .iter()
            .flat_map(|d| d.counts().into_iter().map(|count| count.once(&d.model)))
            .collect();
        for (model, is_backed) in &self.patches {
            let count = if *is_backed {
                Count::PatchesBacked
            } else {
                Count::PatchesRejected
            };
            facts.push(count.once(model));
        }
        for ScoredBallot {
            model,
            part,
            vote,
            confidence,
            non_vote,
        } in &self.ballots
        {
            facts.push(Count::Ballots.once(model));
            if self.has_dissent(model, *part) {
                facts.push(Count::Dissenting.once(model));
            }
            match non_vote {
                Some(cause) => facts.extend(Fact::of_non_vote(model, *cause)),
                None => facts.push(Count::Counted.once(model)),
            }
            let failed = *vote == Vote::Fail;
            if let Some(is_defective) = self.is_defective_for(model, *part) {
                let band = BANDS
                    .into_iter()
                    .find(|band| *confidence < Fraction::percent(*band))
                    .unwrap_or(100);
                let amount = (f64::from(*confidence) * 1e6).round() as i64;
                facts.push(Fact {
                    amount,
                    ..Measure::Calibration {
                        band,
                        was_right: failed == is_defective,
                    }
                    .once(model)
                });
                let vote = match (is_defective, failed) {
                    // A fail vote that does not count has caught nothing.
                    (true, true) => non_vote.is_none().then_some(Count::DefectsFailed),
                    (true, false) => Some(Count::DefectsPassed),
                    (false, true) => Some(Count::CleanFailed),
                    (false, false) => Some(Count::CleanPassed),
                };
                facts.extend(vote.map(|count| count.once(model)));
            }
            for other in self
                .ballots
                .iter()
                .filter(|other| other.part == *part && other.model > *model)
            {
                facts.push(
                    Measure::Pair {
                        other: other.model.clone(),
                        failed,
                        other_failed: other.vote == Vote::Fail,
                    }
                    .once(model),
                );
            }
        }
        facts
    }
}
