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
    /// For a block, the files that would have held it for a person. To let it in is to let these in too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guarded_paths: Vec<String>,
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
    /// Those that a lock file newly names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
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
        NewSource,
        NotebookLost,
        Denied,
    }
}

crate::vocabulary! {
    /// Why a run is held, which says what would end the hold.
    pub enum HoldCause {
        /// A seat or the repository could not be reached. A server tries again by itself.
        Outage,
        /// A budget had no room for a call. A server goes on by itself once it has.
        Budget,
        /// A reply was refused, cut off or unreadable. Running it again asks once more.
        UnreadableReply,
        /// Empanel stopped each time that it reviewed the change.
        Crash,
        /// A CI job cannot read its notebook, and a status shows that it had one.
        NotebookLost,
        /// The review is complete, so only a new push or a person ends the hold.
        Review,
    }
}

impl HoldCause {
    /// Whether running the same content again makes calls that could end the hold.
    pub fn is_worth_retrying(self) -> bool {
        !matches!(self, Self::NotebookLost | Self::Review)
    }
}

impl Hold {
    /// Whether a person can simply approve it, since it is not about any vote or call.
    pub fn needs_only_an_approval(&self) -> bool {
        match self.reason {
            HoldReason::HumanPath | HoldReason::NewSource | HoldReason::Denied => true,
            HoldReason::Incomplete => self.seats.is_empty(),
            HoldReason::NoQuorum
            | HoldReason::Unresolved
            | HoldReason::NoConsensus
            | HoldReason::LowConfidence
            | HoldReason::AuditUnavailable
            | HoldReason::NotebookLost => false,
        }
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
        Unfounded,
        LowConfidence,
        Undecided,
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

    /// The cause of each ballot, stance, judgement and audit that the count had to do without.
    pub fn failed_calls(&self) -> impl Iterator<Item = FailureCause> {
        self.parts.iter().flat_map(|part| {
            let ballots = part
                .ballots
                .iter()
                .filter_map(|ballot| ballot.standing.non_vote());
            let audit = part.audit.as_ref().and_then(|audit| audit.fault);
            let readings = ballots.chain(audit).filter_map(NonVote::failure_cause);
            readings.chain(part.silenced.iter().map(|(_, cause)| *cause))
        })
    }
}

impl PartOutcome {
    /// Whether this seat's ballot counted.
    pub fn has_voter(&self, model: &Model) -> bool {
        self.ballots
            .iter()
            .any(|ballot| ballot.model == *model && ballot.standing.non_vote().is_none())
    }
}

impl NonVote {
    /// Why its call failed. Returns None if the seat gave a readable reply.
    fn failure_cause(self) -> Option<FailureCause> {
        match self {
            Self::Unavailable => Some(FailureCause::Unavailable),
            Self::Timeout => Some(FailureCause::Timeout),
            Self::Refused => Some(FailureCause::Refused),
            Self::Truncated => Some(FailureCause::Truncated),
            Self::Unreadable => Some(FailureCause::Unreadable),
            Self::ContradictsFacts
            | Self::OffTopic
            | Self::Unfounded
            | Self::LowConfidence
            | Self::Undecided => None,
        }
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
