//! The truth about a change, from which every page scores the models and the rule.
//!
//! Invariant: a label outranks a decision, and a decision outranks the panel.

use super::Card;
use crate::FindingId;

crate::vocabulary! {
    /// What a person knows of a change.
    pub enum Truth {
        Clean,
        Defective,
    }
}

/// Whether a defect that has blocked counts as caught. `is_real` is what people have said of it.
pub fn is_caught(is_real: Option<bool>, has_passed_with_it_fixed: bool) -> bool {
    is_real.unwrap_or(has_passed_with_it_fixed)
}

/// What people have said, on any of `cards`, of the defect that has these wordings.
pub fn is_real<'a>(
    cards: impl IntoIterator<Item = &'a Card>,
    wordings: &[FindingId],
) -> Option<bool> {
    let knowing = cards
        .into_iter()
        .filter(|card| wordings.iter().any(|wording| card.knows(*wording)));
    let statements = knowing.filter_map(|card| card.testimony.strongest_on(wordings));
    statements.max_by_key(|(basis, _)| *basis)?.1
}

impl Card {
    /// What people's words make of the whole change. Returns None if they leave that to the panel.
    pub(super) fn truth_by_people(&self) -> Option<Truth> {
        let said = &self.testimony;
        let is_real = |finding: &FindingId| said.on(&[*finding]) == Some(true);
        let is_false = |finding: &FindingId| said.on(&[*finding]) == Some(false);
        let has_a_real_finding = self
            .dissents
            .iter()
            .any(|dissent| dissent.people == Some(true))
            || self
                .blocking
                .iter()
                .chain(said.decided_findings())
                .any(is_real);
        if has_a_real_finding {
            return Some(Truth::Defective);
        }
        let stoppers = Vec::from_iter(self.blocking.iter().chain(said.decided_findings()));
        let is_cleared =
            !stoppers.is_empty() && stoppers.into_iter().all(is_false) && !said.leaves_a_doubt;
        said.labelled.or(is_cleared.then_some(Truth::Clean))
    }

    /// Whether a part has a serious defect: by what people said, or else by the panel's ruling.
    pub(super) fn is_defective(&self, part: usize) -> Option<bool> {
        let stands = |finding: &FindingId| self.testimony.on(&[*finding]) != Some(false);
        let by_panel = self
            .parts
            .get(part)?
            .as_ref()
            .map(|blocking| blocking.iter().any(stands));
        let mut dissents = self.dissents.iter();
        let has_a_real_finding =
            dissents.any(|dissent| dissent.part == Some(part) && dissent.people == Some(true));
        match self.truth {
            Some(Truth::Clean) => Some(false),
            // With several parts, a label on the change does not say which of them the defect is in.
            Some(Truth::Defective) => {
                (has_a_real_finding || self.parts.len() == 1 || by_panel == Some(true))
                    .then_some(true)
            }
            None => by_panel,
        }
    }
}
