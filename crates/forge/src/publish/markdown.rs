//! The verdict as a comment. Every word but the summary is rendered from the rulings.

use askama::Template;
use itertools::Itertools;
use rules::{
    Status,
    report::{Explain, Report},
    verdict::HoldCause,
};
use strum::VariantArray;

use super::escape::{code, text};

/// Longer lists of paths are given as a count. The report has them all.
const MOST_PATHS: usize = 20;

#[derive(Template)]
#[template(path = "verdict.md", escape = "none")]
struct Comment<'a> {
    report: &'a Report,
    footer: &'a Footer<'a>,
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

impl Comment<'_> {
    fn text(&self, outside: &str) -> String {
        text(outside)
    }

    fn code(&self, outside: &str) -> String {
        code(outside)
    }

    fn list(&self, names: &[String]) -> String {
        rules::shortlist(names.iter().map(|name| code(name)), MOST_PATHS)
    }

    /// What to do about a block or a hold that nobody has decided.
    fn advice(&self) -> String {
        match self.report.hold_cause.unwrap_or(HoldCause::Review) {
HoldCause::Outage | HoldCause::Budget if self.footer.appealing == Appealing::ByComment => {
"Empanel tries again by itself, and makes only the calls that are missing. There is nothing to fix.".to_owned()
}
cause @ HoldCause::Review => format!("{} {}", cause.explain(), self.next_step()),
cause => cause.explain().to_owned(),
}
    }

    fn next_step(&self) -> &'static str {
        match self.footer.appealing {
            _ if self.report.appealed => {
                "It has been appealed, and waits for an operator who is not one of its authors."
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
        let server = self
            .footer
            .link
            .and_then(|link| Some(link.rsplit_once("/runs/")?.0));
        match server {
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
    )
}

pub(super) fn render(report: &Report, footer: &Footer) -> String {
    format!("{}\n", Comment { report, footer }.to_string().trim_end())
}
