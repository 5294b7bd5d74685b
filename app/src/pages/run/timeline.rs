//! The change's pushes, and the fate of each defect that was found along them.

use std::collections::HashSet;

use gate::{RunDetail, RunRow, Timeline};
use itertools::Itertools;
use rules::{
    Digest, Status, counted,
    notebook::{Defect, Fate},
    one_line,
};

use crate::ui::{
    self,
    marks::{self, Tone},
    prelude::*,
    when,
};

/// Earlier ones are folded away.
const PUSHES_UNFOLDED: usize = 20;

pub(super) fn section(run: &RunDetail) -> Option<AnyView> {
    let timeline = run.timeline.as_ref()?;
    let mut contents = HashSet::new();
    let mut earlier = timeline
        .pushes
        .iter()
        .map(|row| {
            push(
                row,
                row.id == run.row.id,
                !contents.insert(row.subject.content),
            )
        })
        .collect_vec();
    let latest = earlier.split_off(earlier.len().saturating_sub(PUSHES_UNFOLDED));
    let earlier = when(!earlier.is_empty(), || {
        let cut = if timeline.is_cut {
            ", and more before those in the history"
        } else {
            ""
        };
        let summary = format!("{}{cut}", counted(earlier.len(), "earlier run"));
        view! { <details class="aside"><summary>{summary}</summary><ol class="timeline">{earlier}</ol></details> }
    });

    let defects = timeline.defects.iter().sorted_by_key(|defect| &defect.fate);
    let table = ui::table_of("Defects", &["Fate", "Defect", "Story"], defects, |defect| {
        row(defect, timeline)
    });
    let lead = "Each defect once, as it stands after the latest verdict. An open one follows the change until a fix or a person ends it.";
    let lead = if table.is_some() { lead } else { "" };
    let body = view! { {table}{earlier}<ol class="timeline">{latest}</ol> };
    Some(ui::section("pushes", "Pushes", lead, body))
}

fn row(defect: &Defect, timeline: &Timeline) -> AnyView {
    let finding = &defect.finding;
    let first_with = |contents: &[Digest]| {
        let push = timeline
            .pushes
            .iter()
            .find(|push| contents.contains(&push.subject.content));
        push.map_or_else(
            || "an earlier run".rendered(),
            |push| marks::run_number(push.id),
        )
    };
    let raised = match (&defect.origins[..], defect.turns.first()) {
        ([], Some((run, _))) => marks::run_number(*run),
        (origins, _) => first_with(origins),
    };
    let (mark, end) = match &defect.fate {
        Fate::Denied { by } => (
            marks::badge(Tone::Bad, "denied"),
            format!(", and upheld by {by}").rendered(),
        ),
        Fate::Stands(status) => (
            marks::status(*status),
            when(status.is_open(), || ", and still open").rendered(),
        ),
        Fate::Excused { by } => (
            marks::badge(Tone::Quiet, "excused"),
            format!(", and let through by {by}").rendered(),
        ),
        Fate::Fixed { on } => (
            marks::status(Status::Fixed),
            match defect.turns.last() {
                Some((run, Status::Fixed)) => {
                    view! { ", and fixed in "{marks::run_number(*run)} }.rendered()
                }
                _ => view! { ", and fixed in "{first_with(&[*on])} }.rendered(),
            },
        ),
        Fate::Gone => (
            marks::badge(Tone::Quiet, "gone"),
            ", and no longer raised".rendered(),
        ),
    };
    // A defect that was raised and then ended needs no more words.
    let turns = when(defect.turns.len() > 2, || {
        let turns = defect
            .turns
            .iter()
            .map(|(run, status)| format!("{status} in run {run}"));
        view! { <small>{turns.format(", then ").to_string()}</small> }
    });
    view! {
        <tr>
            <td>{mark}</td>
            <td class="wide">
                {one_line(finding.claim.as_str(), 200)}
                <small class="mono">{format!("{}:{}", rules::visible(&finding.place.path), finding.place.line())}</small>
            </td>
            <td class="wrap">"Raised in "{raised}{end}{turns}</td>
        </tr>
    }
    .rendered()
}

fn push(row: &RunRow, is_shown: bool, is_repeat: bool) -> AnyView {
    view! {
        <li aria-current=is_shown.then_some("true")>
            <a href=format!("/runs/{}", row.id)>{format!("Run {}", row.id)}</a>" "
            {marks::run_state(row)}" "{marks::size(row.added, row.removed)}" "
            <small>
                {marks::moment(row.opened_at)}
                {when(is_repeat, || " · the same content again")}
                {when(is_shown, || " · shown here")}
            </small>
        </li>
    }
    .rendered()
}
