//! What the record can say. These shapes are stored: a field may be added with a default, and never
//! changed.

use rules::{
    Digest, FindingId, Hasher, RunId, Tag, Text,
    backtest::Backtest,
    change::{Background, ChangedFile, Origin, Part, Related, Subject, diff::Normalised},
    count::Case,
    notebook::{Fingerprint, NotebookPage, Revision, v1},
    people::{Account, Appeal, Decided, Identity},
    pull::{Ending, Memory, PullRevision},
    reading::{Answer, CallKey, Charge, Finding, Looked, Prompt, Receipt},
    scoreboard::{DrillKind, DrillResult, TrialBallot, Truth},
    settings::Policy,
    verdict::Outcome,
};
use serde::{Deserialize, Serialize};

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
    pub policy: Policy,
}

impl Seated {
    pub fn digest_of(policy: &Policy) -> serde_json::Result<Digest> {
        serde_json::to_vec(policy).map(Digest::of)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opened {
    pub subject: Subject,
    pub diff: Normalised,
    pub files: Vec<ChangedFile>,
    pub background: Background,
    /// Whose name the history shows, and whose budget pays.
    pub author: String,
    pub contributors: Vec<Identity>,
    pub policy: Digest,
    /// Absent when the settings came from a file.
    pub settings_version: Option<i64>,
    pub prompt_version: u32,
    pub retry: Option<Retry>,
    pub pull: Option<PullRevision>,
    /// What a CI job found in its comment.
    #[serde(default, skip_serializing_if = "Memory::is_empty")]
    pub memory: Memory,
    /// The target branch of a CI job's pull request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job_target: Option<String>,
    /// Present if the seats are to read the repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Origin>,
    /// The content of its files in `human_paths`, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protected: Option<Digest>,
    /// It is of a past commit. It enters no notebook, inbox or overview.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_backtest: bool,
    /// It is of a pull request whose author cannot write to the repository.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_outsider: bool,
}

impl Opened {
    /// As [`Policy::panel`]. Seats that can read the repository are another panel than the same
    /// seats without it.
    pub fn panel(&self, policy: &Policy) -> Tag {
        let seats = policy.panel(self.prompt_version);
        match self.source {
            Some(_) => Hasher::default().field(seats.to_string()).finish().tag(),
            None => seats,
        }
    }

    pub fn revision<'a>(
        &'a self,
        policy: &Policy,
        fingerprint: &'a Fingerprint,
        parts: &'a [Part],
    ) -> Revision<'a> {
        Revision {
            content: self.subject.content,
            target: self.target(),
            fingerprint,
            parts,
            panel: self.panel(policy),
        }
    }

    /// Whether the seats of both read the same commit, files and documents around their diffs.
    pub fn has_context_of(&self, other: &Self) -> bool {
        let context = |Self {
                           source, background, ..
                       }: &Self| {
            let texts = background.files.iter().chain(&background.documents);
            let texts: Vec<_> = texts
                .map(|file| (file.path.clone(), file.text.digest()))
                .collect();
            (source.as_ref().map(|origin| origin.commit.clone()), texts)
        };
        context(self) == context(other)
    }

    /// The branch that the change is to be merged into, if it is a pull request.
    pub fn target(&self) -> Option<&str> {
        self.pull
            .as_ref()
            .map(|pull| pull.target.as_str())
            .or(self.job_target.as_deref())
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
