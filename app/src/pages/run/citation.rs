//! Which line of the diff a finding cites.

use gate::RunDetail;
use rules::{
    Status,
    change::diff::{Diff, LineKind},
    reading::{LineMark, Place},
    verdict::Ruling,
};

use crate::ui::{code::Painter, each, prelude::*};

/// How many lines are shown on each side of a cited one.
pub(super) const AROUND: usize = 3;

/// Indices into a diff.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub file: usize,
    /// A hunk and a line of it. Absent for the file as a whole, or a line that the diff lacks.
    pub line: Option<(usize, usize)>,
}

/// A series of patches can give one file several lines with one number, which the text tells apart.
pub(super) fn locate(diff: &Diff, place: &Place) -> Option<Spot> {
    let files = || {
        diff.files
            .iter()
            .enumerate()
            .filter(|(_, file)| file.path == place.path)
    };
    let hunks = files().flat_map(|(file, patch)| {
        patch
            .hunks()
            .iter()
            .enumerate()
            .map(move |hunk| (file, hunk))
    });
    let numbered = hunks.filter_map(|(file, (index, hunk))| {
        let (at, line) =
            hunk.lines
                .iter()
                .enumerate()
                .find(|(_, line)| match place.removed_line {
                    Some(number) => line.kind == LineKind::Removed && line.old == number,
                    None => line.kind != LineKind::Removed && line.new == place.at,
                })?;
        let is_anchor = place.anchor.is_some_and(|(_, start)| start == hunk.start);
        let likeness = (
            LineMark::of(line.code()) == place.mark,
            line.kind != LineKind::Context,
            is_anchor,
        );
        Some((
            likeness,
            Spot {
                file,
                line: Some((index, at)),
            },
        ))
    });
    let best = numbered
        .max_by_key(|(likeness, _)| *likeness)
        .map(|(_, spot)| spot);
    best.or_else(|| files().next().map(|(file, _)| Spot { file, line: None }))
}

/// The cited line among its neighbours, or the quote alone if the diff does not hold that line.
pub(super) fn snippet(run: &RunDetail, ruling: &Ruling) -> AnyView {
    let finding = &ruling.finding;
    let found = run.diff.as_ref().and_then(|diff| {
        let Spot { file, line } = locate(diff, &finding.place)?;
        line.map(|(hunk, at)| (&diff.files[file].hunks()[hunk], at))
    });
    let Some((hunk, at)) = found else {
        return view! { <code class="quote">{rules::one_line(finding.quote.as_str(), 500)}</code> }
            .rendered();
    };
    let mut painter = Painter::new(Some(&finding.place.path));
    let lines = hunk
        .lines
        .iter()
        .enumerate()
        .take(at + AROUND + 1)
        .skip(at.saturating_sub(AROUND));
    let rows = each(lines, |(index, line)| {
        painter.row(line, index == at && ruling.status != Status::Fixed)
    });
    view! { <div class="code">{rows}</div> }.rendered()
}
