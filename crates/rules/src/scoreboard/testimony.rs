//! What people have said of a content and its findings, and what that makes of each dissent.
//!
//! Invariant: a voter's dissent and a trial seat's are judged by the same function.

use serde::{Deserialize, Serialize};

use super::{Card, Truth};
use crate::{
    Digest, FindingId,
    people::{Decided, Decision},
    settings::Model,
    verdict::Outcome,
};

/// From the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Decision,
    /// The change that it blocked is labelled clean.
    CleanChange,
    Label,
}

/// That a finding is real or false, or that what was said of it on this basis is withdrawn.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub finding: FindingId,
    pub basis: Basis,
    pub is_real: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Testimony {
    /// Oldest first, and none that is withdrawn.
    statements: Vec<Statement>,
    pub labelled: Option<Truth>,
    /// The findings of this content that a person decided on.
    decided: Vec<FindingId>,
    /// A person let through a finding that nobody has settled.
    pub leaves_a_doubt: bool,
}

impl Testimony {
    pub fn decided_findings(&self) -> &[FindingId] {
        &self.decided
    }
    /// Whether these wordings of one defect are real. Of two statements on one basis, the later stands.
    pub fn on(&self, findings: &[FindingId]) -> Option<bool> {
        self.strongest_on(findings)?.1
    }

    /// The same, with its basis.
    pub fn strongest_on(&self, findings: &[FindingId]) -> Option<(Basis, Option<bool>)> {
        let said = self
            .statements
            .iter()
            .filter(|said| findings.contains(&said.finding));
        let said = said.map(|said| (said.basis, said.is_real));
        let is_clean = self.labelled == Some(Truth::Clean) && !findings.is_empty();
        let all = said.chain(is_clean.then_some((Basis::CleanChange, Some(false))));
        all.max_by_key(|(basis, _)| *basis)
    }
}

/// A serious finding that only a trial seat raised, so that no report has it.
#[derive(Debug, Clone, PartialEq)]
pub struct TrialFinding {
    /// Such as `T1`.
    pub id: String,
    pub finding: FindingId,
    pub model: Model,
    /// Of its claim.
    pub words: Digest,
}

impl Card {
    /// Gives what the decision says of findings, for [`Self::hear`].
    pub fn decide(&mut self, decided: &Decided) -> Vec<Statement> {
        let statement = |&(finding, decision): &(FindingId, Decision)| Statement {
            finding,
            basis: Basis::Decision,
            is_real: match decision {
                Decision::Overturn => Some(false),
                Decision::Deny => Some(true),
                // To let through what the panel could not settle is not to say that it is real.
                Decision::Accept | Decision::Approve => {
                    self.blocking.contains(&finding).then_some(true)
                }
            },
        };
        let statements: Vec<_> = decided.findings.iter().map(statement).collect();
        self.testimony.decided = statements.iter().map(|said| said.finding).collect();
        self.testimony.leaves_a_doubt = statements.iter().any(|said| said.is_real.is_none());
        statements
    }

    /// Labels the content, or withdraws its label. Gives what that says of the findings that block
    /// it, which may have been raised on another.
    pub fn label(&mut self, truth: Option<Truth>) -> Vec<Statement> {
        self.testimony.labelled = truth;
        self.weigh();
        let is_real = (truth == Some(Truth::Clean)).then_some(false);
        let statement = |&finding| Statement {
            finding,
            basis: Basis::CleanChange,
            is_real,
        };
        self.blocking.iter().map(statement).collect()
    }

    pub fn hear(&mut self, statements: impl IntoIterator<Item = Statement>) {
        for new in statements {
            let known = &mut self.testimony.statements;
            known.retain(|old| (old.finding, old.basis) != (new.finding, new.basis));
            known.extend(new.is_real.map(|_| new));
        }
        self.weigh();
    }

    pub fn trial_findings(&self, outcome: &Outcome) -> Vec<TrialFinding> {
        let is_ruled =
            |id: &FindingId| outcome.all_rulings().any(|ruling| ruling.finding.id == *id);
        let lone = self
            .dissents
            .iter()
            .filter(|dissent| dissent.peers.is_none() && !dissent.ids().iter().any(is_ruled));
        let lone = lone
            .filter_map(|dissent| Some((dissent, *dissent.ids().first()?)))
            .zip(1..);
        lone.map(|((dissent, finding), number): (_, u32)| TrialFinding {
            id: format!("T{number}"),
            finding,
            model: dissent.model.clone(),
            words: dissent.words,
        })
        .collect()
    }

    pub fn knows(&self, finding: FindingId) -> bool {
        self.blocking.contains(&finding)
            || self
                .dissents
                .iter()
                .any(|dissent| dissent.ids().contains(&finding))
    }

    pub(super) fn weigh(&mut self) {
        for dissent in &mut self.dissents {
            dissent.people = self.testimony.on(dissent.ids());
        }
        self.truth = self.truth_by_people();
    }
}

impl Statement {
    pub fn label(finding: FindingId, is_real: Option<bool>) -> Self {
        Self {
            finding,
            basis: Basis::Label,
            is_real,
        }
    }
}
