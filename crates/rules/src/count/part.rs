//! One part's way from ballots to rulings.

use itertools::Itertools;

use super::{Pending, all, ballots, grouping, ruling};
use crate::{
    Asked, Audit, Call, Case, Failure, FailureCause, Inspection, Model, NonVote, PartId, PartOutcome, Policy, Question,
    Reply, Ruling, Source, Status, Struck, Transcript, case::HunkStarts, limits::FINDINGS_PER_REPLY,
    settings::SeatRole,
};

/// The panel, sitting on one part.
#[derive(Clone, Copy)]
pub(super) struct Sitting<'a> {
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
    /// Seats that were not asked because the budget had run out.
    pub unpaid: Vec<Model>,
}

/// A seat's answer to a call.
#[derive(Clone, Copy)]
pub(super) struct Heard<'a> {
    pub model: &'a Model,
    pub reply: &'a Reply,
}

impl<'a> Heard<'a> {
    fn inspection(&self) -> Option<(Source, &'a Inspection)> {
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
            None => Some(self.reply.failure().map_or(NonVote::Unreadable, |failure| failure.cause.into())),
        }
    }

    pub fn reason(&self) -> crate::Text {
        match (self.inspection(), self.reply.failure()) {
            (Some((_, inspection)), _) => inspection.evidence.reason.clone(),
            (_, Some(Failure { detail, .. })) => detail.clone(),
            (None, None) => "".into(),
        }
    }
}

impl<'a> Sitting<'a> {
    pub fn part(&self) -> PartId {
        self.case.parts[self.index].id
    }

    pub fn call(&self, model: &Model, question: Question) -> Call {
        Call { model: model.clone(), part: self.part(), question }
    }

    fn hear(&self, model: &'a Model, asked: &Asked, question: Question) -> Pending<Heard<'a>> {
        let reply = self.transcript.reply(model, self.part(), asked);
        reply.map(|reply| Heard { model, reply }).ok_or_else(|| vec![self.call(model, question)])
    }

    pub fn audit(&self) -> Pending<Option<Heard<'a>>> {
        self.policy.auditor().map(|seat| self.hear(&seat.model, &Asked::Audit, Question::Audit)).transpose()
    }

    pub fn count(&self, audit: Option<Heard<'a>>) -> Pending<Counted> {
        let seats = self.policy.seated(SeatRole::Voter).map(|seat| &seat.model).sorted();
        let heard = all(seats.map(|model| self.hear(model, &Asked::Review, Question::Review)))?;
        let mut ballots: Vec<_> = heard.iter().map(|heard| ballots::count(heard, &self.policy.rule)).collect();
        let voters = ballots::voters(&ballots);
        let has_quorum = voters.len() >= self.policy.rule.quorum.max(2);

        let Docket { mut rulings, surplus, struck } = self.docket(heard.iter().chain(&audit));
        let mut silenced = Vec::new();
        if has_quorum {
            silenced = self.debate(&voters, &mut rulings)?;
            ruling::rule_on_all(&mut rulings, &self.policy.rule, &self.case.notebook);
            silenced.extend(self.break_ties(&mut rulings)?);
            ballots::overrule(&mut ballots, &rulings);
        }
        rulings.extend(surplus);

        let failed = heard.iter().chain(&audit).filter_map(|heard| Some((heard.model, heard.reply.failure()?.cause)));
        let unpaid = failed.chain(silenced.iter().map(|(model, cause)| (model, *cause)));
        let unpaid = unpaid.filter(|(_, cause)| *cause == FailureCause::OverBudget).map(|(m, _)| m.clone()).collect();
        let audit =
            audit.map(|heard| Audit { model: heard.model.clone(), fault: heard.fault(), reason: heard.reason() });
        let consensus = ballots::consensus(&ballots);
        let silenced = silenced.into_iter().sorted().dedup().collect();
        Ok(Counted {
            outcome: PartOutcome { ballots, has_quorum, consensus, audit, silenced },
            rulings,
            struck,
            unpaid,
        })
    }

    /// Every finding starts with the status that it keeps if no debate is held.
    fn docket<'h>(&self, heard: impl Iterator<Item = &'h Heard<'h>>) -> Docket {
        let mut docket = Docket::default();
        for (source, inspection) in heard.filter_map(Heard::inspection) {
            for (rank, finding) in inspection.findings.iter().enumerate() {
                let mut ruling = Ruling::new(finding.clone(), source.clone(), Some(self.index), Status::Dismissed);
                ruling.finding.place.rebase(self.hunks);
                let is_serious = finding.severity.is_serious();
                if rank >= FINDINGS_PER_REPLY || (source.raiser().is_none() && !is_serious) {
                    docket.surplus.push(ruling);
                } else {
                    docket
                        .rulings
                        .push(Ruling { status: if is_serious { Status::Unresolved } else { ruling.status }, ..ruling });
                }
            }
            let struck = inspection.struck.iter().cloned();
            docket.struck.extend(struck.map(|finding| Struck { finding, source: source.clone(), part: self.index }));
        }
        for open in self.case.notebook.open.iter().filter(|open| open.part == Some(self.index)) {
            docket.rulings.push(Ruling::new(open.finding.clone(), Source::Notebook, open.part, Status::Unresolved));
        }
        docket.rulings.sort_by(|a, b| a.reading_order().cmp(&b.reading_order()));
        grouping::number(&mut docket.rulings);
        docket
    }
}

#[derive(Default)]
struct Docket {
    rulings: Vec<Ruling>,
    /// Grounded, and not debated: beyond a reply's worst ten, or minor remarks of the audit.
    surplus: Vec<Ruling>,
    struck: Vec<Struck>,
}
