//! The change itself: which of its files a page shows, and the way to the rest.

use std::{collections::HashMap, ops::Range};

use gate::RunDetail;
use itertools::Itertools;
use rules::{
    change::diff::{Diff, FileDiff, LineKind},
    counted,
    report::{Explain, FindingReport},
    visible,
};

use super::{
    citation::{Spot, locate},
    file,
    findings::defects,
};
use crate::{
    form::Form,
    ui::{self, each, marks, notice, prelude::*, when},
};

const FILES_ON_A_PAGE: usize = 300;
/// Beyond these, files are shown one at a time.
const LINES_ON_A_PAGE: usize = 3_000;
const LINES_OF_ONE_FILE: usize = 50_000;
/// A change with fewer files needs no list of them.
const FILES_LISTED_FROM: usize = 6;
const UNREAD_NAMED: usize = 200;
const GONE: &str = "The diff has expired or been purged. The verdict and its counts remain.";

/// The findings on each file, by the file's index.
type Cited<'a> = HashMap<usize, Vec<(Spot, &'a FindingReport)>>;

pub(super) fn section(run: &RunDetail, form: &Form) -> AnyView {
    let files = match (&run.diff, form.parsed("file")) {
        (None, _) => notice(GONE),
        (Some(diff), Ok(index)) => one_file(run, diff, index),
        (Some(diff), Err(_)) => page_of_files(run, diff, form.parsed("from").unwrap_or(0)),
    };
    ui::section("diff", "Diff", "", (left_out(run), files))
}

fn left_out(run: &RunDetail) -> AnyView {
    let change = &run.report.change;
    let unread = each(
        change.unread.iter().take(UNREAD_NAMED),
        |file| view! { <li><code>{visible(&file.path)}</code>{format!(": {}", file.cause.explain())}</li> },
    );
    let unnamed = change.unread.len().saturating_sub(UNREAD_NAMED);
    view! {
        {when(!change.unread.is_empty(), || view! {
            <div class="notice wary">
                {format!("No seat read {}:", counted(change.unread.len(), "file"))}
                <ul>{unread}{when(unnamed > 0, || view! { <li>{format!("and {unnamed} more")}</li> })}</ul>
            </div>
        })}
        {when(!change.shortened.is_empty(), || {
            notice(format!("Shortened for lack of room: {}.", change.shortened.join(", ")))
        })}
    }
    .rendered()
}

fn cited<'a>(run: &'a RunDetail, diff: &Diff) -> Cited<'a> {
    let spots = defects(run)
        .into_iter()
        .filter_map(|defect| Some((locate(diff, &defect[0].0.finding.place)?, defect[0].1)));
    spots.into_group_map_by(|(spot, _)| spot.file)
}

fn address(run: &RunDetail, key: &str, index: usize) -> String {
    format!("/runs/{}?{key}={index}#diff", run.row.id)
}

fn one_file(run: &RunDetail, diff: &Diff, index: usize) -> AnyView {
    let all = format!("/runs/{}#diff", run.row.id);
    if index >= diff.files.len() {
        return ui::past_the_end(&all);
    }
    let step = |to: Option<usize>, label| {
        to.filter(|to| *to < diff.files.len())
            .map(|to| ui::button(address(run, "file", to), label))
    };
    view! {
        <nav class="actions" aria-label="Files">
            {step(index.checked_sub(1), "Previous file")}{step(Some(index + 1), "Next file")}
            <span>{format!("File {} of {}. ", index + 1, diff.files.len())}<a href=all>"Show every file"</a></span>
        </nav>
        {cards(run, diff, &[index], &cited(run, diff), LINES_OF_ONE_FILE)}
    }
    .rendered()
}

/// The first page also has each later file with a finding, so that every finding's link lands.
fn page_of_files(run: &RunDetail, diff: &Diff, from: usize) -> AnyView {
    let (total, cited) = (diff.files.len(), cited(run, diff));
    if from >= total.max(1) {
        return ui::past_the_end(&address(run, "from", 0));
    }
    let page = from..total.min(from + FILES_ON_A_PAGE);
    let later = cited.keys().copied().filter(|_| from == 0);
    let shown = page.clone().chain(later).sorted().dedup().collect_vec();
    let list = when(total >= FILES_LISTED_FROM, || list(diff, &shown, &cited));
    let pager = when(page.len() < total, || pager(run, &page, total));
    (
        pager,
        list,
        cards(run, diff, &shown, &cited, LINES_ON_A_PAGE),
    )
        .rendered()
}

fn pager(run: &RunDetail, page: &Range<usize>, total: usize) -> AnyView {
    let step = |from, label| ui::button(address(run, "from", from), label);
    let more = if page.start == 0 {
        ", and any other with a finding"
    } else {
        ""
    };
    view! {
        <nav class="actions" aria-label="Pages of files">
            {when(page.start > 0, || step(page.start.saturating_sub(FILES_ON_A_PAGE), "Earlier files"))}
            {when(page.end < total, || step(page.end, "Later files"))}
            <span>{format!("Files {} to {} of {total}{more}.", page.start + 1, page.end)}</span>
        </nav>
    }
    .rendered()
}

fn list(diff: &Diff, shown: &[usize], cited: &Cited) -> AnyView {
    let items = each(shown, |index| {
        let file = &diff.files[*index];
        view! {
            <li>
                <a class="mono" href=format!("#file-{index}")>{visible(&file.path)}</a>
                {cited.get(index).map(|findings| marks::tag(counted(findings.len(), "finding")))}
                {marks::size(file.count(LineKind::Added), file.count(LineKind::Removed))}
            </li>
        }
    });
    view! { <nav id="files" class="card padded file-list" aria-label="Files" tabindex="0"><ul>{items}</ul></nav> }.rendered()
}

/// The wanted files, as far as `lines` go, for a page that has no room for a list.
pub(super) fn files(run: &RunDetail, lines: usize, wanted: impl Fn(&FileDiff) -> bool) -> AnyView {
    let Some(diff) = &run.diff else {
        return notice(GONE);
    };
    let mut shown = diff.files.iter().positions(wanted).collect_vec();
    let left_out = shown
        .split_off(shown.len().min(FILES_LISTED_FROM * 5))
        .len();
    let more = when(left_out > 0, || {
        view! { <p><a href=format!("/runs/{}#diff", run.row.id)>{counted(left_out, "more file")}</a></p> }
    });
    (cards(run, diff, &shown, &cited(run, diff), lines), more).rendered()
}

/// Files with findings are given `lines` first.
fn cards(
    run: &RunDetail,
    diff: &Diff,
    shown: &[usize],
    cited: &Cited,
    mut lines: usize,
) -> AnyView {
    let by_need = shown
        .iter()
        .copied()
        .enumerate()
        .sorted_by_key(|(_, index)| !cited.contains_key(index));
    let cards = by_need.map(|(place, index)| {
        let file = &diff.files[index];
        let given = file::size(file).min(lines);
        lines -= given;
        let more = when(given < file::size(file), || {
            let words = format!("Only the start of its {} is here. ", counted(file::size(file), "line"));
            let link = when(shown.len() > 1 || given < LINES_OF_ONE_FILE, || view! { <a href=address(run, "file", index)>"Show this file"</a> });
            view! { <p class="more">{words}{link}</p> }
        });
        let step = |to: Option<&usize>, label: &'static str| to.map(|to| view! { <a href=format!("#file-{to}")>{label}</a> });
        let steps = when(shown.len() >= FILES_LISTED_FROM, || {
let list = view! { <a href=format!("/runs/{}#files", run.row.id)>"All files"</a> };
            view! { <p class="steps-aside">{step(shown[..place].last(), "Previous")}{step(shown.get(place + 1), "Next")}{list}</p> }
        });
        let body = file::body(file, given, cited.get(&index).map_or(&[], Vec::as_slice));
        let card = view! {
            <details id=format!("file-{index}") class="card file" open>{file::heading(file)}{steps}{body}{more}</details>
        };
        (place, card.rendered())
    });
    each(cards.sorted_by_key(|(place, _)| *place), |(_, card)| card)
}
