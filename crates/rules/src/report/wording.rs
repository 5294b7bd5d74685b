//! The words for every result, shared by the terminal, the published comment and the dashboard.

use itertools::Itertools;

use super::*;
use crate::{counted, people::Decision, verdict::Discount};

/// A short phrase that tells a person what a value means.
pub trait Explain {
    fn explain(&self) -> &'static str;
}

macro_rules! explain {
    ($($type:ty { $($variant:ident => $words:literal,)* })*) => {$(
        impl Explain for $type {
            fn explain(&self) -> &'static str {
                match self { $(Self::$variant => $words,)* }
            }
        }
    )*};
}

explain! {
    HoldReason {
        NoQuorum => "too few seats cast a vote that counts",
        Unresolved => "a serious finding is still open",
        NoConsensus => "fewer than two ballots stand",
        LowConfidence => "the panel is not confident enough",
        Incomplete => "part of the change was not read",
        AuditUnavailable => "the security audit gave no usable answer",
        HumanPath => "it touches files that need a person",
        NewSource => "a lock file fetches from a host that it did not use before",
        NotebookLost => "the notebook of an earlier block or hold is missing from the comment",
        Denied => "a person denied an earlier revision",
    }
    HoldCause {
        Outage => "Once the seats and the repository can be reached, running it again makes only the calls that failed.",
        Budget => "Once the budget has room, running it again makes only the calls that are missing.",
        UnreadableReply => "Running it again makes only the calls that failed.",
        Crash => "Once the cause is mended, run it again.",
        NotebookLost => "Restore the comment or its key, or have a maintainer run the job once with `--afresh`.",
        Review => "Running it again will not buy new votes.",
    }
    NonVote {
        Unavailable => "gave no answer",
        Timeout => "timed out",
        Refused => "refused to answer",
        Truncated => "was cut off, or did not read the whole prompt",
        Unreadable => "gave an unreadable reply",
        ContradictsFacts => "said that the diff is empty",
        OffTopic => "did not quote this change, or was not about it",
        Unfounded => "voted fail with no grounded serious finding",
        LowConfidence => "was below the confidence floor",
        Undecided => "was still asking for lookups at its last turn",
    }
    Strike {
        ContradictsFacts => "it says that the diff is empty",
        FileNotInChange => "its file is not in the change",
        QuoteNotFound => "its quote is not in that file",
    }
    Discount {
        NoReply => "no readable reply",
        NoStance => "took no stance",
        TwoStances => "took two stances, which cancel",
        Ungrounded => "its quote is not in what it was shown",
        LowConfidence => "below the confidence floor",
    }
    JudgeOutcome {
        Upheld => "the judge upheld it in both orders",
        Rejected => "the judge rejected it, which cannot clear it",
        Inconclusive => "the judge was inconclusive",
        OrderUnstable => "the judge changed its mind with the order of the arguments",
        Unavailable => "the judge was unavailable",
    }
    UnreadCause {
        Skipped => "matches skip_paths",
        Binary => "binary",
        Withheld => "its content is not in the diff",
        LfsPointer => "a Git LFS pointer, not its content",
        Submodule => "a submodule's commit, not its content",
        Crashed => "Empanel stopped while reviewing it",
        Private => "matches private_paths, so it is never sent",
        TooLarge => "too large; raise max_change_tokens, or add it to skip_paths",
    }
    AuditState {
        NotRun => "The security audit did not run; it runs only before a merge, if switched on.",
        Completed => "The security audit ran.",
        Unavailable => "The security audit gave no usable answer.",
    }
    Status {
        Blocking => "Fix these before merging.",
        Unresolved => "Not settled, or cleared with no fix. They need a fix, or a person's decision.",
        Coordination => "Confirmed, but this branch cannot fix them. A person should merge.",
        Advisory => "Late objections to code that was already reviewed. A person should merge.",
        Suggestion => "Confirmed, and not severe enough to block.",
        Excused => "A person ruled on these on an earlier push. They do not block.",
        Fixed => "Open in an earlier revision, and cleared after a change.",
        Dismissed => "The panel did not confirm these.",
        Struck => "Thrown out by plain code before any debate.",
    }
}

impl Status {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Blocking => "Blocking",
            Self::Unresolved => "Unresolved",
            Self::Coordination => "Coordination notes",
            Self::Advisory => "Advisories",
            Self::Suggestion => "Suggestions",
            Self::Excused => "Excused",
            Self::Fixed => "Fixed",
            Self::Dismissed => "Dismissed",
            Self::Struck => "Struck",
        }
    }
}

impl RunState {
    /// For a run that has no verdict.
    pub fn headline(self) -> &'static str {
        match self {
            Self::Queued => "Waiting for its turn",
            Self::Running => "The panel is reviewing",
            Self::Done | Self::Failed => "Ended with no verdict",
        }
    }
}

impl Report {
    /// Begins the headline of a hold, and so the description of its status.
    pub const HELD: &str = "Held: ";

    pub const STUCK: &str =
        "This change has been blocked several times in a row. A person should take over.";

    /// The answer in one line. It holds no text from a person or a model.
    pub fn headline(&self) -> String {
        if let Some(wait) = self.merge_wait() {
            return format!("Passed, but {}. {}", wait.reason(), wait.remedy());
        }
        let verdict = match (self.verdict, self.state) {
            (Some(VerdictKind::Merge), _) => {
                let votes = self
                    .ballots
                    .iter()
                    .filter(|ballot| ballot.vote.is_some())
                    .count();
                match self.ballots.len() {
                    0 => "Merge: every changed file is skipped".to_owned(),
                    all => format!(
                        "Merge: nothing blocks, with {votes} of {} counted",
                        counted(all, "ballot")
                    ),
                }
            }
            (Some(VerdictKind::Block), _) => {
                format!(
                    "Blocked by {}",
                    counted(self.groups(Status::Blocking).len(), "confirmed finding")
                )
            }
            (Some(VerdictKind::Hold), _) => format!(
                "{}{}",
                Self::HELD,
                self.holds.iter().map(HoldReport::cause).join("; ")
            ),
            (None, state) => state.headline().to_owned(),
        };
        match &self.decision {
            Some(decided) if decided.decision.grants() => {
                format!("Approved by a person, over the panel's verdict ({verdict})")
            }
            Some(_) => format!("Denied by a person. {verdict}"),
            None if self.lasting_approval.is_some() => {
                format!("{verdict}. A person approved its protected files on an earlier push")
            }
            None => verdict,
        }
    }

    /// What to do about the findings that have this status.
    pub fn advice_on(&self, status: Status) -> &'static str {
        match self.decision.as_ref().filter(|_| status.is_open()) {
            Some(decided) if decided.decision.grants() => "A person has let these through.",
            Some(_) => "A person has ruled on these. Fix those that were denied.",
            None if status == Status::Fixed && self.removed_share() == (true, true) => {
                "Their files have left the change."
            }
            None => status.explain(),
        }
    }

    /// The heading of the findings that have this status.
    pub fn heading_of(&self, status: Status) -> &'static str {
        match (status, self.removed_share()) {
            _ if self.decision.is_some() && status.is_open() => "Ruled on by a person",
            (Status::Fixed, (true, true)) => "Removed",
            (Status::Fixed, (true, false)) => "Fixed or removed",
            _ => status.heading(),
        }
    }

    /// Whether any of the fixed findings, and whether all of them, only left with their files.
    fn removed_share(&self) -> (bool, bool) {
        let removed = self
            .findings
            .iter()
            .filter(|finding| finding.is_removed)
            .count();
        (removed > 0, removed == self.count(Status::Fixed))
    }

    /// A sentence on the files that the seats could not look up, if there were any.
    pub fn absent_files(&self) -> Option<String> {
        let count = self.change.absent_files;
        (count > 0).then(|| format!("The partial clone lacked {}.", counted(count, "file")))
    }

    /// "2 files, +14 −3, read in 2 parts".
    pub fn size(&self) -> String {
        let ChangeReport {
            files,
            added,
            removed,
            parts,
            ..
        } = self.change;
        let parts = if parts > 1 {
            format!(", read in {parts} parts")
        } else {
            String::new()
        };
        format!("{}, +{added} −{removed}{parts}", counted(files, "file"))
    }

    /// How many findings were heard and fell, or were never heard. Their words are not published.
    pub fn unpublished(&self) -> Option<String> {
        let counts = [
            (Status::Dismissed, "dismissed"),
            (Status::Struck, "struck as ungrounded"),
        ];
        let counts = counts
            .iter()
            .map(|(status, words)| (self.count(*status), words))
            .filter(|(count, _)| *count > 0);
        let sentence = counts
            .map(|(count, words)| format!("{} {words}", counted(count, "finding")))
            .join(", and ");
        if sentence.is_empty() {
            return None;
        }
        Some(format!("Not shown: {sentence}."))
    }

    /// Each seat's ballots in a few words: "pass", or "pass in 3 parts; timed out in 1 part".
    pub fn votes(&self) -> Vec<(&str, String)> {
        let models = self
            .ballots
            .iter()
            .map(|ballot| ballot.model.as_str())
            .unique();
        let describe = |model| {
            let words = self
                .ballots
                .iter()
                .filter(|ballot| ballot.model == model)
                .map(BallotReport::describe);
            let mut kinds =
                words
                    .sorted()
                    .dedup_with_count()
                    .map(|(count, words)| match self.change.parts {
                        0 | 1 => words,
                        _ => format!("{words} in {}", counted(count, "part")),
                    });
            (model, kinds.join("; "))
        };
        models.map(describe).collect()
    }
}

impl HoldReport {
    pub fn cause(&self) -> &'static str {
        let is_budget = self.reason == HoldReason::Incomplete && !self.seats.is_empty();
        if self.crashed {
            "Empanel stopped each time that it reviewed this change"
        } else if self.source_problem.is_some() {
            "the repository could not be read"
        } else if is_budget {
            "a budget ran out"
        } else {
            self.reason.explain()
        }
    }
}

impl DecisionReport {
    /// "Overturned", as the start of a sentence about one finding.
    pub fn verb(&self) -> &'static str {
        match self.decision {
            Decision::Overturn => "Overturned",
            Decision::Accept | Decision::Approve => "Accepted",
            Decision::Deny => "Upheld",
        }
    }
}

impl EvidenceReport {
    pub fn location(&self) -> String {
        match self.line {
            0 => self.path.clone(),
            line => format!("{}:{line}", self.path),
        }
    }
}

impl BallotReport {
    pub fn describe(&self) -> String {
        match (self.vote, self.non_vote) {
            (Some(vote), _) if self.overruled => format!("{vote}, overruled"),
            (Some(vote), _) => vote.to_string(),
            (None, cause) => format!(
                "no vote: {}",
                cause.unwrap_or(NonVote::Unavailable).explain()
            ),
        }
    }
}

impl FindingReport {
    pub fn location(&self) -> String {
        match (self.line, self.side) {
            (0, _) => self.path.clone(),
            (line, Side::New) => format!("{}:{line}", self.path),
            (line, Side::Old) => format!("{}:{line} (removed)", self.path),
        }
    }

    /// The fix in words. Returns None if the raiser gave none, or it is no longer needed.
    pub fn suggested_fix(&self) -> Option<&str> {
        let fix = self.fix.trim();
        let is_needed = !matches!(self.status, Status::Excused | Status::Fixed);
        (is_needed && !fix.is_empty()).then_some(fix)
    }

    /// The real counts: "confirmed by 2 of 3, refuted by 1".
    pub fn support(&self) -> String {
        let Positions {
            serious,
            minor,
            against,
            silent,
        } = self.positions;
        let voters = serious + minor + against + silent;
        let counts = [
            (serious, "confirmed by"),
            (minor, "called minor by"),
            (against, "refuted by"),
            (silent, "no stance from"),
        ];
        let counts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .enumerate()
            .map(|(index, (count, words))| {
                if index == 0 {
                    format!("{words} {count} of {voters}")
                } else {
                    format!("{words} {count}")
                }
            });
        let mut notes = Vec::new();
        match self.status {
            Status::Fixed if voters == 0 => notes.push("removed, since its file left the change"),
            Status::Coordination | Status::Advisory | Status::Excused if voters == 0 => {}
            _ if voters == 0 => notes.push("not debated"),
            Status::Unresolved if (minor + against) * 2 > voters => {
                notes.push("but nothing that would fix it has changed since it was left open");
            }
            Status::Unresolved if serious == voters => {
                notes.push("but with too little confidence to block")
            }
            Status::Unresolved if serious * 2 > voters => {
                notes.push("which is too few or too unsure to block")
            }
            _ => {}
        }
        notes.extend(self.judge.as_ref().map(Explain::explain));
        if self.from_audit {
            notes.push("raised by the security audit");
        }
        if self.carried_over {
            notes.push("raised earlier");
        }
        notes.extend(self.decision.map(|decision| match decision {
            Decision::Overturn => "overturned by a person",
            Decision::Accept | Decision::Approve => "a person accepted the risk",
            Decision::Deny => "upheld by a person",
        }));
        counts
            .chain(notes.into_iter().map(str::to_owned))
            .join(", ")
    }
}
