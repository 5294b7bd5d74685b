//! The verdict as a comment. Every word but the summary is rendered from the rulings.

use std::cmp::Reverse;

use askama::Template;
use itertools::Itertools;
use rules::{
    Status,
    report::{Explain, FindingReport, PullEnding, Report},
    verdict::HoldCause,
};
use strum::VariantArray;

use super::escape::{self, code, text};

/// Longer lists of paths are given as a count. The report has them all.
const MOST_PATHS: usize = 20;
/// The rest are folded.
const MOST_SUGGESTIONS: usize = 5;

#[derive(Template)]
#[template(path = "verdict.md", escape = "none")]
struct CommentTemplate<'a> {
    report: &'a Report,
    footer: &'a Footer<'a>,
    has_patches: bool,
}

/// What a comment says besides the report. None of it is outside text.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footer<'a> {
    /// The run's page, if there is a server.
    pub link: Option<&'a str>,
    /// The commit that was reviewed.
    pub head: Option<&'a str>,
    pub appealing: Appealing,
    pub warning: Option<&'static str>,
    /// Empanel merges a change that has passed, if it is asked to.
    pub offers_to_merge: bool,
}

impl Footer<'_> {
    /// The warning for a change whose status the forge would not take.
    pub const UNGATED: &'static str = "The forge refused Empanel's status, so nothing gates this change on this verdict. Read it before you merge.";
}

/// How an author can appeal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Appealing {
    #[default]
    InDashboard,
    ByComment,
    /// A CI job has no server to decide on.
    Nowhere,
}

impl CommentTemplate<'_> {
    fn text(&self, outside: &str) -> String {
        text(outside)
    }

    fn code(&self, outside: &str) -> String {
        code(outside)
    }

    fn list(&self, names: &[String]) -> String {
        rules::shortlist(names.iter().map(|name| code(name)), MOST_PATHS)
    }

    /// The defects that have this status. Of suggestions, those that most seats raised come first.
    fn groups(&self, status: &Status) -> Vec<Vec<&FindingReport>> {
        let mut groups = self.report.groups(*status);
        if *status == Status::Suggestion {
            groups.sort_by_key(|group| {
                Reverse(
                    group
                        .iter()
                        .filter_map(|finding| finding.model.as_ref())
                        .unique()
                        .count(),
                )
            });
        }
        groups
    }

    /// How many defects with this status are folded away.
    fn folded(&self, status: &Status) -> usize {
        match status {
            Status::Suggestion => self
                .report
                .groups(*status)
                .len()
                .saturating_sub(MOST_SUGGESTIONS),
            _ => 0,
        }
    }

    fn patch(&self, finding: &FindingReport) -> Option<String> {
        let patch = finding.patch.as_ref().filter(|_| {
            self.has_patches && finding.decision.is_none_or(|decision| !decision.grants())
        })?;
        let lines = if patch.start_line == patch.end_line {
            format!("line {}", patch.start_line)
        } else {
            format!("lines {} to {}", patch.start_line, patch.end_line)
        };
        Some(format!(
            "A patch for {lines} of {}, which the panel backed:\n{}",
            code(&patch.path),
            escape::block("diff", patch.diff_lines(), "    ")?
        ))
    }

    /// The last paragraph: who can do what next.
    fn closing(&self) -> Option<String> {
        let report = self.report;
        let pull = report.pull.as_ref();
        match pull.and_then(|pull| pull.ending) {
            Some(PullEnding::Bypassed) => return Some(
                "**It was merged on the forge, with no verdict or decision that allowed that.**"
                    .to_owned(),
            ),
            Some(PullEnding::Merged | PullEnding::Closed) => return None,
            None => {}
        }
        let is_unasked = pull.is_some_and(|pull| pull.let_in_by.is_none());
        match (report.verdict?, &report.decision) {
        _ if report.may_merge() => (self.footer.offers_to_merge && is_unasked)
            .then(|| "Anyone who can write may merge it on the forge, or comment `/empanel merge`.".to_owned()),
        (_, Some(_)) => Some("Push a fix. Since this was denied, a later push that passes will wait for an operator.".to_owned()),
        (_, None) => Some(self.advice()),
    }
    }

    /// How to apply the patches of the blocking findings, where a server keeps the run.
    fn fix_command(&self) -> Option<String> {
        let has_patch = self
            .report
            .findings
            .iter()
            .any(|finding| finding.status == Status::Blocking && self.patch(finding).is_some());
        let server = self.server().filter(|_| has_patch)?;
        Some(format!(
            "To apply the patches in your checkout: `empanel fix {} --server {server}`",
            self.report.id
        ))
    }

    fn server(&self) -> Option<&str> {
        Some(self.footer.link?.rsplit_once("/runs/")?.0)
    }

    /// What to do about a block or a hold that nobody has decided.
    fn advice(&self) -> String {
        const BY_ITSELF: &str = "Empanel tries again by itself, and makes only the calls that are missing. There is nothing to fix.";
        let takes_commands = self.footer.appealing == Appealing::ByComment;
        let cause = self.report.hold_cause.unwrap_or(HoldCause::Review);
        let words = cause.explain();
        match cause {
            HoldCause::Outage | HoldCause::Budget if takes_commands => BY_ITSELF.to_owned(),
            HoldCause::Review => format!("{words} {}", self.next_step()),
            _ if cause.is_worth_retrying() && takes_commands => {
                format!("{words} A contributor can comment `/empanel retry`.")
            }
            _ => words.to_owned(),
        }
    }

    fn next_step(&self) -> &'static str {
        match self.footer.appealing {
            _ if self.report.appealed => {
                "It has been appealed, and waits for an operator who is not one of its authors."
            }
            Appealing::InDashboard | Appealing::ByComment
                if self.report.hold_cause.is_some()
                    && self.report.count(Status::Unresolved) == 0 =>
            {
                "It is in the inbox, where an operator who is not one of its authors can approve it."
            }
            Appealing::InDashboard => {
                "Push a fix, or appeal to an operator who is not an author of this change."
            }
            Appealing::ByComment => {
                "Push a fix, or comment `/empanel appeal REASON` to ask an operator who is not one of its authors."
            }
            Appealing::Nowhere => {
                "Push a fix, or ask a maintainer who is not one of its authors to merge it by hand."
            }
        }
    }

    /// The manual's page for an author, which every server has.
    fn help(&self) -> String {
        match self.server() {
            Some(server) => format!("[Blocked or held: what now]({server}/what-now)"),
            None => "Blocked or held: `empanel what-now` says what to do".to_owned(),
        }
    }

    /// A CI job's ledger is thrown away, so its run's number and hash would lead nowhere.
    fn references(&self) -> String {
        let (Report { id, chain_head, .. }, footer) = (self.report, self.footer);
        let is_kept = footer.appealing != Appealing::Nowhere;
        let run = footer
            .link
            .map_or(format!("Run {id}"), |link| format!("[Run {id}]({link})"));
        let references = [
            Some(run).filter(|_| is_kept),
            footer.head.map(|head| format!("commit {}", code(head))),
            chain_head
                .as_ref()
                .filter(|_| is_kept)
                .map(|head| format!("ledger head {head}")),
            Some(self.help()),
        ];
        references.into_iter().flatten().join(" · ")
    }

    fn statuses(&self) -> Vec<Status> {
        Status::VARIANTS
            .iter()
            .copied()
            .filter(|status| status.is_published() && !self.report.groups(*status).is_empty())
            .collect()
    }
}

/// `link` is the run's page, if there is a server.
pub fn markdown(report: &Report, link: Option<&str>) -> String {
    render(
        report,
        &Footer {
            link,
            ..Footer::default()
        },
        true,
    )
}

pub(super) fn render(report: &Report, footer: &Footer, has_patches: bool) -> String {
    format!(
        "{}\n",
        CommentTemplate {
            report,
            footer,
            has_patches
        }
        .to_string()
        .trim_end()
    )
}
