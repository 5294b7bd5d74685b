//! What the record can say. These shapes are stored: a field may be added with a default, and never
//! changed.

mod opened;

pub use opened::{Opened, RunKind};
use rules::{
    Digest, FindingId, RunId, Text,
    backtest::Backtest,
    change::Related,
    count::Case,
    notebook::{NotebookPage, v1},
    people::{Account, Appeal, Decided, Identity},
    pull::{Ending, MergeWait},
    reading::{Answer, CallKey, Charge, Finding, Looked, Prompt, Receipt},
    scoreboard::{DrillKind, DrillResult, TrialBallot, Truth},
    settings::{BlockOn, Policy, Reach, Rule},
    verdict::Outcome,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// The version of the bodies that this build writes, and the newest that it can read.
pub const VERSION: i64 = 4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::EnumDiscriminants)]
#[serde(tag = "kind", content = "body", rename_all = "snake_case")]
#[strum_discriminants(
    name(Kind),
    derive(strum::IntoStaticStr),
    strum(serialize_all = "snake_case")
)]
pub enum Event {
    /// The first use of a policy. Runs refer to it by digest.
    Seated(Box<Seated>),
    Opened(Box<Opened>),
    /// The code that was found for the pack, if any was.
    Surveyed(Vec<Related>),
    Started(Box<Started>),
    LookedUp(Box<LookedUp>),
    Answered(Box<Answered>),
    Concluded(Box<Concluded>),
    /// Written by version 1 only.
    Noted(Box<v1::Page>),
    NotebookWritten(Box<NotebookPage>),
    Failed(Failed),
    /// Pushers who were learnt of after the run was opened.
    Contributed {
        identities: Vec<Identity>,
    },
    Ended(Ending),
    Tried(Vec<TrialBallot>),
    Drilled(Box<Drilled>),
    /// What a live replay spent. Its runs are not kept.
    Spent(Charge),
    Backtested(Backtest),
    Labelled(Labelled),
    CaseAdded(CaseAdded),
    Appealed(Appeal),
    Decided(Decided),
    /// A ruling on one defect of a block, which waits for those on the others.
    Ruled(Decided),
    /// What now keeps Empanel from merging a pull request that has passed.
    Waited {
        on: Option<MergeWait>,
    },
    /// A person asked Empanel to merge the run's head.
    LetIn {
        by: String,
        reason: Text,
    },
    /// Someone else had set Empanel's status on the run's head, and it was put back.
    StatusForged {},
    SettingsSaved(SettingsSaved),
    AccountSaved(Account),
    PasswordSet {
        account: String,
    },
    TokenCreated {
        account: String,
        token: i64,
    },
    TokenRevoked {
        account: String,
        token: i64,
    },
    Purged {
        reason: Text,
        texts: Vec<Digest>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Seated {
    pub digest: Digest,
    pub policy: StoredPolicy,
}

/// A policy as the release that recorded it wrote it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredPolicy(serde_json::Value);

impl StoredPolicy {
    pub fn of(policy: &Policy) -> serde_json::Result<Self> {
        serde_json::to_value(policy).map(Self)
    }

    pub fn digest_of(policy: &Policy) -> serde_json::Result<Digest> {
        serde_json::to_vec(policy).map(Digest::of)
    }

    /// The policy in today's form. A key of the rule that did not exist then gets the value that
    /// says what Empanel did without it.
    pub fn read(mut self) -> serde_json::Result<Policy> {
        let before_they_existed = [
            ("max_change_tokens", json!(usize::MAX)),
            ("read", json!(Reach::Repository)),
            ("lookup_rounds", json!(0)),
            ("guidance", json!("")),
            ("summary", json!(true)),
            ("block_on", json!(BlockOn::Major)),
            ("private_paths", json!(Rule::default_for(0).private_paths)),
        ];
        if let Some(rule) = self.0.get_mut("rule").and_then(|rule| rule.as_object_mut()) {
            for (key, value) in before_they_existed {
                rule.entry(key).or_insert(value);
            }
        }
        serde_json::from_value(self.0)
    }
}

/// Marks a run that Empanel opened itself, after an outage held an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retry {
    pub of: RunId,
    pub number: u32,
}

/// Fixes what the run counts from, so that resuming it later counts the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Started {
    pub case: Case,
    /// The entries of earlier answers on the same content.
    pub inherited: Vec<i64>,
    /// Earlier answers that came from a CI job's comment instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recalled: Vec<Answer>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    pub answer: Answer,
    pub prompt: Prompt,
    pub receipt: Receipt,
}

/// A turn of a call that ended in lookups, and not yet in an answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LookedUp {
    pub turn: LookupTurn,
    pub prompt: Prompt,
    pub receipt: Receipt,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LookupTurn {
    pub call: CallKey,
    /// Counted from 0 within its call.
    pub number: usize,
    pub reply: Text,
    pub looked: Vec<Looked>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Concluded {
    pub outcome: Outcome,
    pub reused: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Failed {
    #[error("A newer revision, run {by}, took its place.")]
    Superseded { by: RunId },
    /// The `review` command that was driving it went away.
    #[error("The command that was running it stopped. Its answers are kept for next time.")]
    Abandoned,
    #[error("It could not go on: {problem}. Submit the change again.")]
    Broken { problem: String },
    #[error("It was merged before Empanel had seen it, and was not reviewed.")]
    Unreviewed,
    #[error("Empanel was upgraded while it ran, and has started it again as a new run.")]
    Restarted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SettingsSaved {
    pub version: i64,
    pub toml: String,
    pub reason: Text,
    /// False before version 4 of the record, when a list of paths replaced its default.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lists_add_to_defaults: bool,
}

/// Its calls are kept here and not as answers, so that no count can ever inherit one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Drilled {
    pub kind: DrillKind,
    pub finding: Finding,
    pub results: Vec<DrillResult>,
    pub calls: Vec<Answered>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Labelled {
    pub truth: Option<Truth>,
    pub note: Text,
    /// True for a finding that is real.
    pub findings: Vec<(FindingId, bool)>,
    /// Findings that no longer have a label.
    #[serde(default)]
    pub withdrawn: Vec<FindingId>,
    /// The change itself no longer has one.
    #[serde(default)]
    pub withdraws_truth: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseAdded {
    pub name: String,
    pub toml: Text,
}

impl Event {
    /// Whether someone did this, as against the course of a review.
    pub(crate) fn is_action(&self) -> bool {
        use Event::*;
        match self {
            Seated(_)
            | Opened(_)
            | Surveyed(_)
            | Started(_)
            | LookedUp(_)
            | Answered(_)
            | Concluded(_)
            | Noted(_)
            | NotebookWritten(_)
            | Failed(_)
            | Contributed { .. }
            | Waited { .. }
            | Tried(_)
            | Drilled(_)
            | Spent(_)
            | Backtested(_) => false,
            Ended(ending) => matches!(ending, Ending::Bypassed { .. }),
            _ => true,
        }
    }

    /// Whether the text with this digest is one that outlasts expiry.
    pub(crate) fn makes_lasting(&self, text: Digest) -> bool {
        match self {
            Self::Opened(opened) => opened.background.title.digest() == text,
            Self::Noted(_) | Self::NotebookWritten(_) => true,
            other => other.is_action(),
        }
    }
}
