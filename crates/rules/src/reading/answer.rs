//! What came of a call, once checked against the text that the seat was shown.

use serde::{Deserialize, Serialize};

use super::{CallKey, Finding, Place, Severity, StruckFinding};
use crate::{FindingId, Fraction, Text, is_default};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub call: CallKey,
    pub reply: Reply,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Ballot(Ballot),
    Stances(Vec<Stance>),
    Opinion(Opinion),
    Audit(Inspection),
    /// Prose that changes no verdict: the summary, or the answer to a person's question.
    Summary(Text),
    Failed(Failure),
}

/// A call that brought no readable reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: FailureCause,
    pub detail: Text,
    /// The call was made once more at once, so this attempt is kept only for the record.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_asked_again: bool,
}

impl Failure {
    pub fn new(cause: FailureCause, detail: impl Into<Text>) -> Self {
        Self {
            cause,
            detail: detail.into(),
            is_asked_again: false,
        }
    }
}

crate::vocabulary! {
    pub enum FailureCause {
        Unavailable,
        Timeout,
        Refused,
        Truncated,
        Unreadable,
        /// Never made, because it could have overspent a daily budget.
        OverBudget,
        /// Never made, or given up, because the repository could not be read.
        NoSource,
    }
}

/// The citation and reason that come before every conclusion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub path: Text,
    pub quote: Text,
    pub reason: Text,
    pub is_grounded: bool,
}

/// A reading of one part, by a voter or the auditor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub evidence: Evidence,
    pub flaw: Option<Flaw>,
    /// The most severe first.
    pub findings: Vec<Finding>,
    pub struck: Vec<StruckFinding>,
    /// How much of the findings' evidence was not found, and so was dropped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub invented_evidence: u32,
}

crate::vocabulary! {
    /// Why a well-formed reply is no reading of this change.
    pub enum Flaw {
        ContradictsFacts,
        OffTopic,
        /// It still asked for lookups when it had no turn left.
        Undecided,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ballot {
    pub inspection: Inspection,
    pub vote: Vote,
    pub confidence: Fraction,
}

crate::vocabulary! {
    #[derive(schemars::JsonSchema)]
    pub enum Vote {
        Pass,
        Fail,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stance {
    pub finding: FindingId,
    pub evidence: Evidence,
    pub word: StanceWord,
    pub severity: Severity,
    pub fixable_here: bool,
    pub confidence: Fraction,
    /// Another finding that reports the same defect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<FindingId>,
    /// It says that the finding's patch mends the defect and breaks nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub patch_works: bool,
    /// It gave no quote, and may take that of its stance on `same_as`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_no_citation: bool,
    /// Where its evidence is, if that is in the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cited: Option<CitedLines>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CitedLines {
    /// Of the first.
    pub place: Place,
    pub count: u32,
}

impl Stance {
    pub(crate) fn is_serious(&self) -> bool {
        self.word == StanceWord::Confirm && self.severity.is_serious()
    }
}

impl CitedLines {
    pub(crate) fn positions(&self) -> std::ops::Range<u32> {
        self.place.at..self.place.at.saturating_add(self.count)
    }
}

crate::vocabulary! {
    #[derive(schemars::JsonSchema)]
    pub enum StanceWord {
        Confirm,
        Refute,
    }
}

/// One of the judge's two answers on a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    pub evidence: Evidence,
    pub word: OpinionWord,
}

crate::vocabulary! {
    #[derive(schemars::JsonSchema)]
    pub enum OpinionWord {
        Uphold,
        Reject,
        Inconclusive,
    }
}

impl Reply {
    pub fn failed(cause: FailureCause, detail: impl Into<Text>) -> Self {
        Self::Failed(Failure::new(cause, detail))
    }

    pub fn inspection(&self) -> Option<&Inspection> {
        match self {
            Self::Ballot(Ballot { inspection, .. }) | Self::Audit(inspection) => Some(inspection),
            _ => None,
        }
    }

    pub fn findings_mut(&mut self) -> &mut [Finding] {
        match self {
            Self::Ballot(Ballot { inspection, .. }) | Self::Audit(inspection) => {
                &mut inspection.findings
            }
            _ => &mut [],
        }
    }

    pub fn raises_a_serious_finding(&self) -> bool {
        let mut findings = self
            .inspection()
            .into_iter()
            .flat_map(|read| &read.findings);
        findings.any(|finding| finding.severity.is_serious())
    }

    /// Whether it is an unreadable first attempt, whose place a second one has taken.
    pub fn was_asked_again(&self) -> bool {
        self.failure().is_some_and(|failure| failure.is_asked_again)
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Self::Failed(failure) = self {
            Some(failure)
        } else {
            None
        }
    }
}

impl FailureCause {
    /// Whether waiting might mend it.
    pub fn is_outage(self) -> bool {
        matches!(self, Self::Unavailable | Self::Timeout | Self::NoSource)
    }
}
