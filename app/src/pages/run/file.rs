//! One file of the diff, with each finding under the line that it cites.

use itertools::Itertools;
use rules::{
    Status,
    change::diff::{FileDiff, LineKind, Operation},
    report::FindingReport,
    visible,
};

use super::citation::{AROUND, Spot};
use crate::ui::{code::Painter, each, marks, prelude::*};

/// More than these are not coloured.
const COLOURED_LINES: usize = 3_000;

pub(super) fn size(file: &FileDiff) -> usize {
    file.hunks().iter().map(|hunk| hunk.lines.len()).sum()
}

pub(super) fn heading(file: &FileDiff) -> AnyView {
    let what = match &file.operation {
        Operation::Add => Some("added".to_owned()),
        Operation::Delete => Some("deleted".to_owned()),
        Operation::Rename { from } => Some(format!("renamed from {}", visible(from))),
        Operation::Copy { from } => Some(format!("copied from {}", visible(from))),
        Operation::Modify => None,
    };
    let mode = file
        .old_mode
        .zip(file.new_mode)
        .map(|(old, new)| format!("mode {old} → {new}"));
    let opaque = if let rules::change::diff::Body::Opaque { cause, .. } = file.body {
        Some(cause)
    } else {
        file.stand_in
    };
    let opaque = opaque.map(|cause| cause.to_string());
    view! {
        <summary>
            <span class="mono">{visible(&file.path)}</span>
            {each([what, mode, opaque].into_iter().flatten(), marks::tag)}
            {marks::size(file.count(LineKind::Added), file.count(LineKind::Removed))}
        </summary>
    }
    .rendered()
}

/// The first `shown` lines, and past those the ones around each finding.
pub(super) fn body(
    file: &FileDiff,
    mut shown: usize,
    findings: &[(Spot, &FindingReport)],
) -> AnyView {
    let path = Some(file.path.as_str()).filter(|_| shown <= COLOURED_LINES);
    let by_line = findings
        .iter()
        .map(|(spot, finding)| (spot.line, *finding))
        .into_group_map();
    let mut rows = Vec::from_iter(by_line.get(&None).map(|findings| notes(findings)));
    for (index, hunk) in file.hunks().iter().enumerate() {
        let cited = by_line.keys().flatten().filter(|(hunk, _)| *hunk == index);
        let around = cited.flat_map(|(_, at)| at.saturating_sub(AROUND)..=at + AROUND);
        let wanted = (0..shown.min(hunk.lines.len()))
            .chain(around)
            .sorted()
            .dedup();
        let (mut painter, mut next) = (None, None);
        for (at, line) in wanted.filter_map(|at| Some((at, hunk.lines.get(at)?))) {
            if next != Some(at) {
                let header = if at == 0 {
                    rules::one_line(&hunk.header, 200)
                } else {
                    "⋯".to_owned()
                };
                rows.push(view! { <div class="hunk">{header}</div> }.rendered());
                painter = None;
            }
            next = Some(at + 1);
            let here = by_line.get(&Some((index, at)));
            let is_marked =
                here.is_some_and(|here| here.iter().any(|finding| finding.status != Status::Fixed));
            rows.push(
                painter
                    .get_or_insert_with(|| Painter::new(path))
                    .row(line, is_marked),
            );
            rows.extend(here.map(|here| notes(here)));
        }
        shown = shown.saturating_sub(hunk.lines.len());
    }
    view! { <div class="code">{rows}</div> }.rendered()
}

fn notes(findings: &[&FindingReport]) -> AnyView {
    each(findings, |finding| {
        let id = &finding.id;
        view! {
            <div class="note">
                <p>
                    {marks::finding(finding)}" "<a id=format!("at-{id}") href=format!("#{id}")>{id.clone()}</a>" "
                    <small>{format!("line {} · {}", finding.line, finding.support())}</small>
                </p>
                <p class="prose">{marks::prose(&finding.claim)}</p>
            </div>
        }
    })
}
