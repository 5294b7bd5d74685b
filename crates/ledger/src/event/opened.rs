//! The opening of a run: what is reviewed, and for what purpose.

use rules::{
    Digest, Hasher, Tag,
    change::{Background, ChangedFile, Origin, Part, Subject, diff::Normalised},
    notebook::{Fingerprint, Revision},
    people::Identity,
    pull::{Memory, PullRevision},
    reading::Circumstances,
    settings::Policy,
};
use serde::{Deserialize, Serialize};

use super::Retry;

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
    #[serde(flatten)]
    pub kind: RunKind,
    /// Present if the seats are to read the repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Origin>,

    /// It is of a pull request whose author cannot write to the repository.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_outsider: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredKind", into = "StoredKind")]
pub enum RunKind {
    /// A diff or a branch that someone handed in.
    #[default]
    Submitted,
    /// A pull request that the server watches.
    Pull(PullRevision),
    /// A CI job's pull request, with what the job found in its comment. The first release recorded
    /// no target.
    Job {
        target: Option<String>,
        memory: Memory,
    },
    /// A past commit. It enters no notebook, inbox or overview.
    Backtest,
}

/// A [`RunKind`] as the record has it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredKind {
    pull: Option<PullRevision>,
    #[serde(skip_serializing_if = "Memory::is_empty")]
    memory: Memory,
    #[serde(skip_serializing_if = "Option::is_none")]
    job_target: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_backtest: bool,
}

impl From<StoredKind> for RunKind {
    fn from(stored: StoredKind) -> Self {
        match stored.pull {
            Some(revision) => Self::Pull(revision),
            None if stored.is_backtest => Self::Backtest,
            None if stored.job_target.is_none() && stored.memory.is_empty() => Self::Submitted,
            None => Self::Job {
                target: stored.job_target,
                memory: stored.memory,
            },
        }
    }
}

impl From<RunKind> for StoredKind {
    fn from(kind: RunKind) -> Self {
        let mut stored = Self::default();
        match kind {
            RunKind::Submitted => {}
            RunKind::Pull(revision) => stored.pull = Some(revision),
            RunKind::Job { target, memory } => {
                stored.job_target = target;
                stored.memory = memory;
            }
            RunKind::Backtest => stored.is_backtest = true,
        }
        stored
    }
}

impl RunKind {
    pub fn pull(&self) -> Option<&PullRevision> {
        match self {
            Self::Pull(revision) => Some(revision),
            _ => None,
        }
    }

    /// What a CI job remembers. Any other run's is empty, since the ledger remembers for it.
    pub fn memory(&self) -> Memory {
        match self {
            Self::Job { memory, .. } => memory.clone(),
            _ => Memory::default(),
        }
    }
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

    pub fn circumstances(&self) -> Circumstances {
        let mut context = Hasher::default();
        context.field(self.source.as_ref().map_or("", |origin| &origin.commit));
        for file in self
            .background
            .files
            .iter()
            .chain(&self.background.documents)
        {
            context.field(&file.path).field(file.text.digest().0);
        }
        Circumstances {
            has_source: self.source.is_some(),
            target: self.target().map(str::to_owned),
            context: Some(context.finish()),
            backtest: (self.kind == RunKind::Backtest).then(|| self.subject.change.clone()),
        }
    }

    /// The branch that the change is to be merged into, if it is a pull request.
    pub fn target(&self) -> Option<&str> {
        match &self.kind {
            RunKind::Pull(revision) => Some(&revision.target),
            RunKind::Job { target, .. } => target.as_deref(),
            RunKind::Submitted | RunKind::Backtest => None,
        }
    }
}
