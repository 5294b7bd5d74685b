//! What keeps Empanel from merging a pull request that has passed, and what ends that.

use crate::settings::Mode;

crate::vocabulary! {
    /// In the order in which they are told.
    pub enum MergeWait {
        ChangesRequested,
        HoldLabel,
        WrongTarget,
        Outsider,
        WasStuck,
        Notes,
        Backlog,
        FailedChecks,
        PendingChecks,
        NoChecks,
        /// The forge would not merge it.
        Refused,
    }
}

/// What is true of a pull request whose verdict, or a person's decision, lets it in.
#[derive(Debug, Clone, Default)]
pub struct MergeFacts {
    pub mode: Mode,
    /// A person has asked for this head to be merged.
    pub is_let_in: bool,
    /// Each that holds, whether or not it matters in this mode.
    pub obstacles: Vec<MergeWait>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MergeStep {
    /// Merging it is not for Empanel to do.
    NotAsked,
    Wait(MergeWait),
    Merge,
}

impl MergeFacts {
    pub fn is_asked(&self) -> bool {
        self.mode == Mode::Merge || (self.mode == Mode::Gate && self.is_let_in)
    }

    pub fn next_step(&self) -> MergeStep {
        if !self.is_asked() {
            return MergeStep::NotAsked;
        }
        let matters = |wait: &&MergeWait| match wait {
            // In gate mode a person has asked for this very merge.
            MergeWait::WrongTarget => self.mode == Mode::Merge,
            wait => !(wait.needs_letting_in() && self.is_let_in),
        };
        let first = self.obstacles.iter().filter(matters).min();
        first.map_or(MergeStep::Merge, |wait| MergeStep::Wait(*wait))
    }
}

impl MergeWait {
    /// Whether it ends when a person lets the head in. Such a pull request is in the inbox.
    pub fn needs_letting_in(self) -> bool {
        matches!(
            self,
            Self::Outsider | Self::WasStuck | Self::Notes | Self::Backlog
        )
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::ChangesRequested => "a reviewer has requested changes",
            Self::HoldLabel => "it has a label that holds it",
            Self::WrongTarget => "its target is not in merge_into",
            Self::Outsider => "its author is not known to have write access",
            Self::WasStuck => "it was blocked several times in a row",
            Self::Notes => "it has an advisory or a coordination note",
            Self::Backlog => "it was pushed before merge mode was turned on",
            Self::FailedChecks => "another check has failed",
            Self::PendingChecks => "other checks are still running",
            Self::NoChecks => "no other check has reported",
            Self::Refused => "the forge would not merge it",
        }
    }

    /// Who can end it, and how. With the reason, it fits a forge's limit on a status.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::ChangesRequested => {
                "The reviewer approves, or a maintainer dismisses the review."
            }
            Self::HoldLabel => "A maintainer removes the label.",
            Self::WrongTarget => "Its author retargets it, or a maintainer merges it by hand.",
            Self::Outsider | Self::WasStuck | Self::Notes | Self::Backlog => {
                "A non-author approves it in the inbox, or comments /empanel merge."
            }
            Self::FailedChecks => "Its author mends that check, or runs it again.",
            Self::PendingChecks => "Empanel merges it once they pass.",
            Self::NoChecks => "A maintainer starts the CI, or an admin sets has_ci = false.",
            Self::Refused => "A maintainer mends what the forge shows, such as a conflict.",
        }
    }
}
