//! What keeps Empanel from its work on the forges, and what to mend.

use axum::http::StatusCode;
use gate::{Actor, ForgeProblem, RunDetail};
use rules::{
    people::Role,
    pull::{PullKey, Trouble},
};

use crate::{
    redirect::Redirect,
    ui::{
        self, Empty, each,
        marks::{self, Tone},
        prelude::*,
        when,
    },
    visit::{PageResult, Visit, url},
};

const MOST_SHOWN: usize = 100;

pub async fn page(visit: Visit) -> PageResult {
    let (problems, may_act) = (&visit.problems, visit.actor.require(Role::Operator).is_ok());
    let left_out = problems.len().saturating_sub(MOST_SHOWN);
    let content = view! {
        <h1>"Problems on the forges"</h1>
        {when(problems.is_empty(), || view! {
            <Empty title="None">
                <p>"A wrong token, an unknown repository, a refused status or a forge that is down would show here."</p>
            </Empty>
        })}
        {when(!problems.is_empty(), || view! {
            <p class="lead">"Empanel keeps trying, and catches up once the cause is mended. Nothing is lost meanwhile."</p>
        })}
        {each(problems.iter().take(MOST_SHOWN), |problem| card(problem, &visit.actor))}
        {when(left_out > 0, || view! { <p>{format!("And {left_out} more.")}</p> })}
        {when(may_act && !problems.is_empty(), || view! {
            <form class="actions" method="post" action="/problems">
                <button>"Try again now"</button>
                <small>"It takes a few seconds. Reload to see what is left."</small>
            </form>
        })}
    };
    visit.page(StatusCode::OK, "Problems on the forges", content)
}

pub async fn try_again(visit: Visit) -> PageResult {
    visit.gate.pulls.try_again(&visit.actor).await?;
    Redirect::to("/problems").go()
}

/// The problem of the pull request whose latest run this is.
pub fn of_run(run: &RunDetail, visit: &Visit) -> Option<AnyView> {
    let row = &run.row;
    let pull = row.pull.as_ref().filter(|_| row.latest_run == row.id)?;
    let is_its = |one: &&ForgeProblem| {
        one.number == Some(pull.number) && one.repo.eq_ignore_ascii_case(&row.subject.repo)
    };
    visit
        .problems
        .iter()
        .find(is_its)
        .map(|problem| card(problem, &visit.actor))
}

/// Where to see more of it, and where an admin mends it.
fn links(problem: &ForgeProblem, actor: &Actor) -> AnyView {
    let change = problem
        .number
        .map(|number| PullKey::new(&problem.repo, number).change().to_string());
    let runs = url(
        "/",
        &[("repo", &problem.repo), ("q", &change.unwrap_or_default())],
    );
    let settings = when(actor.is_admin(), || {
        let repo = url("/settings/forges/repo", &[("repo", &problem.entry)]);
        let forge = url("/settings/forges/edit", &[("forge", &problem.forge)]);
        (
            ui::button(repo, "Change the repository"),
            ui::button(forge, "Test the forge"),
        )
    });
    let has_runs = problem.trouble != Trouble::NoMatch;
    view! { <p class="actions">{when(has_runs, || ui::button(runs, "Its runs"))}{settings}</p> }
        .rendered()
}

fn card(problem: &ForgeProblem, actor: &Actor) -> AnyView {
    let tone = if problem.trouble.is_urgent() {
        Tone::Bad
    } else {
        Tone::Wary
    };
    view! {
        <div class=tone.class("notice problem")>
            <p><strong>{problem.trouble.headline()}</strong></p>
            <p>{problem.remedy.clone()}</p>
            {when(!problem.detail.is_empty(), || view! { <p><code>{problem.detail.clone()}</code></p> })}
            <small>{format!("{}, first seen ", marks::place_of(problem))}{marks::moment(problem.since)}</small>
            {links(problem, actor)}
        </div>
    }
    .rendered()
}
