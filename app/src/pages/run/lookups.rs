//! What the seats could read beyond the diff, and what each looked up.

use gate::RunDetail;
use itertools::Itertools;
use rules::{counted, reading::Looked, visible};

use crate::ui::{self, marks, prelude::*, when};

const MOST_ROWS: usize = 200;
const MOST_FILES: usize = 4;

pub(super) fn section(run: &RunDetail) -> Option<AnyView> {
    let commit = run
        .source_commit
        .as_ref()
        .filter(|_| run.row.is_finished())?;
    if run
        .report
        .holds
        .iter()
        .any(|hold| hold.source_problem.is_some())
    {
        return None;
    }
    let turns = run.turns.iter().sorted_by_key(|turn| &turn.call.model);
    let lookups = turns
        .flat_map(|turn| turn.looked.iter().map(move |looked| (turn, looked)))
        .collect_vec();
    let lead = format!(
        "The seats could read the repository at commit {commit:.10}, and {}.",
        match lookups.len() {
            0 => "asked for nothing beyond their pack".to_owned(),
            count => format!("made {}", counted(count, "lookup")),
        }
    );
    let headings = ["Seat", "Round", "Asked", "Answer"];
    let shown = lookups.iter().take(MOST_ROWS);
    let table = ui::table_of("Lookups", &headings, shown, |(turn, looked)| {
        view! {
            <tr>
                <td>{turn.call.model.to_string()}</td>
                <td>{marks::tag(turn.call.asked.kind())}</td>
                <td class="wrap mono">{looked.lookup.to_string()}</td>
                <td class="wide">{looked.note.clone()}{files(looked)}</td>
            </tr>
        }
    });
    let more = when(
        lookups.len() > MOST_ROWS,
        || view! { <p class="muted">"The rest are in the prompt of each call."</p> },
    );
    Some(ui::section("lookups", "Lookups", &lead, (table, more)))
}

/// Those that a search led to.
fn files(looked: &Looked) -> Option<AnyView> {
    let paths = looked.passages.iter().map(|passage| &passage.path).unique();
    let paths = paths
        .filter(|path| *path != looked.lookup.path.as_str())
        .map(|path| visible(path))
        .collect_vec();
    when(
        !paths.is_empty(),
        || view! { <small class="mono">{rules::shortlist(paths.into_iter(), MOST_FILES)}</small> },
    )
}
