//! The answers given so far.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Answer, Asked, Reply, Round};
use crate::{FindingId, PartId, settings::Model};

#[derive(Debug, Clone, Default)]
pub struct Transcript(HashMap<(PartId, Model), Vec<Answer>>);

impl Transcript {
    /// Adds an answer. A first attempt that was asked for again is none, so a run that stopped
    /// between the two attempts makes the call anew.
    pub fn push(&mut self, answer: Answer) {
        if answer.reply.was_asked_again() {
            return;
        }
        self.0
            .entry((answer.call.part, answer.call.model.clone()))
            .or_default()
            .push(answer);
    }

    pub(crate) fn answer(&self, model: &Model, part: PartId, asked: &Asked) -> Option<&Answer> {
        self.first(model, part, |other| other == asked)
    }

    /// The reply to whichever call put this finding to this seat.
    pub(crate) fn reply_on(
        &self,
        model: &Model,
        part: PartId,
        round: Round,
        finding: FindingId,
    ) -> Option<&Reply> {
        let answer = self.first(model, part, |asked| {
            matches!(asked, Asked::Stances { round: other, findings } if *other == round && findings.contains(&finding))
        })?;
        Some(&answer.reply)
    }

    /// The first readable reply stands for good. A failure stands only while there is none.
    fn first(
        &self,
        model: &Model,
        part: PartId,
        matches: impl Fn(&Asked) -> bool,
    ) -> Option<&Answer> {
        let answers = self.0.get(&(part, model.clone()))?;
        answers
            .iter()
            .filter(|answer| matches(&answer.call.asked))
            .find_or_last(|answer| answer.reply.failure().is_none())
    }
}

impl FromIterator<Answer> for Transcript {
    fn from_iter<I: IntoIterator<Item = Answer>>(answers: I) -> Self {
        let mut transcript = Self::default();
        for answer in answers {
            transcript.push(answer);
        }
        transcript
    }
}
