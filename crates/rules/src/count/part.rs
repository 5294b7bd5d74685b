//! One part's way from ballots to rulings.

use itertools::Itertools;

use super::{
    Case, Pending, all, ballots, docket::Docket, excuses, grouping, links::Links, ruling, softening,
};
use crate::{
    PartId, Text,
    change::HunkStarts,
    reading::{Answer, Asked, Call, Failure, FailureCause, Question, Reply, Transcript},
    settings::{Model, Policy, SeatRole},
    verdict::{Audit, NonVote, PartOutcome, Ruling, Struck},
};

/// All that counting one part needs.
pub(super) struct PartCount<'a> {
    pub case: &'a Case,
    pub hunks: &'a HunkStarts<'a>,
    pub policy: &'a Policy,
    pub transcript: &'a Transcript,
    pub index: usize,
}

pub(super) struct Counted {
    pub outcome: PartOutcome,
    pub rulings: Vec<Ruling>,
    pub struck: Vec<Struck>,
    /// The calls that the count needed, and that were never made.
    pub unasked: Vec<(Model, Failure)>,
}

impl Reply {
    /// Why this is no reading of the change, if it is not.
    pub(super) fn fault(&self) -> Option<NonVote> {
        match (self.inspection(), self.failure()) {
            (Some(inspection), _) => inspection.flaw.map(NonVote::from),
            (_, Some(failure)) => Some(failure.cause.into()),
            (None, None) => Some(NonVote::Unreadable),
        }
    }

    pub(super) fn reason(&self) -> Text {
        match (self.inspection(), self.failure()) {
            (Some(inspection), _) => inspection.evidence.reason.clone(),
            (_, Some(failure)) => failure.detail.clone(),
            (None, None) => "".into(),
        }
    }
}

/// The calls among `answers` that brought no readable reply.
pub(super) fn failures<'a>(
    answers: impl IntoIterator<Item = &'a Answer>,
) -> impl Iterator<Item = (Model, Failure)> {
    answers
        .into_iter()
        .filter_map(|Answer { call, reply }| Some((call.model.clone(), reply.failure()?.clone())))
}

impl<'a> PartCount<'a> {
    pub fn part(&self) -> PartId {
        self.case.parts[self.index].id
    }

    pub fn call(&self, model: &Model, question: Question) -> Call {
        Call {
            model: model.clone(),
            part: self.part(),
            question,
        }
    }

    /// The answer to what is `asked`, or else the call that puts the `question`.
    pub fn hear(
        &self,
        model: &Model,
        asked: &Asked,
        question: impl FnOnce() -> Question,
    ) -> Pending<&'a Answer> {
        self.transcript
            .answer(model, self.part(), asked)
            .ok_or_else(|| vec![self.call(model, question())])
    }

    pub fn count(&self, audit: Option<&'a Answer>) -> Pending<Counted> {
        let seats = self
            .policy
            .seated(SeatRole::Voter)
            .map(|seat| &seat.model)
            .sorted();
        let heard = all(seats.map(|model| self.hear(model, &Asked::Review, || Question::Review)))?;
        let mut ballots: Vec<_> = heard
            .iter()
            .map(|answer| ballots::ballot(answer, &self.policy.rule))
            .collect();
        let voters = ballots::voters(&ballots);
        let has_quorum = voters.len() >= self.policy.rule.quorum.max(2);

        let readings = heard.into_iter().chain(audit);
        let Docket {
            mut rulings,
            surplus,
            struck,
        } = self.docket(readings.clone());
        let mut silenced: Vec<(Model, Failure)> = Vec::new();
        if has_quorum {
            silenced = self.debate(&voters, &mut rulings)?;
            let links = Links::of(&rulings);
            links.record(&mut rulings);
            ruling::rule_on_all(&mut rulings, &self.policy.rule, &self.case.notebook);
            grouping::number(&mut rulings);
            excuses::excuse(&mut rulings, &self.case.notebook);
            softening::soften(&mut rulings, &links, &self.case.notebook);
            silenced.extend(self.break_ties(&mut rulings)?);
            ballots::overrule(&mut ballots, &rulings);
        } else {
            excuses::excuse(&mut rulings, &self.case.notebook);
        }
        rulings.extend(surplus);

        let unasked = failures(readings)
            .chain(silenced.iter().cloned())
            .filter(|(_, failure)| {
                matches!(
                    failure.cause,
                    FailureCause::OverBudget | FailureCause::NoSource
                )
            })
            .collect();
        let audit = audit.map(|Answer { call, reply }| Audit {
            model: call.model.clone(),
            fault: reply.fault(),
            reason: reply.reason(),
        });
        let consensus = ballots::consensus(&ballots);
        let silenced = silenced
            .into_iter()
            .map(|(model, failure)| (model, failure.cause));
        let silenced = silenced.sorted().dedup().collect();
        Ok(Counted {
            outcome: PartOutcome {
                ballots,
                has_quorum,
                consensus,
                audit,
                silenced,
            },
            rulings,
            struck,
            unasked,
        })
    }
}
