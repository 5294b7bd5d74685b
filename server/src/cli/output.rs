//! A report in each of its formats, and the exit code that it earns.

use forge::publish;
use rules::{VerdictKind, report::Report};

use super::{Exit, terminal, text_report};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

impl Format {
    pub fn render(self, report: &Report, link: Option<&str>) -> serde_json::Result<String> {
        match self {
            Self::Text => Ok(text_report::render(report, link)),
            Self::Json => terminal::json(report),
            Self::Markdown => Ok(publish::markdown(report, link)),
            Self::Sarif => terminal::json(&publish::sarif(report)),
        }
    }
}

/// A run that ended with no verdict lets nothing through, and is as good as held.
pub fn exit(report: &Report) -> Exit {
    match report.verdict {
        _ if report.may_merge() => Exit::Success,
        Some(VerdictKind::Block | VerdictKind::Merge) => Exit::Refused,
        Some(VerdictKind::Hold) | None => Exit::Hold,
    }
}
