//! The change itself, with each finding under the line that it cites.

use gate::RunDetail;
use itertools::Itertools;
use rules::{
    Status,
    change::diff::{FileDiff, LineKind, Operation},
    counted,
    report::{Explain, FindingReport},
    verdict::Ruling,
    visible,
};

use super::findings::defects;
use crate::ui::{
    Section,
    code::{Painter, is_cited},
    each, marks, notice,
    prelude::*,
    when,
};

/// Beyond these, files are shown one at a time, and lines are not coloured.
const LINES_ON_A_PAGE: usize = 3_000;
const LINES_OF_ONE_FILE: usize = 50_000;
const SNIPPET_CONTEXT: usize = 3;

/// `only` is the index of the one file to show.
pub(super) fn section(run: &RunDetail, only: Option<usize>) -> AnyView {
    let change = &run.report.change;
    let unread = each(
        change.unread.iter().take(200),
        |file| view! { <li><code>{visible(&file.path)}</code>{format!(": {}", file.cause.explain())}</li> },
    );
    let notes = view! {
        {when(!change.unread.is_empty(), || view! {
            <div class="notice wary">
                {format!("No seat read {}:", counted(change.unread.len(), "file"))}<ul>{unread}</ul>
            </div>
        })}
        {when(!change.shortened.is_empty(), || {
            notice(format!("Shortened for lack of room: {}.", change.shortened.join(", ")))
        })}
        {only.map(|_| view! { <p><a href=format!("/runs/{}#diff", run.row.id)>"Show every file"</a></p> })}
    };
    let files = files(
        run,
        if only.is_some() {
            LINES_OF_ONE_FILE
        } else {
            LINES_ON_A_PAGE
        },
        |index, _| only.is_none_or(|only| only == index),
    );
    view! { <Section id="diff" title="Diff">{notes}{files}</Section> }.rendered()
}

/// The wanted files, as far as `lines` go. Those with findings are given lines first.
pub(super) fn files(
    run: &RunDetail,
    mut lines: usize,
    wanted: impl Fn(usize, &FileDiff) -> bool,
) -> AnyView {
    let Some(diff) = &run.diff else {
        return notice("The diff has expired or been purged. The verdict and its counts remain.");
    };
    let mut findings = defects(run)
        .into_iter()
        .map(|defect| defect[0])
        .into_group_map_by(|(r, _)| r.finding.place.path.as_str());
    let mut files: Vec<_> = diff
        .files
        .iter()
        .enumerate()
        .filter(|(index, file)| wanted(*index, file))
        .collect();
    files.sort_by_key(|(_, file)| !findings.contains_key(file.path.as_str()));
    let views = files.into_iter().take(2_000).map(|(index, file)| {
        let size: usize = file.hunks().iter().map(|hunk| hunk.lines.len()).sum();
        let shown = size.min(lines);
        lines -= shown;
        let more = when(shown < size, || {
            let href = format!("/runs/{}?file={index}#diff", run.row.id);
            view! { <p class="more"><a href=href>{counted(size - shown, "more line")}" of this file"</a></p> }
        });
        let body = body(file, shown, findings.remove(file.path.as_str()).unwrap_or_default());
        (index, view! { <details class="card file" open>{heading(file)}{body}{more}</details> }.rendered())
    });
    each(views.sorted_by_key(|(index, _)| *index), |(_, view)| view)
}

fn heading(file: &FileDiff) -> AnyView {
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

fn body(
    file: &FileDiff,
    mut shown: usize,
    mut findings: Vec<(&Ruling, &FindingReport)>,
) -> AnyView {
    let path = if shown <= LINES_ON_A_PAGE {
        Some(file.path.as_str())
    } else {
        None
    };
    let mut rows = Vec::new();
    for hunk in file.hunks().iter() {
        if shown == 0 {
            break;
        }
        let mut painter = Painter::new(path);
        rows.push(
            view! { <div class="hunk">{rules::one_line(&hunk.header, 200)}</div> }.rendered(),
        );
        for line in hunk.lines.iter().take(shown) {
            let here: Vec<_> = findings
                .extract_if(.., |(ruling, _)| is_cited(line, &ruling.finding.place))
                .collect();
            rows.push(
                painter.row(
                    line,
                    here.iter()
                        .any(|(ruling, _)| ruling.status != Status::Fixed),
                ),
            );
            if !here.is_empty() {
                rows.push(notes(&here));
            }
        }
        shown = shown.saturating_sub(hunk.lines.len());
    }
    // What is left cites the file as a whole, or a line that is not shown here.
    view! { <div class="code">{notes(&findings)}{rows}</div> }.rendered()
}

fn notes(findings: &[(&Ruling, &FindingReport)]) -> AnyView {
    each(findings, |(_, finding)| {
        let id = &finding.id;
        view! {
            <div class="note">
                <p>
                    {marks::status(finding.status)}" "<a id=format!("at-{id}") href=format!("#{id}")>{id.clone()}</a>" "
                    <small>{format!("line {} · {}", finding.line, finding.support())}</small>
                </p>
                <p class="prose">{marks::prose(&finding.claim)}</p>
            </div>
        }
    })
}

/// The cited line among its neighbours, or the quote alone if the diff does not hold that line.
pub(super) fn snippet(
    run: &RunDetail,
    Ruling {
        finding, status, ..
    }: &Ruling,
) -> AnyView {
    let place = &finding.place;
    let hunks = run
        .diff
        .iter()
        .flat_map(|diff| &diff.files)
        .filter(|file| file.path == place.path)
        .flat_map(FileDiff::hunks);
    let found = hunks.into_iter().find_map(|hunk| {
        Some((
            hunk,
            hunk.lines.iter().position(|line| is_cited(line, place))?,
        ))
    });
    let Some((hunk, at)) = found else {
        return view! { <code class="quote">{rules::one_line(finding.quote.as_str(), 500)}</code> }
            .rendered();
    };
    let mut painter = Painter::new(Some(&place.path));
    let lines = hunk
        .lines
        .iter()
        .enumerate()
        .take(at + SNIPPET_CONTEXT + 1)
        .skip(at.saturating_sub(SNIPPET_CONTEXT));
    let rows = each(lines, |(index, line)| {
        painter.row(line, index == at && *status != Status::Fixed)
    });
    view! { <div class="code">{rows}</div> }.rendered()
}
