//! Rounds two and three: from stances to each voter's position.

use itertools::Itertools;

use super::{Pending, ballots::Voter, part::PartCount, tally::VoteTally};
use crate::{
    FindingId, Fraction,
    reading::{
        Call, Exhibit, Failure, Finding, Question, Reply, Round, Severity, Stance, StanceWord,
    },
    settings::Model,
    verdict::{Discount, Hearing, Position, Ruling, Voice},
};

const MOST_NEIGHBOURS: usize = 3;

impl PartCount<'_> {
    /// Adds the rounds to each ruling, and returns the voters whose calls failed.
    pub(super) fn debate(
        &self,
        voters: &[Voter],
        rulings: &mut [Ruling],
    ) -> Pending<Vec<(Model, Failure)>> {
        let mut silenced = self.hold(Round::Debate, voters, rulings.iter_mut().collect())?;
        let contested = rulings
            .iter_mut()
            .filter(|ruling| VoteTally::of(ruling).is_contested());
        silenced.extend(self.hold(Round::Rebuttal, voters, contested.collect())?);
        Ok(silenced)
    }

    fn hold(
        &self,
        round: Round,
        voters: &[Voter],
        rulings: Vec<&mut Ruling>,
    ) -> Pending<Vec<(Model, Failure)>> {
        let calls: Vec<_> = voters
            .iter()
            .flat_map(|voter| self.calls_lacking(round, voter, &rulings))
            .collect();
        if !calls.is_empty() {
            return Err(calls);
        }
        let mut silenced = Vec::new();
        for ruling in rulings {
            let mut voices = Vec::new();
            for voter in voters {
                let reply = self.reply_on(round, voter, ruling);
                if let Some(Reply::Failed(failure)) = reply {
                    silenced.push((voter.model.clone(), failure.clone()));
                }
                voices.push(self.voice(round, voter, ruling, reply));
            }
            ruling.rounds.push(Hearing { round, voices });
        }
        Ok(silenced)
    }

    fn reply_on(&self, round: Round, voter: &Voter, ruling: &Ruling) -> Option<&Reply> {
        self.transcript
            .reply_on(&voter.model, self.part(), round, ruling.finding.id)
    }

    fn calls_lacking(&self, round: Round, voter: &Voter, rulings: &[&mut Ruling]) -> Vec<Call> {
        // In round three each finding brings its arguments, and so takes more room.
        let per_call = if round == Round::Debate {
            self.case.findings_per_call
        } else {
            self.case.findings_per_call / 3
        };
        let lacking = rulings
            .iter()
            .filter(|ruling| self.reply_on(round, voter, ruling).is_none())
            .collect_vec();
        let mut calls = Vec::new();
        for asked in lacking.chunks(per_call.max(1)) {
            let mut exhibits = asked
                .iter()
                .map(|ruling| exhibit(ruling, &voter.model))
                .collect_vec();
            if round == Round::Debate {
                let is_asked =
                    |finding: &&Finding| asked.iter().any(|ruling| ruling.finding.id == finding.id);
                let others = rulings
                    .iter()
                    .map(|ruling| &ruling.finding)
                    .filter(|finding| !is_asked(finding));
                for exhibit in &mut exhibits {
                    exhibit.neighbours = self.neighbours(&exhibit.finding, others.clone());
                }
            }
            calls.push(self.call(&voter.model, Question::Stances { round, exhibits }));
        }
        calls
    }

    /// What `finding` may be another wording of: `others` in this debate, and findings that are
    /// settled.
    fn neighbours<'f>(
        &'f self,
        finding: &Finding,
        others: impl Iterator<Item = &'f Finding>,
    ) -> Vec<Finding> {
        let settled = self.case.notebook.settled.iter().map(|note| &note.finding);
        let unlike = settled.filter(|other| other.id != finding.id && !other.resembles(finding));
        let excused = self
            .case
            .notebook
            .excused
            .iter()
            .map(|excused| &excused.finding);
        let excused = excused
            .filter(|other| other.id != finding.id && other.place.is_within_reach(&finding.place));
        let near = others
            .chain(unlike)
            .filter(|other| other.place.is_near(&finding.place));
        let near = near.chain(excused).unique_by(|other| other.id);
        near.sorted_by_key(|other| other.place.at.abs_diff(finding.place.at))
            .take(MOST_NEIGHBOURS)
            .cloned()
            .collect()
    }

    /// `stance`, with the citation and the reason that it left to the voter's stance on another wording.
    /// That one must have its own citation, count, and go the same way.
    fn with_borrowed_argument(&self, round: Round, voter: &Voter, stance: &Stance) -> Stance {
        let lender = stance
            .same_as
            .filter(|_| stance.has_no_citation)
            .and_then(|other| {
                let reply = self
                    .transcript
                    .reply_on(&voter.model, self.part(), round, other);
                stance_on(other, reply).ok()
            });
        let lends = |lender: &&Stance| {
            let counts = position(lender, false, self.policy.rule.vote_confidence).is_ok();
            counts && lender.word == stance.word && lender.is_serious() == stance.is_serious()
        };
        match lender.filter(lends) {
            Some(lender) => Stance {
                evidence: lender.evidence.clone(),
                cited: lender.cited.clone(),
                ..stance.clone()
            },
            None => stance.clone(),
        }
    }

    fn voice(&self, round: Round, voter: &Voter, ruling: &Ruling, reply: Option<&Reply>) -> Voice {
        let is_own = ruling.source.raiser() == Some(&voter.model);
        let stance = stance_on(ruling.finding.id, reply)
            .map(|stance| self.with_borrowed_argument(round, voter, stance));
        let floor = self.policy.rule.vote_confidence;
        let counted = stance
            .as_ref()
            .map_err(|discount| *discount)
            .and_then(|stance| position(stance, is_own, floor));
        let mut stance = stance.ok();
        if let Some(cited) = stance.as_mut().and_then(|stance| stance.cited.as_mut()) {
            cited.place.rebase(self.hunks);
        }
        Voice {
            model: voter.model.clone(),
            position: counted.unwrap_or_else(|discount| unspoken(round, voter, ruling, discount)),
            stance,
            discounted: counted.err(),
        }
    }
}

/// The finding as `viewer` sees it, with the arguments of the last round and none of the names.
pub(super) fn exhibit(ruling: &Ruling, viewer: &Model) -> Exhibit {
    let arguments = |is_for: bool| {
        let side = ruling
            .voices()
            .iter()
            .filter(|voice| voice.position.is_serious() == is_for);
        side.filter_map(|voice| Some(voice.argument()?.reason.clone()))
            .sorted_by_key(crate::Text::digest)
            .collect()
    };
    Exhibit {
        arguments_for: arguments(true),
        arguments_against: arguments(false),
        ..Exhibit::new(
            ruling.finding.clone(),
            ruling.source.raiser() == Some(viewer),
        )
    }
}

pub(crate) fn stance_on(finding: FindingId, reply: Option<&Reply>) -> Result<&Stance, Discount> {
    let Some(Reply::Stances(stances)) = reply else {
        return Err(Discount::NoReply);
    };
    match stances
        .iter()
        .filter(|stance| stance.finding == finding)
        .at_most_one()
    {
        Ok(stance) => stance.ok_or(Discount::NoStance),
        Err(_) => Err(Discount::TwoStances),
    }
}

/// The position of a voter with no counted stance. After a failed call it never helps to clear the
/// finding.
fn unspoken(round: Round, voter: &Voter, ruling: &Ruling, discount: Discount) -> Position {
    let severity = ruling.finding.severity;
    match round {
        Round::Rebuttal => {
            let before = ruling
                .voices()
                .iter()
                .find(|voice| voice.model == voter.model);
            before
                .map(|voice| voice.position)
                .filter(|position| position.is_serious())
                .unwrap_or(Position::Silent)
        }
        Round::Debate if ruling.source.raiser() != Some(&voter.model) => Position::Silent,
        Round::Debate if discount == Discount::NoReply && !severity.is_serious() => {
            Position::Silent
        }
        Round::Debate => confirming(severity, voter.confidence, true),
    }
}

fn position(stance: &Stance, is_own: bool, floor: Fraction) -> Result<Position, Discount> {
    let position = match stance.word {
        StanceWord::Refute if is_own => return Ok(Position::Against),
        StanceWord::Refute => Position::Against,
        StanceWord::Confirm => confirming(stance.severity, stance.confidence, stance.fixable_here),
    };
    if !stance.evidence.is_grounded {
        Err(Discount::Ungrounded)
    } else if !position.is_serious() && stance.confidence < floor {
        Err(Discount::LowConfidence)
    } else {
        Ok(position)
    }
}

fn confirming(severity: Severity, confidence: Fraction, fixable_here: bool) -> Position {
    if severity.is_serious() {
        Position::Serious {
            severity,
            confidence,
            fixable_here,
        }
    } else {
        Position::Minor
    }
}
