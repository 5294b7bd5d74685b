//! The report: a run as scripts, the API and every published format see it. Fields are only ever added.

mod build;
mod wording;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
pub use wording::Explain;

use crate::{
    RunId, Status, VerdictKind,
    people::Decision,
    reading::{Severity, Side, Strike, Usage, Vote},
    verdict::{HoldCause, HoldReason, JudgeOutcome, NonVote},
};

crate::vocabulary! {
    pub enum RunState {
        Queued,
        Running,
        Done,
        /// Ended with no verdict, which never lets a change through.
        Failed,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub id: RunId,
    pub state: RunState,
    pub repo: String,
    pub change_key: String,
    pub title: String,
    /// Null until the state is `done`.
    pub verdict: Option<VerdictKind>,
    pub hold_reasons: Vec<HoldReason>,
    pub holds: Vec<HoldReport>,
    /// What would end the hold. Null unless the verdict is hold.
    #[serde(default)]
    pub hold_cause: Option<HoldCause>,
    /// Why the state is `failed`.
    pub failure: Option<String>,
    /// Counted from answers already given, with no new ballot or stance.
    pub reused: bool,
    /// A person granted this content. The verdict is never rewritten.
    pub approved: bool,
    pub appealed: bool,
    pub decision: Option<DecisionReport>,
    /// Why its protected files did not hold it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lasting_approval: Option<crate::people::LastingApproval>,
    pub stuck: bool,
    /// For a block, the changed files that also need a person.
    #[serde(default)]
    pub guarded_paths: Vec<String>,
    /// It reviewed a past commit, and lets nothing in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_backtest: bool,
    pub change: ChangeReport,
    pub ballots: Vec<BallotReport>,
    pub findings: Vec<FindingReport>,
    pub audit: AuditState,
    pub summary: Option<SummaryReport>,
    /// What this run itself spent.
    pub usage: Usage,
    /// The hash of the ledger entry that holds the verdict.
    pub chain_head: Option<String>,
    /// For a run that a server made of a pull request.
    pub pull: Option<PullReport>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PullReport {
    pub number: u64,
    pub url: String,
    pub head: String,
    pub target: String,
    /// Set on the last run, once the pull request is over.
    pub ending: Option<PullEnding>,
    pub merged_by: Option<String>,
    /// Why Empanel has not merged it, though it has passed.
    #[serde(default)]
    pub waits_for: Option<crate::pull::MergeWait>,
    /// Who asked for this head to be merged.
    #[serde(default)]
    pub let_in_by: Option<String>,
}

crate::vocabulary! {
    pub enum PullEnding {
        Closed,
        Merged,
        /// Merged on the forge against the verdict, or without one.
        Bypassed,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HoldReport {
    pub reason: HoldReason,
    pub seats: Vec<String>,
    pub paths: Vec<String>,
    /// Those that a lock file newly names.
    #[serde(default)]
    pub hosts: Vec<String>,
    /// Why the repository could not be read, if that left the seats unasked.
    #[serde(default)]
    pub source_problem: Option<String>,
    /// Empanel stopped each time that it reviewed the change, and gave up.
    #[serde(default)]
    pub crashed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DecisionReport {
    pub decision: Decision,
    pub by: String,
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangeReport {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
    pub paths: Vec<String>,
    pub parts: usize,
    pub unread: Vec<UnreadReport>,
    /// Context that there was no room for, such as the end of a long description.
    pub shortened: Vec<String>,
    /// How many files of the repository a partial clone lacked.
    #[serde(default)]
    pub absent_files: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UnreadReport {
    pub path: String,
    pub cause: UnreadCause,
}

crate::vocabulary! {
    pub enum UnreadCause {
        Skipped,
        Binary,
        Withheld,
        LfsPointer,
        Submodule,
        Crashed,
        Private,
        TooLarge,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BallotReport {
    pub model: String,
    /// Counted from 1.
    pub part: usize,
    /// Null for a non-vote.
    pub vote: Option<Vote>,
    pub non_vote: Option<NonVote>,
    pub confidence: Option<f64>,
    pub overruled: bool,
    /// The seat's reason, or what went wrong with the call.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FindingReport {
    pub id: String,
    pub group: String,
    /// Null for a finding that was carried over.
    pub model: Option<String>,
    pub path: String,
    /// 0 for the file as a whole.
    pub line: u32,
    pub side: Side,
    pub quote: String,
    /// Lines elsewhere that it rests on. Each was found in what its raiser was shown.
    #[serde(default)]
    pub evidence: Vec<EvidenceReport>,
    pub claim: String,
    pub fix: String,
    /// A fix that the panel has backed. Only the first finding of a group has one.
    #[serde(default)]
    pub patch: Option<crate::reading::PlacedPatch>,
    /// The raiser's.
    pub severity: Severity,
    /// The panel's, which is the one that is published.
    #[serde(default)]
    pub panel_severity: Option<Severity>,
    /// The id of an earlier finding in this report that is known to be the same defect.
    #[serde(default)]
    pub same_as: Option<String>,
    pub status: Status,
    pub struck: Option<Strike>,
    pub judge: Option<JudgeOutcome>,
    pub carried_over: bool,
    pub from_audit: bool,
    pub positions: Positions,
    /// What each voter said in the last round of debate.
    #[serde(default)]
    pub reasons: Vec<ReasonReport>,
    /// A person's ruling on this finding.
    pub decision: Option<Decision>,
    /// Who made that ruling, and why.
    #[serde(default)]
    pub ruled: Option<DecisionReport>,
    /// It is `fixed` only because its file has left the change.
    #[serde(default)]
    pub is_removed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReasonReport {
    pub model: String,
    /// It holds the finding to be serious.
    pub is_for: bool,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EvidenceReport {
    pub path: String,
    /// 0 for what is no line of a file, such as a folder's entry.
    pub line: u32,
    pub quote: String,
}

/// How many voters took each position in the round that counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Positions {
    pub serious: usize,
    pub minor: usize,
    pub against: usize,
    pub silent: usize,
}

crate::vocabulary! {
    pub enum AuditState {
        /// Switched off, or something else stood in the way first.
        NotRun,
        Completed,
        Unavailable,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SummaryReport {
    pub model: String,
    pub text: String,
}

impl Report {
    /// Whether it is held, undecided, for calls that running it again would make.
    pub fn is_worth_retrying(&self) -> bool {
        self.decision.is_none() && self.hold_cause.is_some_and(HoldCause::is_worth_retrying)
    }

    /// The only test of whether a change may go in. A person's decision outranks the panel, either way.
    pub fn may_merge(&self) -> bool {
        self.state == RunState::Done
            && self
                .decision
                .as_ref()
                .map_or(self.verdict == Some(VerdictKind::Merge), |d| {
                    d.decision.grants()
                })
    }

    /// Whether it has coordination notes or advisories, which leave the merge to a person.
    pub fn has_notes(&self) -> bool {
        self.count(Status::Coordination) + self.count(Status::Advisory) > 0
    }

    /// Why Empanel has not merged it, if it has passed and is still open.
    pub fn merge_wait(&self) -> Option<crate::pull::MergeWait> {
        self.pull.as_ref()?.waits_for.filter(|_| self.may_merge())
    }

    /// One for each defect whose most pressing finding has this status: its published findings, with that one first.
    pub fn groups(&self, status: Status) -> Vec<Vec<&FindingReport>> {
        let listed = self
            .findings
            .iter()
            .filter(|finding| finding.status == status || finding.status.is_published());
        let mut by_group = listed.clone().into_group_map_by(|finding| &finding.group);
        let groups = listed.filter_map(|finding| by_group.remove(&finding.group));
        groups.filter(|group| group[0].status == status).collect()
    }

    pub fn count(&self, status: Status) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.status == status)
            .count()
    }
}

impl FindingReport {
    /// The panel's. A report from an older server has only the raiser's.
    pub fn published_severity(&self) -> Severity {
        self.panel_severity.unwrap_or(self.severity)
    }
}

/// Those of a group's findings that only words tie to its first. They are shown, since one may be another defect.
pub fn other_wordings<'a>(group: &[&'a FindingReport]) -> Vec<&'a FindingReport> {
    let [first, others @ ..] = group else {
        return Vec::new();
    };
    let matters = |other: &&FindingReport| other.status == first.status || other.status.is_open();
    others
        .iter()
        .copied()
        .filter(|other| other.same_as.is_none())
        .filter(matters)
        .collect()
}

/// What a group's findings rest on, each line once. Nothing once the defect is fixed.
pub fn evidence_of<'a>(group: &[&'a FindingReport]) -> Vec<&'a EvidenceReport> {
    const MOST: usize = 6;
    let standing = group
        .iter()
        .filter(|finding| finding.status != Status::Fixed);
    let evidence = standing.flat_map(|finding| &finding.evidence);
    evidence
        .unique_by(|line| (&line.path, line.line))
        .take(MOST)
        .collect()
}

/// The id that reports give the finding at `index`: first the rulings in order, then what was struck.
pub fn finding_label(index: usize) -> String {
    format!("F{}", index + 1)
}
