//! The verdict as a comment. Every word but the summary is rendered from the rulings.

use askama::Template;
use rules::{
    Status,
    report::{Explain, Report},
};
use strum::VariantArray;

use super::escape::{code, text};

/// Longer lists of paths are given as a count. The report has them all.
const MOST_PATHS: usize = 20;

#[derive(Template)]
#[template(path = "verdict.md", escape = "none")]
struct Comment<'a> {
    report: &'a Report,
    link: Option<&'a str>,
}

impl Comment<'_> {
    fn text(&self, outside: &str) -> String {
        text(outside)
    }

    fn code(&self, outside: &str) -> String {
        code(outside)
    }

    fn list(&self, names: &[String]) -> String {
        let more = (names.len() > MOST_PATHS).then(|| format!("and {} more", names.len() - MOST_PATHS));
        itertools::join(names.iter().take(MOST_PATHS).map(|name| code(name)).chain(more), ", ")
    }

    fn statuses(&self) -> Vec<Status> {
        Status::VARIANTS
            .iter()
            .copied()
            .filter(|status| status.is_published() && self.report.count(*status) > 0)
            .collect()
    }
}

/// `link` is the run's page, if there is a server.
pub fn markdown(report: &Report, link: Option<&str>) -> String {
    format!("{}\n", Comment { report, link }.to_string().trim_end())
}
