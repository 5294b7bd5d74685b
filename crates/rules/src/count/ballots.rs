//! Which ballots count, and which of those stand.

use super::{part::Heard, tally::Tally};
use crate::{
    Fraction,
    reading::{Reply, Vote},
    settings::{Model, Rule},
    verdict::{Cast, CountedBallot, NonVote, Ruling, Standing},
};

/// A seat whose ballot counted.
pub(super) struct Voter {
    pub model: Model,
    pub confidence: Fraction,
}

/// One answer, counted as a voter's would be.
pub(crate) fn ballot(answer: &crate::reading::Answer, rule: &Rule) -> CountedBallot {
    count(
        &Heard {
            model: &answer.call.model,
            reply: &answer.reply,
        },
        rule,
    )
}

pub(super) fn count(heard: &Heard, rule: &Rule) -> CountedBallot {
    let (model, reason) = (heard.model.clone(), heard.reason());
    let Reply::Ballot(ballot) = heard.reply else {
        let standing = Standing::NonVote(heard.fault().unwrap_or(NonVote::Unreadable));
        return CountedBallot {
            model,
            standing,
            reason,
            cast: None,
        };
    };
    let is_founded = ballot
        .inspection
        .findings
        .iter()
        .any(|finding| finding.severity.is_serious());
    let non_vote = match heard.fault() {
        None if ballot.vote == Vote::Fail && !is_founded => Some(NonVote::Unfounded),
        None if ballot.confidence < rule.vote_confidence => Some(NonVote::LowConfidence),
        fault => fault,
    };
    let evidence = &ballot.inspection.evidence;
    let (path, quote) = (evidence.path.clone(), evidence.quote.clone());
    let cast = Some(Cast {
        vote: ballot.vote,
        confidence: ballot.confidence,
        path,
        quote,
    });
    CountedBallot {
        model,
        standing: non_vote.map_or(Standing::Stands, Standing::NonVote),
        reason,
        cast,
    }
}

fn standing(ballots: &[CountedBallot]) -> impl Iterator<Item = (&Model, Fraction)> {
    let standing = ballots
        .iter()
        .filter(|ballot| ballot.standing == Standing::Stands);
    standing.filter_map(|ballot| Some((&ballot.model, ballot.cast.as_ref()?.confidence)))
}

pub(super) fn voters(ballots: &[CountedBallot]) -> Vec<Voter> {
    standing(ballots)
        .map(|(model, confidence)| Voter {
            model: model.clone(),
            confidence,
        })
        .collect()
}

pub(super) fn overrule(ballots: &mut [CountedBallot], rulings: &[Ruling]) {
    let cleared = rulings
        .iter()
        .filter(|ruling| Tally::of(ruling).is_cleared());
    let insistent = cleared.filter_map(|ruling| {
        ruling.voices().iter().find(|voice| {
            ruling.source.raiser() == Some(&voice.model) && voice.position.is_serious()
        })
    });
    for voice in insistent {
        for ballot in ballots
            .iter_mut()
            .filter(|ballot| ballot.model == voice.model)
        {
            ballot.standing = Standing::Overruled;
        }
    }
}

pub(super) fn consensus(ballots: &[CountedBallot]) -> Option<Fraction> {
    Fraction::mean(standing(ballots).map(|(_, confidence)| confidence))
}
