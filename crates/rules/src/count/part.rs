//! One part's way from ballots to rulings.

use itertools::Itertools;

use super::{
    Case, Pending, all, ballots, docket::Docket, grouping, links::Links, ruling, softening,
};
use crate::{
    PartId, Text,
    change::HunkStarts,
    reading::{Asked, Call, Failure, FailureCause, Inspection, Question, Reply, Transcript},
    settings::{Model, Policy, SeatRole},
    verdict::{Audit, NonVote, PartOutcome, Ruling, Source, Struck},
};

/// All that counting one part needs.
#[derive(Clone, Copy)]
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
    pub unasked: Vec<(Model, Unasked)>,
}

/// Why a call that the count needed was never made.
#[derive(Clone)]
pub(super) enum Unasked {
    OverBudget,
    NoSource(Text),
}

/// A seat's answer to a call.
#[derive(Clone, Copy)]
pub(super) struct Heard<'a> {
    pub model: &'a Model,
    pub reply: &'a Reply,
}

impl<'a> Heard<'a> {
    pub fn inspection(&self) -> Option<(Source, &'a Inspection)> {
        match self.reply {
            Reply::Ballot(ballot) => Some((Source::Seat(self.model.clone()), &ballot.inspection)),
            Reply::Audit(audit) => Some((Source::Audit(self.model.clone()), audit)),
            _ => None,
        }
    }

    /// Why this is no reading of the change, if it is not.
    pub fn fault(&self) -> Option<NonVote> {
        match self.inspection() {
            Some((_, inspection)) => inspection.flaw.map(NonVote::from),
            None => Some(
                self.reply
                    .failure()
                    .map_or(NonVote::Unreadable, |failure| failure.cause.into()),
            ),
        }
    }

    pub fn reason(&self) -> Text {
        match (self.inspection(), self.reply.failure()) {
            (Some((_, inspection)), _) => inspection.evidence.reason.clone(),
            (_, Some(Failure { detail, .. })) => detail.clone(),
            (None, None) => "".into(),
        }
    }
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

    fn hear(&self, model: &'a Model, asked: &Asked, question: Question) -> Pending<Heard<'a>> {
        let reply = self.transcript.reply(model, self.part(), asked);
        reply
            .map(|reply| Heard { model, reply })
            .ok_or_else(|| vec![self.call(model, question)])
    }

    pub fn audit(&self) -> Pending<Option<Heard<'a>>> {
        self.policy
            .auditor()
            .map(|seat| self.hear(&seat.model, &Asked::Audit, Question::Audit))
            .transpose()
    }

    pub fn count(&self, audit: Option<Heard<'a>>) -> Pending<Counted> {
        let seats = self
            .policy
            .seated(SeatRole::Voter)
            .map(|seat| &seat.model)
            .sorted();
        let heard = all(seats.map(|model| self.hear(model, &Asked::Review, Question::Review)))?;
        let mut ballots: Vec<_> = heard
            .iter()
            .map(|heard| ballots::count(heard, &self.policy.rule))
            .collect();
        let voters = ballots::voters(&ballots);
        let has_quorum = voters.len() >= self.policy.rule.quorum.max(2);

        let Docket {
            mut rulings,
            surplus,
            struck,
        } = self.docket(heard.iter().chain(&audit));
        let mut silenced: Vec<(Model, Failure)> = Vec::new();
        if has_quorum {
            silenced = self.debate(&voters, &mut rulings)?;
            let links = Links::of(&rulings);
            links.record(&mut rulings);
            ruling::rule_on_all(&mut rulings, &self.policy.rule, &self.case.notebook);
            grouping::number(&mut rulings);
            softening::soften(&mut rulings, &links, &self.case.notebook);
            silenced.extend(self.break_ties(&mut rulings)?);
            ballots::overrule(&mut ballots, &rulings);
        }
        rulings.extend(surplus);

        let failed = heard
            .iter()
            .chain(&audit)
            .filter_map(|heard| Some((heard.model, heard.reply.failure()?)));
        let failed = failed.chain(silenced.iter().map(|(model, failure)| (model, failure)));
        let unasked = failed.filter_map(|(model, failure)| match failure.cause {
            FailureCause::OverBudget => Some((model.clone(), Unasked::OverBudget)),
            FailureCause::NoSource => {
                Some((model.clone(), Unasked::NoSource(failure.detail.clone())))
            }
            _ => None,
        });
        let unasked = unasked.collect();
        let audit = audit.map(|heard| Audit {
            model: heard.model.clone(),
            fault: heard.fault(),
            reason: heard.reason(),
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
