//! Each finding with its code, and those that were set aside.

use gate::RunDetail;
use itertools::Itertools;
use rules::{
    Status,
    report::{Explain, FindingReport, evidence_of},
    verdict::Ruling,
    visible,
};

use super::{citation, debate::debate, diff};
use crate::ui::{self, each, marks, prelude::*, when};

/// A seat can return thousands.
const MOST_SET_ASIDE: usize = 100;

/// The report lists the rulings first, in their order.
pub(super) fn ruled(run: &RunDetail) -> impl Iterator<Item = (&Ruling, &FindingReport)> {
    run.outcome
        .iter()
        .flat_map(|outcome| &outcome.rulings)
        .zip(&run.report.findings)
}

/// The published findings, group by group. The first of each is its most pressing, and speaks for
/// it.
pub(super) fn defects(run: &RunDetail) -> Vec<Vec<(&Ruling, &FindingReport)>> {
    let published = || ruled(run).filter(|(ruling, _)| ruling.status.is_published());
    let mut groups = published().into_group_map_by(|(ruling, _)| ruling.group);
    published()
        .filter_map(|(ruling, _)| groups.remove(&ruling.group))
        .collect()
}

pub(super) fn section(run: &RunDetail) -> Option<AnyView> {
    let statuses: Vec<_> = defects(run)
        .iter()
        .map(|defect| defect[0].0.status)
        .dedup()
        .collect();
    let lists = each(&statuses, |status| {
        view! { <h3>{run.report.heading_of(*status)}<small>{run.report.advice_on(*status)}</small></h3>{cards(run, |other| other == *status)} }
    });
    if statuses.is_empty() {
        return None;
    }
    Some(ui::section("findings", "Findings", "", lists))
}

/// Those that stand in the way.
pub fn open(run: &RunDetail) -> AnyView {
    cards(run, Status::is_open)
}

/// The files that a hold names, or else the start of the change: whoever decides has to see some
/// code.
pub fn held_files(run: &RunDetail) -> AnyView {
    let holds: Vec<_> = run
        .report
        .holds
        .iter()
        .filter(|hold| hold.reason != rules::verdict::HoldReason::Unresolved)
        .collect();
    let paths: Vec<_> = holds
        .iter()
        .flat_map(|hold| &hold.paths)
        .map(String::as_str)
        .collect();
    if holds.is_empty() {
        return ().rendered();
    }
    diff::files(run, 600, |file| {
        paths.is_empty()
            || paths
                .iter()
                .any(|path| *path == file.path || Some(*path) == file.old_path())
    })
}

fn cards(run: &RunDetail, wanted: impl Fn(Status) -> bool) -> AnyView {
    each(
        defects(run)
            .iter()
            .filter(|defect| wanted(defect[0].0.status)),
        |defect| {
            let ((first, report), others) = (defect[0], &defect[1..]);
            let in_the_diff = format!("/runs/{}#at-{}", run.row.id, report.id);
            view! {
                <div class=marks::Tone::of_finding(report).class("card finding")>
                    <header>
                        {marks::finding(report)}{marks::tag(report.published_severity())}
                        <a class="mono" href=in_the_diff>{visible(&report.location())}</a>
                    </header>
                    {citation::snippet(run, first)}
                    {claim(first, report)}
                    {each(others, |(ruling, other)| echo(ruling, other, report))}
                </div>
            }
        },
    )
}

fn claim(ruling: &Ruling, report: &FindingReport) -> AnyView {
    let is_disputed = ruling.status.is_open() || ruling.judgement.is_some();
    view! {
        <div class="claim" id=&report.id>
            <p class="prose"><span class="id">{report.id.clone()}</span>{marks::prose(&report.claim)}</p>
            {evidence(report)}
            {fix(report)}
            {patch(report)}
            {report.ruled.as_ref().map(|ruled| view! {
                <p class="prose fix"><strong>{format!("{} by {}: ", ruled.verb(), ruled.by)}</strong>{marks::prose(&ruled.reason)}</p>
            })}
            <p class="support">{support(report)}</p>
            {when(!ruling.rounds.is_empty(), || view! {
                <details open=is_disputed><summary>"The debate"</summary>{debate(ruling)}</details>
            })}
        </div>
    }
    .rendered()
}

/// Another seat's finding of the same defect. Its debate mostly repeats that of the first, so it is
/// folded away.
fn echo(ruling: &Ruling, report: &FindingReport, first: &FindingReport) -> AnyView {
    let words = if report.claim == first.claim {
        "The same claim.".to_owned()
    } else {
        marks::prose(&report.claim)
    };
    view! {
        <details class="claim echo" id=&report.id>
            <summary>
                <span class="id">{report.id.clone()}</span>
                {when(report.status != first.status, || view! { {marks::status(report.status)}" " })}
                {words}" "<span class="support">{support(report)}</span>
            </summary>
            {evidence(report)}
            {fix(report)}
            {debate(ruling)}
        </details>
    }
    .rendered()
}

fn evidence(report: &FindingReport) -> AnyView {
    each(evidence_of(&[report]), |line| {
        view! {
            <p class="evidence">
                <strong>"Evidence in "</strong><span class="mono">{visible(&line.location())}</span>
                <code class="quote">{rules::one_line(&line.quote, 500)}</code>
            </p>
        }
    })
}

fn fix(report: &FindingReport) -> Option<AnyView> {
    let fix = report.suggested_fix()?;
    Some(
        view! { <p class="prose fix"><strong>"Suggested fix: "</strong>{marks::prose(fix)}</p> }
            .rendered(),
    )
}

fn patch(report: &FindingReport) -> Option<AnyView> {
    let patch = report.patch.as_ref()?;
    let lines = each(patch.diff_lines(), |line| {
        let class = if line.starts_with('-') {
            "removed"
        } else {
            "added"
        };
        view! { <span class=class>{visible(&line)}"\n"</span> }
    });
    let caption = format!(
        "A patch from line {}, which the panel backed. ",
        patch.start_line
    );
    Some(view! { <figure class="patch"><figcaption>{caption}<code>"empanel fix"</code>" applies it."</figcaption><pre tabindex="0">{lines}</pre></figure> }.rendered())
}

fn support(report: &FindingReport) -> String {
    match &report.model {
        Some(model) if !report.from_audit => format!("raised by {model}; {}.", report.support()),
        _ => format!("{}.", report.support()),
    }
}

pub(super) fn set_aside(run: &RunDetail) -> Option<AnyView> {
    let debated: Vec<_> = ruled(run)
        .filter(|(ruling, _)| ruling.status == Status::Dismissed && !ruling.rounds.is_empty())
        .collect();
    let unheard: Vec<_> = run
        .report
        .findings
        .iter()
        .filter(|f| !f.status.is_published() && f.positions == Default::default())
        .collect();
    if debated.is_empty() && unheard.is_empty() {
        return None;
    }
    let cards = each(debated, |(ruling, report)| {
        view! {
            <div class="card finding quiet">
                <header>{marks::status(ruling.status)}<span class="mono">{visible(&report.location())}</span></header>
                {citation::snippet(run, ruling)}
                {claim(ruling, report)}
            </div>
        }
    });
    let table = ui::table_of(
        "Findings that were not debated",
        &["Status", "Model", "Claim", "Why"],
        unheard.iter().take(MOST_SET_ASIDE),
        unheard_row,
    );
    let more = when(
        unheard.len() > MOST_SET_ASIDE,
        || view! { <p class="muted">{format!("The report lists {} more.", unheard.len() - MOST_SET_ASIDE)}</p> },
    );
    let lead = "These do not count and are never published. They stay on record against the model that raised them.";
    Some(ui::section(
        "struck",
        "Set aside",
        lead,
        (cards, table, more),
    ))
}

fn unheard_row(finding: &&FindingReport) -> AnyView {
    view! {
        <tr>
            <td>{marks::status(finding.status)}</td>
            <td>{finding.model.clone()}</td>
            <td class="wide">
                {rules::one_line(&finding.claim, 500)}
                <small class="mono">{rules::one_line(&format!("{}: {}", finding.location(), finding.quote), 300)}</small>
            </td>
            <td class="wrap">{finding.struck.map_or("not debated", |strike| strike.explain())}</td>
        </tr>
    }
    .rendered()
}
