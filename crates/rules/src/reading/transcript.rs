//! The answers given so far.

use std::collections::HashMap;

use super::{Answer, Asked, Reply, Round};
use crate::{FindingId, PartId, settings::Model};

#[derive(Debug, Clone, Default)]
pub struct Transcript(HashMap<(PartId, Model), Vec<Answer>>);

impl Transcript {
    pub fn push(&mut self, answer: Answer) {
        self.0
            .entry((answer.call.part, answer.call.model.clone()))
            .or_default()
            .push(answer);
    }

    pub(crate) fn reply(&self, model: &Model, part: PartId, asked: &Asked) -> Option<&Reply> {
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
        self.first(model, part, |asked| {
            matches!(asked, Asked::Stances { round: other, findings } if *other == round && findings.contains(&finding))
        })
    }

    /// The first readable reply stands for good. A failure stands only while there is none.
    fn first(
        &self,
        model: &Model,
        part: PartId,
        matches: impl Fn(&Asked) -> bool,
    ) -> Option<&Reply> {
        let answers = self.0.get(&(part, model.clone()))?;
        let replies = answers
            .iter()
            .filter(|answer| matches(&answer.call.asked))
            .map(|answer| &answer.reply);
        replies
            .clone()
            .find(|reply| reply.failure().is_none())
            .or_else(|| replies.into_iter().next_back())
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
