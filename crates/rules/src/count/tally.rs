//! Counts the voters' positions on one finding.

use crate::{
    Fraction,
    settings::Model,
    verdict::{Position, Ruling, Voice},
};

/// The positions that count on one finding.
pub(super) struct VoteTally<'a> {
    ruling: &'a Ruling,
}

pub(super) fn is_majority(count: usize, of: usize) -> bool {
    count * 2 > of
}

impl<'a> VoteTally<'a> {
    pub fn of(ruling: &'a Ruling) -> Self {
        Self { ruling }
    }

    fn others(&self) -> impl Iterator<Item = &'a Voice> {
        self.ruling
            .voices()
            .iter()
            .filter(|voice| Some(&voice.model) != self.ruling.source.raiser())
    }

    fn serious_others(&self) -> impl Iterator<Item = &'a Model> {
        self.others()
            .filter(|voice| voice.position.is_serious())
            .map(|voice| &voice.model)
    }

    pub fn serious(&self) -> usize {
        self.ruling.count(Position::is_serious)
    }

    pub fn against(&self) -> usize {
        self.ruling.count(|position| position == Position::Against)
    }

    pub fn minor(&self) -> usize {
        self.ruling.count(|position| position == Position::Minor)
    }

    pub fn is_cleared(&self) -> bool {
        is_majority(self.minor() + self.against(), self.ruling.voices().len())
    }

    pub fn is_contested(&self) -> bool {
        !self.is_cleared() && self.serious_others().next().is_some() && self.against() > 0
    }

    /// `finders` are the seats that raised a serious finding of the same group in round one.
    pub fn is_carried(&self, finders: &[&Model]) -> bool {
        let has_second_finder = self.serious_others().any(|model| finders.contains(&model));
        self.serious() >= 2
            && is_majority(self.serious(), self.ruling.voices().len())
            && (has_second_finder
                || is_majority(self.serious_others().count(), self.others().count()))
    }

    pub fn most_serious_voters(&self, test: impl Fn(Position) -> bool) -> bool {
        is_majority(self.ruling.count(test), self.serious())
    }

    pub fn confidence(&self) -> Option<Fraction> {
        let voices = self.ruling.voices().iter();
        Fraction::mean(voices.filter_map(|voice| match voice.position {
            Position::Serious { confidence, .. } => Some(confidence),
            _ => None,
        }))
    }
}
