//! Which ballots count, and which of those stand.

use super::tally::VoteTally;
use crate::{
    Fraction,
    reading::{Answer, Reply, Vote},
    settings::{Model, Rule},
    verdict::{Cast, CountedBallot, NonVote, Ruling, Standing},
};

/// A seat whose ballot counted.
pub(super) struct Voter {
    pub model: Model,
    pub confidence: Fraction,
}

/// One answer, counted as a voter's.
pub(crate) fn ballot(Answer { call, reply }: &Answer, rule: &Rule) -> CountedBallot {
    let (model, reason) = (call.model.clone(), reply.reason());
    let Reply::Ballot(ballot) = reply else {
        let standing = Standing::NonVote(reply.fault().unwrap_or(NonVote::Unreadable));
        return CountedBallot {
            model,
            standing,
            reason,
            cast: None,
        };
    };
    let non_vote = match reply.fault() {
        None if ballot.vote == Vote::Fail && !reply.raises_a_serious_finding() => {
            Some(NonVote::Unfounded)
        }
        None if ballot.confidence < rule.vote_confidence => Some(NonVote::LowConfidence),
        fault => fault,
    };
    let evidence = &ballot.inspection.evidence;
    let cast = Some(Cast {
        vote: ballot.vote,
        confidence: ballot.confidence,
        path: evidence.path.clone(),
        quote: evidence.quote.clone(),
    });
    CountedBallot {
        model,
        standing: non_vote.map_or(Standing::Stands, Standing::NonVote),
        reason,
        cast,
    }
}

/// The seats whose ballots stand.
pub(super) fn voters(ballots: &[CountedBallot]) -> Vec<Voter> {
    ballots
        .iter()
        .filter(|ballot| ballot.standing == Standing::Stands)
        .filter_map(|ballot| {
            Some(Voter {
                model: ballot.model.clone(),
                confidence: ballot.cast.as_ref()?.confidence,
            })
        })
        .collect()
}

pub(super) fn overrule(ballots: &mut [CountedBallot], rulings: &[Ruling]) {
    let cleared = rulings
        .iter()
        .filter(|ruling| VoteTally::of(ruling).is_cleared());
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
    Fraction::mean(voters(ballots).iter().map(|voter| voter.confidence))
}
