//! Rounds two and three: from stances to each voter's position.

use itertools::Itertools;

use super::{Pending, ballots::Voter, part::Sitting, ruling::Tally};
use crate::{
    Discount, Exhibit, FailureCause, Fraction, Hearing, Model, Position, Question, Reply, Round, Ruling, Severity,
    Stance, StanceWord, Voice,
};

impl Sitting<'_> {
    /// Adds the rounds to each ruling, and returns the voters whose calls failed.
    pub(super) fn debate(&self, voters: &[Voter], rulings: &mut [Ruling]) -> Pending<Vec<(Model, FailureCause)>> {
        let mut silenced = self.hold(Round::Debate, voters, rulings.iter_mut().collect())?;
        let contested = rulings.iter_mut().filter(|ruling| Tally::of(ruling).is_contested());
        silenced.extend(self.hold(Round::Rebuttal, voters, contested.collect())?);
        Ok(silenced)
    }

    fn hold(&self, round: Round, voters: &[Voter], rulings: Vec<&mut Ruling>) -> Pending<Vec<(Model, FailureCause)>> {
        let reply = |voter: &Voter, ruling: &Ruling| {
            self.transcript.reply_on(&voter.model, self.part(), round, ruling.finding.id)
        };
        // In round three each finding brings its arguments, and so takes more room.
        let per_call =
            if round == Round::Debate { self.case.findings_per_call } else { self.case.findings_per_call / 3 };

        let mut calls = Vec::new();
        for voter in voters {
            let lacking = rulings.iter().filter(|ruling| reply(voter, ruling).is_none());
            for exhibits in &lacking.map(|ruling| exhibit(ruling, &voter.model)).chunks(per_call.max(1)) {
                calls.push(self.call(&voter.model, Question::Stances { round, exhibits: exhibits.collect() }));
            }
        }
        if !calls.is_empty() {
            return Err(calls);
        }

        let mut silenced = Vec::new();
        for ruling in rulings {
            let voices = voters.iter().map(|voter| {
                let reply = reply(voter, ruling);
                silenced.extend(reply.and_then(Reply::failure).map(|failure| (voter.model.clone(), failure.cause)));
                voice(voter, ruling, reply, self.policy.rule.vote_confidence)
            });
            let hearing = Hearing { round, voices: voices.collect() };
            ruling.rounds.push(hearing);
        }
        Ok(silenced)
    }
}

/// The finding as `viewer` sees it, with the arguments of the last round and none of the names.
pub(super) fn exhibit(ruling: &Ruling, viewer: &Model) -> Exhibit {
    let arguments = |is_for: bool| {
        let side = ruling.voices().iter().filter(|voice| voice.position.is_serious() == is_for);
        side.filter_map(|voice| Some(voice.argument()?.reason.clone())).sorted_by_key(crate::Text::digest).collect()
    };
    Exhibit {
        finding: ruling.finding.clone(),
        is_own: ruling.source.raiser() == Some(viewer),
        arguments_for: arguments(true),
        arguments_against: arguments(false),
    }
}

fn voice(voter: &Voter, ruling: &Ruling, reply: Option<&Reply>, floor: Fraction) -> Voice {
    let is_own = ruling.source.raiser() == Some(&voter.model);
    let stance = match reply {
        Some(Reply::Stances(stances)) => {
            match stances.iter().filter(|s| s.finding == ruling.finding.id).at_most_one() {
                Ok(stance) => stance.ok_or(Discount::NoStance),
                Err(_) => Err(Discount::TwoStances),
            }
        }
        _ => Err(Discount::NoReply),
    };
    let counted = stance.and_then(|stance| position(stance, is_own, floor));
    let unspoken = if is_own { confirming(ruling.finding.severity, voter.confidence, true) } else { Position::Silent };
    Voice {
        model: voter.model.clone(),
        position: counted.unwrap_or(unspoken),
        stance: stance.ok().cloned(),
        discounted: counted.err(),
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
    if severity.is_serious() { Position::Serious { severity, confidence, fixable_here } } else { Position::Minor }
}
