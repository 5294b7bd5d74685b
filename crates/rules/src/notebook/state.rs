//! A finding's life, and every step that it can take.

use serde::{Deserialize, Serialize};

use super::{
    fix::Fix,
    history::{FindingHistory, Sighting},
};
use crate::{
    Digest, FindingId, Status, Tag,
    verdict::{PartOutcome, Ruling},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingState {
    Open(FindingHistory),
    Fixed {
        record: FindingHistory,
        by: Fix,
        on: Digest,
    },
    /// A person overturned or accepted it.
    Excused {
        record: FindingHistory,
        by: String,
    },
    Noted(Remark),
    /// Another wording of that finding, whose fate it shares. It is kept only so that it can be
    /// recognised.
    SameAs(FindingId),
}

/// A finding that was confirmed, and stands in the way of nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    Suggestion,
    Advisory,
    Coordination,
}

impl Default for FindingState {
    fn default() -> Self {
        Self::Noted(Remark::Suggestion)
    }
}

/// What a run made of a finding.
pub(super) struct Heard<'a> {
    pub ruling: &'a Ruling,
    pub panel: Tag,
    /// Absent if no part showed its file.
    pub part: Option<&'a PartOutcome>,
    pub here: Sighting<'a>,
    /// What fixed it, if it is ruled fixed.
    pub fix: Fix,
}

impl FindingState {
    pub fn record(&self) -> Option<&FindingHistory> {
        match self {
            Self::Open(record) | Self::Fixed { record, .. } | Self::Excused { record, .. } => {
                Some(record)
            }
            Self::Noted(_) | Self::SameAs(_) => None,
        }
    }

    pub(super) fn record_mut(&mut self) -> Option<&mut FindingHistory> {
        match self {
            Self::Open(record) | Self::Fixed { record, .. } | Self::Excused { record, .. } => {
                Some(record)
            }
            Self::Noted(_) | Self::SameAs(_) => None,
        }
    }

    pub(super) fn has_blocked(&self) -> bool {
        self.record().is_some_and(|record| record.has_blocked)
    }

    /// The status under which each later report repeats it.
    pub(crate) fn repeated_as(&self) -> Option<Status> {
        match self {
            Self::Noted(Remark::Advisory) => Some(Status::Advisory),
            Self::Noted(Remark::Coordination) => Some(Status::Coordination),
            _ => None,
        }
    }

    /// After a run has ruled on it. `earlier` is nothing for a new finding, and so is the result
    /// for one to forget.
    pub(super) fn after(earlier: Option<Self>, heard: Heard) -> Option<Self> {
        let Heard {
            ruling,
            panel,
            part,
            here,
            fix,
        } = heard;
        let mut record = earlier
            .as_ref()
            .and_then(Self::record)
            .cloned()
            .unwrap_or_default();
        let is_bound = record.binding(here.content).next().is_some();
        Some(match (ruling.status, earlier) {
            (Status::Blocking, _) => {
                record.has_blocked = true;
                record.add_debate(&here, None);
                Self::Open(record)
            }
            (Status::Unresolved, _) => {
                if let Some(part) = part.filter(|_| had_a_full_debate(ruling)) {
                    let is_whole = part.ballots.iter().all(|ballot| ballot.cast.is_some());
                    record.add_debate(&here, if is_whole { None } else { Some(panel) });
                }
                Self::Open(record)
            }
            (Status::Fixed, _) => Self::Fixed {
                record,
                by: fix,
                on: here.content,
            },
            (_, Some(settled @ (Self::Fixed { .. } | Self::Excused { .. }))) => settled,
            // It stays open, or taking back the edit that changed the panel's mind would release
            // it.
            _ if is_bound => Self::Open(record),
            (Status::Coordination, _) => Self::Noted(Remark::Coordination),
            (Status::Advisory, _) => Self::Noted(Remark::Advisory),
            (Status::Suggestion, _) => Self::Noted(Remark::Suggestion),
            // The note of the finding that was ruled on stands for its other wordings.
            (Status::Excused | Status::Dismissed | Status::Struck, _) => return None,
        })
    }

    /// When the change has another target than it had. Whoever controls a branch controls what the
    /// seats read on it.
    pub(super) fn retargeted(self) -> Option<Self> {
        match self {
            Self::Fixed {
                by: Fix::FileLeft, ..
            } => Some(self),
            Self::Fixed { record, .. } | Self::Excused { record, .. } => Some(Self::Open(record)),
            Self::Noted(Remark::Suggestion) => None,
            other => Some(other),
        }
    }

    pub(super) fn excused(self, by: &str) -> Self {
        match self {
            Self::Open(record) | Self::Fixed { record, .. } => Self::Excused {
                record,
                by: by.to_owned(),
            },
            other => other,
        }
    }

    /// When its file is in the change.
    pub(super) fn seen(self, here: &Sighting) -> Self {
        match self {
            Self::Fixed { record, by, .. } if by.is_undone(&record, here) => Self::Open(record),
            other => other,
        }
    }
}

fn had_a_full_debate(ruling: &Ruling) -> bool {
    !ruling.rounds.is_empty() && !ruling.has_failed_call()
}
