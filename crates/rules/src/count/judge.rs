//! The tie-break judge, who can promote a finding and can never dismiss one.

use super::{
    Pending, all,
    debate::exhibit,
    part::{PartCount, failures},
    tally::VoteTally,
};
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
            .filter(|r| r.status == Status::Unresolved && VoteTally::of(r).serious() > 0);
        let answers = all(ties.map(|ruling| {
            let finding = ruling.finding.id;
            let answers = all([Order::ForFirst, Order::AgainstFirst].map(|order| {
                self.hear(judge, &Asked::Judge { order, finding }, || {
                    Question::Judge {
                        order,
                        exhibit: exhibit(ruling, judge).into(),
                    }
                })
            }))?;
            let opinions: Vec<_> = answers
                .iter()
                .filter_map(|answer| match &answer.reply {
                    Reply::Opinion(opinion) => Some(opinion.clone()),
                    _ => None,
                })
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
            Ok(answers)
        }))?;
        Ok(failures(answers.concat()).collect())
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
