//! The change's pushes, and the fate of each finding along them.

use gate::{Revision, RunDetail};
use itertools::Itertools;
use rules::{Status, verdict::Source};

use crate::ui::{Section, each, marks, prelude::*, when};

pub(super) fn section(run: &RunDetail) -> Option<AnyView> {
    let mut contents = Vec::new();
    let items = each(&run.revisions, |revision| {
        let content = revision.row.subject.content;
        let is_repeat = contents.contains(&content);
        contents.push(content);
        push(revision, revision.row.id == run.row.id, is_repeat)
    });
    let lead = "An open finding follows the change until a fix or a person ends it.";
    if run.revisions.len() <= 1 {
        return None;
    }
    Some(view! { <Section id="pushes" title="Pushes" lead=lead><ol class="timeline">{items}</ol></Section> }.rendered())
}

fn push(Revision { row, outcome }: &Revision, is_shown: bool, is_repeat: bool) -> AnyView {
    let rulings = outcome
        .iter()
        .flat_map(|outcome| &outcome.rulings)
        .filter(|ruling| ruling.status < Status::Dismissed);
    let carried: Vec<_> = rulings
        .clone()
        .filter(|r| r.source == Source::Notebook)
        .map(|r| r.group)
        .collect();
    let fates = each(
        rulings.unique_by(|ruling| ruling.group).take(30),
        |ruling| {
            let age = if carried.contains(&ruling.group) {
                "carried over"
            } else {
                "new"
            };
            let claim = rules::one_line(ruling.finding.claim.as_str(), 140);
            view! { <li>{marks::status(ruling.status)}" "{marks::tag(age)}" "{claim}</li> }
        },
    );
    view! {
        <li aria-current=is_shown.then_some("true")>
            <p>
                <a href=format!("/runs/{}", row.id)>{format!("Run {}", row.id)}</a>" "
                {marks::run_state(row)}" "{marks::size(row.added, row.removed)}" "
                <small>
                    {marks::moment(row.opened_at)}
                    {when(is_repeat, || " · the same content again")}
                    {when(is_shown, || " · shown here")}
                </small>
            </p>
            <ul>{fates}</ul>
        </li>
    }
    .rendered()
}
