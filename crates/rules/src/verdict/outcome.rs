//! A verdict, and the ballots and holds behind it.

use serde::{Deserialize, Serialize};

use super::{Ruling, Struck};
use crate::{
    Fraction, Text, VerdictKind,
    reading::{FailureCause, Flaw, Vote},
    settings::Model,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub verdict: Verdict,
    /// In the order of the case's parts.
    pub parts: Vec<PartOutcome>,
    pub rulings: Vec<Ruling>,
    /// Carried-over findings that are not reported, because one of `rulings` in their group stands
    /// for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<Ruling>,
    pub struck: Vec<Struck>,
    /// Blocked so many times in a row that a person should take over.
    pub stuck: bool,
    pub summary: Option<Summary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Merge,
    Block,
    Hold(Vec<Hold>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub reason: HoldReason,
    pub seats: Vec<Model>,
    pub paths: Vec<String>,
    /// Why the repository could not be read, if that left the seats unasked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_problem: Option<Text>,
}

crate::vocabulary! {
    pub enum HoldReason {
        NoQuorum,
        Unresolved,
        NoConsensus,
        LowConfidence,
        Incomplete,
        AuditUnavailable,
        HumanPath,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartOutcome {
    /// One for each voting seat, by name.
    pub ballots: Vec<CountedBallot>,
    pub has_quorum: bool,
    /// The mean confidence of the ballots that stand.
    pub consensus: Option<Fraction>,
    pub audit: Option<Audit>,
    /// Seats that a failed call left silent in the debate, or as its judge.
    pub silenced: Vec<(Model, FailureCause)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CountedBallot {
    pub model: Model,
    pub standing: Standing,
    /// The ballot's reason, or what went wrong with the call.
    pub reason: Text,
    /// What the seat answered, counted or not. Absent without a readable reply.
    pub cast: Option<Cast>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cast {
    pub vote: Vote,
    pub confidence: Fraction,
    pub path: Text,
    pub quote: Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Stands,
    /// Its seat is still serious about a finding of its own that was cleared.
    Overruled,
    NonVote(NonVote),
}

crate::vocabulary! {
    pub enum NonVote {
        Unavailable,
        Timeout,
        Refused,
        Truncated,
        Unreadable,
        ContradictsFacts,
        OffTopic,
        Unfounded, LowConfidence, Undecided,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub model: Model,
    /// Why it does not count, if it does not.
    pub fault: Option<NonVote>,
    pub reason: Text,
}

/// A model's prose, which changes nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub model: Model,
    pub text: Text,
}

impl Outcome {
    /// The reported ones, and then the repeats.
    pub fn all_rulings(&self) -> impl Iterator<Item = &Ruling> {
        self.rulings.iter().chain(&self.repeats)
    }

    /// Whether a seat or a repository that could not be reached is among the reasons for a hold.
    pub fn is_held_by_outage(&self) -> bool {
        let is_outage = |cause| matches!(cause, Some(NonVote::Unavailable | NonVote::Timeout));
        let suffered = |part: &PartOutcome| {
            part.ballots
                .iter()
                .any(|ballot| is_outage(ballot.standing.non_vote()))
                || part.audit.iter().any(|audit| is_outage(audit.fault))
                || part.silenced.iter().any(|(_, cause)| cause.is_outage())
        };
        let could_mend =
            |hold: &Hold| !matches!(hold.reason, HoldReason::HumanPath | HoldReason::Incomplete);
        // A seat that the budget kept silent looks unavailable, and asking again today would not
        // help.
        let is_unpaid =
            |hold: &Hold| hold.reason == HoldReason::Incomplete && !hold.seats.is_empty();
        let holds = self.verdict.holds();
        if holds.iter().any(|hold| hold.source_problem.is_some()) {
            return true;
        }
        holds.iter().any(could_mend)
            && !holds.iter().any(is_unpaid)
            && self.parts.iter().any(suffered)
    }
}

impl Verdict {
    pub fn kind(&self) -> VerdictKind {
        match self {
            Self::Merge => VerdictKind::Merge,
            Self::Block => VerdictKind::Block,
            Self::Hold(_) => VerdictKind::Hold,
        }
    }

    pub fn holds(&self) -> &[Hold] {
        if let Self::Hold(holds) = self {
            holds
        } else {
            &[]
        }
    }
}

impl Standing {
    pub fn non_vote(self) -> Option<NonVote> {
        if let Self::NonVote(cause) = self {
            Some(cause)
        } else {
            None
        }
    }
}

impl From<FailureCause> for NonVote {
    fn from(cause: FailureCause) -> Self {
        match cause {
            FailureCause::Unavailable | FailureCause::OverBudget | FailureCause::NoSource => {
                Self::Unavailable
            }
            FailureCause::Timeout => Self::Timeout,
            FailureCause::Refused => Self::Refused,
            FailureCause::Truncated => Self::Truncated,
            FailureCause::Unreadable => Self::Unreadable,
        }
    }
}

impl From<Flaw> for NonVote {
    fn from(flaw: Flaw) -> Self {
        match flaw {
            Flaw::ContradictsFacts => Self::ContradictsFacts,
            Flaw::OffTopic => Self::OffTopic,
            Flaw::Undecided => Self::Undecided,
        }
    }
}
