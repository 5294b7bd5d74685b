//! Which recently changed files each drafted pattern matches.

use itertools::{Either, Itertools};
use rules::{
    counted,
    settings::{PathSet, Rule},
    shortlist, visible,
};

use crate::ui::{self, each, prelude::*, when};

const EXAMPLES: usize = 3;

/// A list that differs from the one in force is unfolded.
pub(super) fn view(draft: &Rule, in_force: &Rule, paths: &[String]) -> AnyView {
    let lists = [
        (
            "Paths that need a person",
            &draft.human_paths,
            &in_force.human_paths,
        ),
        ("Skipped paths", &draft.skip_paths, &in_force.skip_paths),
        (
            "Private paths",
            &draft.private_paths,
            &in_force.private_paths,
        ),
    ];
    let lists = each(lists, |(title, drafted, stored)| {
        view! { <details open=drafted != stored><summary>{title}</summary>{matches(title, drafted, paths)}</details> }
    });
    view! {
        <div class="card padded patterns">
            <h2>"What the patterns match"</h2>
            <p class="muted">{format!("Among the {} that the latest runs changed.", counted(paths.len(), "file"))}</p>
            {lists}
        </div>
    }
    .rendered()
}

fn matches(title: &str, set: &PathSet, paths: &[String]) -> AnyView {
    let pairs = paths
        .iter()
        .filter_map(|path| Some((set.pattern_for(path)?, path)));
    let mut found = pairs.into_group_map();
    let (rows, idle): (Vec<_>, Vec<_>) = set.patterns().partition_map(|pattern| match found.remove(pattern) {
        Some(files) => {
            let files = shortlist(files.into_iter().map(|path| visible(path)), EXAMPLES);
            Either::Left(view! { <tr><th scope="row"><code>{visible(pattern)}</code></th><td class="wide">{files}</td></tr> }.rendered())
        }
        None => Either::Right(view! { " "<code>{visible(pattern)}</code> }.rendered()),
    });
    let table = when(!rows.is_empty(), || {
        ui::stacking_table(
            &format!("Matches of: {title}"),
            &["Pattern", "Matches"],
            rows.rendered(),
        )
    });
    let idle = when(
        !idle.is_empty(),
        || view! { <p class="idle">"None of them is matched by"{idle}</p> },
    );
    (table, idle).rendered()
}
