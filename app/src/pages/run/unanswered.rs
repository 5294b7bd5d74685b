//! The calls that failed in a held run: why, and a button to make them again.

use gate::{Actor, Eligibility, RunDetail};
use itertools::Itertools;
use jiff::Timestamp;
use rules::{VerdictKind, one_line, people::Role, settings::SeatRole, verdict::HoldCause};

use crate::ui::{controls, each, marks, prelude::*, when};

const MOST_CAUSES: usize = 5;

pub fn card(run: &RunDetail, actor: &Actor) -> Option<AnyView> {
    let is_open = run.row.verdict == Some(VerdictKind::Hold)
        && run.row.latest_run == run.row.id
        && !matches!(run.eligibility, Eligibility::Closed(_));
    let answers = run
        .calls
        .iter()
        .map(|call| &call.body.answer)
        .filter(|answer| {
            run.policy
                .seats
                .iter()
                .any(|seat| seat.model == answer.call.model && seat.role != SeatRole::Trial)
        });
    let failures: Vec<_> = answers
        .filter_map(|answer| {
            Some((
                one_line(
                    answer
                        .reply
                        .failure()
                        .filter(|failure| !failure.is_asked_again)?
                        .detail
                        .as_str(),
                    300,
                ),
                &answer.call.model,
            ))
        })
        .sorted()
        .dedup()
        .collect();
    let has_crashed = run.report.hold_cause == Some(HoldCause::Crash);
    if !is_open || !run.report.is_worth_retrying() {
        return None;
    }
    let causes = each(
        failures.chunk_by(|a, b| a.0 == b.0).take(MOST_CAUSES),
        |alike| {
            let models = alike.iter().map(|(_, model)| model).join(", ");
            view! { <li><strong>{models}</strong>{format!(": {}", alike[0].0)}</li> }
        },
    );
    let by_itself = run.next_try.map(|at| {
        let words = match run.report.hold_cause {
            Some(HoldCause::Budget) => "Empanel goes on by itself once the budget has room, so there is no need to push again.".to_owned(),
            _ => {
                let wait = marks::duration(at.duration_since(Timestamp::now()).as_secs_f64());
                format!("Empanel tries again by itself in {wait}, so there is no need to push again.")
            }
        };
        view! { <p>{words}</p> }
    });
    let button = when(actor.require(Role::Member).is_ok(), || {
        view! {
            <form class="actions" method="post" action=format!("/runs/{}/retry", run.row.id)>
                {controls::once()}
                <button class="primary">"Try again"</button>
                <small>"Only the calls that failed are made. Every other answer stands."</small>
            </form>
        }
    });
    let card = view! {
        <div class="card padded unanswered">
            {when(!has_crashed, || view! { <p class="side">"Calls that failed"</p><ul>{causes}</ul> })}
            {by_itself}
            {button}
        </div>
    };
    Some(card.rendered())
}
