//! The tie-break judge, who can promote a finding and can never dismiss one.

use super::{Pending, all, debate::exhibit, part::PartCount, tally::Tally};
use crate::{
    Status,
    reading::{Asked, Failure, Opinion, OpinionWord, Order, Question, Reply},
    settings::Model,
    verdict::{JudgeOutcome, Judgement, Ruling},
};

impl PartCount<'_> {
    /// Returns the judge's failed calls.
    pub(super) fn break_ties(&self, rulings: &mut [Ruling]) -> Pending<Vec<(Model, Failure)>> {
        let Some(judge) = self.policy.judge().map(|seat| &seat.model) else {
            return Ok(Vec::new());
        };
        let ties = rulings
            .iter_mut()
            .filter(|r| r.status == Status::Unresolved && Tally::of(r).serious() > 0);
        let failures = all(ties.map(|ruling| {
            let replies = all([Order::ForFirst, Order::AgainstFirst]
                .into_iter()
                .map(|order| {
                    let reply = self.transcript.reply(
                        judge,
                        self.part(),
                        &Asked::Judge {
                            order,
                            finding: ruling.finding.id,
                        },
                    );
                    reply.ok_or_else(|| {
                        vec![self.call(
                            judge,
                            Question::Judge {
                                order,
                                exhibit: exhibit(ruling, judge).into(),
                            },
                        )]
                    })
                }))?;
            let opinions: Vec<_> = replies
                .iter()
                .filter_map(|reply| opinion(reply))
                .cloned()
                .collect();
            let outcome = weigh(&opinions);
            if outcome == JudgeOutcome::Upheld {
                ruling.status = Status::Blocking;
            }
            ruling.judgement = Some(Judgement {
                model: judge.clone(),
                outcome,
                opinions,
            });
            Ok(replies
                .into_iter()
                .filter_map(Reply::failure)
                .map(|failure| (judge.clone(), failure.clone())))
        }))?;
        Ok(failures.into_iter().flatten().collect())
    }
}

fn opinion(reply: &Reply) -> Option<&Opinion> {
    if let Reply::Opinion(opinion) = reply {
        Some(opinion)
    } else {
        None
    }
}

fn weigh(opinions: &[Opinion]) -> JudgeOutcome {
    use OpinionWord::{Inconclusive, Reject, Uphold};
    let [first, second] = opinions else {
        return JudgeOutcome::Unavailable;
    };
    match [first, second].map(|opinion| {
        if opinion.evidence.is_grounded {
            opinion.word
        } else {
            Inconclusive
        }
    }) {
        [Uphold, Uphold] => JudgeOutcome::Upheld,
        [Reject, Reject] => JudgeOutcome::Rejected,
        [Uphold, Reject] | [Reject, Uphold] => JudgeOutcome::OrderUnstable,
        [Inconclusive, _] | [_, Inconclusive] => JudgeOutcome::Inconclusive,
    }
}
