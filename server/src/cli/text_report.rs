//! The verdict for a terminal.

use console::{Color, style};
use itertools::Itertools;
use rules::{
    Status, VerdictKind, one_line,
    report::{Explain, FindingReport, Report, evidence_of, other_wordings},
    verdict::{HoldCause, NonVote},
};
use strum::VariantArray;

const MOST_NAMES: usize = 20;

/// Outside text on one line, so that it cannot pass for a line of ours either.
fn outside(text: &str) -> String {
    one_line(text, 1_500)
}

fn list(names: &[String]) -> String {
    rules::shortlist(names.iter().map(|name| outside(name)), MOST_NAMES)
}

pub fn render(report: &Report, link: Option<&str>) -> String {
    write(report, link, group)
}

/// With what each voter said of each finding.
pub fn with_debate(report: &Report, link: Option<&str>) -> String {
    write(report, link, |findings| {
        let reasons = findings
            .iter()
            .take(1)
            .flat_map(|first| &first.reasons)
            .sorted_by_key(|said| !said.is_for);
        let reasons = reasons.map(|said| {
            let side = if said.is_for { "For" } else { "Against" };
            format!(
                "  {side} ({}): {}",
                outside(&said.model),
                outside(&said.reason)
            )
        });
        group(findings).into_iter().chain(reasons).collect()
    })
}

fn write(
    report: &Report,
    link: Option<&str>,
    group: fn(&[&FindingReport]) -> Vec<String>,
) -> String {
    let colour = match report.verdict {
        _ if report.may_merge() => Color::Green,
        Some(VerdictKind::Block) => Color::Red,
        _ => Color::Yellow,
    };
    let mut top = vec![style(report.headline()).fg(colour).bold().to_string()];
    top.push(format!(
        "{} {} · {}",
        outside(&report.repo),
        outside(&report.change_key),
        report.size()
    ));
    top.extend(report.failure.as_deref().map(outside));
    top.extend(report.decision.iter().map(|d| {
        format!(
            "This was {} by {}: {}",
            d.decision.past_tense(),
            d.by,
            outside(&d.reason)
        )
    }));
    if report.stuck {
        top.push(Report::STUCK.to_owned());
    }
    let mut sections = vec![top.join("\n")];
    let mut section = |heading: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            sections.push(format!(
                "{}\n  {}",
                style(heading).bold(),
                lines.join("\n  ")
            ));
        }
    };

    let holds = report.holds.iter().map(|hold| {
        let mut line = format!("{}: {}", hold.reason, hold.cause());
        if let Some(problem) = &hold.source_problem {
            return format!("{line}. {}", outside(problem));
        }
        for names in [&hold.seats, &hold.paths, &hold.hosts] {
            if !names.is_empty() {
                line += &format!(" ({})", list(names));
            }
        }
        line
    });
    section("Why it is held", holds.collect());
    for status in Status::VARIANTS
        .iter()
        .filter(|status| status.is_published())
    {
        section(
            &format!(
                "{}. {}",
                report.heading_of(*status),
                report.advice_on(*status)
            ),
            report
                .groups(*status)
                .iter()
                .flat_map(|g| group(g))
                .collect(),
        );
    }
    let unread = report
        .change
        .unread
        .iter()
        .map(|file| format!("{}: {}", outside(&file.path), file.cause.explain()));
    section("Not read", unread.collect());
    let width = report
        .ballots
        .iter()
        .map(|ballot| ballot.model.chars().count())
        .max()
        .unwrap_or_default();
    section(
        "Panel",
        report
            .votes()
            .iter()
            .map(|(model, votes)| format!("{:width$}  {votes}", outside(model)))
            .collect(),
    );
    section("Why there was no answer", failed_calls(report));
    if let Some(summary) = &report.summary {
        section(
            &format!("Summary, written by the model {}", outside(&summary.model)),
            vec![outside(&summary.text)],
        );
    }
    sections.push(style(footer(report, link)).dim().to_string());
    sections.join("\n\n")
}

/// Why each seat gave no answer. Seats that failed alike share a line.
fn failed_calls(report: &Report) -> Vec<String> {
    let ballots = report.ballots.iter();
    let failed = ballots.filter(|ballot| {
        ballot.non_vote == Some(NonVote::Unavailable) && !ballot.reason.is_empty()
    });
    let line = |reason: &String| {
        let alike = failed.clone().filter(|ballot| ballot.reason == *reason);
        let seats = alike
            .map(|ballot| ballot.model.clone())
            .unique()
            .collect_vec();
        format!("{}: {}", list(&seats), outside(reason))
    };
    failed
        .clone()
        .map(|ballot| &ballot.reason)
        .unique()
        .map(line)
        .collect()
}

/// Whether running it again can help, which an agent in a loop needs to know.
pub fn next_step(report: &Report) -> Option<&'static str> {
    match report.verdict? {
        _ if report.may_merge() || report.is_backtest => None,
        _ if report.appealed && report.decision.is_none() => {
            Some("It is appealed, and waits for a person who is not an author.")
        }
        VerdictKind::Hold
            if report.decision.is_none() && report.hold_cause != Some(HoldCause::Review) =>
        {
            report.hold_cause.map(|cause| cause.explain())
        }
        VerdictKind::Hold if report.decision.is_none() && report.count(Status::Unresolved) > 0 => {
            Some("Commit a fix, or ask a person who is not an author to decide.")
        }
        VerdictKind::Hold if report.decision.is_none() => {
            Some("A person who is not an author can decide this.")
        }
        _ => Some(
            "Commit a fix. The same content gets the same answers, however often it is reviewed.",
        ),
    }
}

fn group(findings: &[&FindingReport]) -> Vec<String> {
    let [first, ..] = findings else {
        return Vec::new();
    };
    let quoted = |code: &str| format!("  {}", style(format!("│ {}", outside(code))).dim());
    let mut lines = vec![
        format!(
            "{}  {}, {}",
            style(outside(&first.location())).cyan(),
            first.published_severity(),
            first.support()
        ),
        format!("  {}", outside(&first.claim)),
        quoted(&first.quote),
    ];
    for evidence in evidence_of(findings) {
        lines.push(format!(
            "  Evidence in {}",
            style(outside(&evidence.location())).cyan()
        ));
        lines.push(quoted(&evidence.quote));
    }
    if let Some(fix) = first.suggested_fix() {
        lines.push(format!("  Fix: {}", outside(fix)));
    }
    if let Some(patch) = &first.patch {
        lines.push(format!(
            "  Patch at line {}, for `empanel fix`:",
            patch.start_line
        ));
        lines.extend(
            patch
                .diff_lines()
                .map(|line| format!("    {}", rules::visible(&line))),
        );
    }
    if let Some(ruled) = &first.ruled {
        lines.push(format!(
            "  {} by {}: {}",
            ruled.verb(),
            outside(&ruled.by),
            outside(&ruled.reason)
        ));
    }
    lines.extend(other_wordings(findings).iter().map(|other| {
        format!(
            "  Also raised as: {} ({})",
            outside(&other.claim),
            other.support()
        )
    }));
    lines
}

fn footer(report: &Report, link: Option<&str>) -> String {
    let usage = &report.usage;
    let cost = match usage.calls {
        0 => "no model was called".to_owned(),
        calls => format!(
            "{}, {} tokens in ({} cached), {} out, {}",
            rules::counted(calls, "call"),
            usage.input_tokens,
            usage.cached_tokens,
            usage.output_tokens,
            usage.cost()
        ),
    };
    let mut lines = Vec::from_iter(report.unpublished());
    lines.extend(report.absent_files());
    if !report.change.shortened.is_empty() {
        lines.push(format!(
            "Shortened for lack of room: {}.",
            list(&report.change.shortened)
        ));
    }
    if report.reused {
        lines
            .push("This content was reviewed before, so the same answers were counted.".to_owned());
    }
    lines.push(format!(
        "{} Run {}: {cost}.",
        report.audit.explain(),
        report.id
    ));
    lines.extend(link.map(str::to_owned));
    lines.join("\n")
}
