//! Which seat's security audit counts for a part.

use super::{Pending, part::PartCount};
use crate::{
    reading::{Answer, Asked, Question},
    settings::{Model, SeatRole},
    verdict::PartOutcome,
};

impl<'a> PartCount<'a> {
    /// The readable audit that any possible auditor has given. It stands even if another seat
    /// would be asked now, or mending a seat would buy a second audit.
    pub(super) fn audit_already_given(&self) -> Option<&'a Answer> {
        self.possible_auditors()
            .filter_map(|model| self.transcript.answer(model, self.part(), &Asked::Audit))
            .find(|answer| answer.reply.failure().is_none())
    }

    /// The auditor's answer. With no auditor it is that of the first voter whose ballot counted, or
    /// of the next if that call failed.
    pub(super) fn audit(&self, unaudited: &PartOutcome) -> Pending<Option<&'a Answer>> {
        if let Some(given) = self.audit_already_given() {
            return Ok(Some(given));
        }
        let may_audit =
            |model: &&Model| self.policy.auditor().is_some() || unaudited.has_voter(model);
        let mut last_failure = None;
        for model in self.possible_auditors().filter(may_audit) {
            last_failure = Some(self.hear(model, &Asked::Audit, || Question::Audit)?);
        }
        Ok(last_failure)
    }

    fn possible_auditors(&self) -> impl Iterator<Item = &'a Model> {
        let role = match self.policy.auditor() {
            Some(_) => SeatRole::Auditor,
            None => SeatRole::Voter,
        };
        self.policy.seated(role).map(|seat| &seat.model)
    }
}
