//! The inbox: what needs me? The code, both sides' arguments and the decision form are on one
//! screen.

mod queue;

use gate::{Actor, Eligibility, Inbox, RunDetail, RunRow};
use rules::{RunId, people::Role};

use super::{
    query::completed,
    run::{decision, findings, unanswered, verdict},
};
use crate::{
    form::Form,
    redirect::Redirect,
    ui::{self, Empty, controls, marks, prelude::*, when},
    visit::{PageResult, Visit},
};

const PAGE: u32 = 25;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let Visit { gate, actor, .. } = &visit;
    let repos = gate.runs.facets(actor).await?.repos;
    let offset = form.parsed("offset").unwrap_or(0);
    let form = completed(form, "repo", &repos);
    let inbox = gate
        .decisions
        .inbox(
            actor,
            &queue::filter(&form),
            form.parsed("mine").ok(),
            offset,
            PAGE,
        )
        .await?;
    let mine = inbox
        .waiting
        .iter()
        .find(|waiting| waiting.eligibility == Eligibility::May);
    let first = mine.or(inbox.waiting.first()).map(|waiting| waiting.row.id);
    let body = match form.parsed("run").ok().map(RunId).or(first) {
        Some(run) => {
            let case = case(&gate.runs.detail(actor, run).await?, actor, &form);
            view! { <div class="inbox">{queue::list(&inbox, run, &form)}{case}</div> }.rendered()
        }
        None => nothing(&inbox, offset, &form),
    };
    let sample = match actor.require(Role::Operator) {
        Ok(()) => gate.decisions.spot_checks(actor).await?,
        Err(_) => Vec::new(),
    };
    let filters = when(inbox.total > 0, || queue::filters(&form, &repos));
    visit.page(
        form.status(),
        "Inbox",
        view! { <h1>"Inbox"</h1>{filters}{body}{spot_checks(&sample)} },
    )
}

pub async fn decide(visit: Visit, form: Form) -> PageResult {
    let run = RunId(form.parsed("run")?);
    match decision::submit(&visit, run, &form).await {
        Ok(()) => Redirect::to(queue::address(&form, &[("offset", form.get("offset"))]))
            .saying(format!("Run {run} is decided."))
            .go(),
        Err(error) => page(visit, form.refused(error)).await,
    }
}

fn nothing(inbox: &Inbox, offset: u32, form: &Form) -> AnyView {
    if inbox.total == 0 {
        return view! {
            <Empty title="Nothing needs a person">
                <p>
                    "Held runs and appeals appear here. To decide a block that nobody has appealed, open it from the "
                    <a href="/?verdict=block">"history"</a>"."
                </p>
            </Empty>
        }
        .rendered();
    }
    if offset > 0 && inbox.next.is_none() {
        return ui::past_the_end(&queue::address(form, &[]));
    }
    let later = queue::later(inbox, form);
    let title = if later.is_some() {
        "None of the longest waiting matches"
    } else {
        "None that waits matches"
    };
    view! { <Empty title=title><p><a href="/appeals">"Clear the filters"</a>" to see them all. "{later}</p></Empty> }.rendered()
}

fn spot_checks(runs: &[RunRow]) -> Option<AnyView> {
    let headings = ["Change", "Verdict", "Action"];
    let table = ui::table_of("Spot checks", &headings, runs, |run| {
        view! {
            <tr>
                <td class="wide">{marks::run_link(run)}<small>{rules::visible(&run.subject.repo)}</small></td>
                <td>{marks::run_state(run)}</td>
                <td><a href=format!("/runs/{}?label=1", run.id)>"Read and label"</a></td>
            </tr>
        }
    })?;
    let lead = "Finished runs, drawn at random, since appeals alone never show what the panel missed. \
        Read one, and label it clean or defective: that scores the models. Nothing waits on these.";
    Some(ui::section("spot-checks", "Spot checks", lead, table))
}

fn case(run: &RunDetail, actor: &Actor, form: &Form) -> AnyView {
    view! {
        <article>
            <h2>{marks::run_link(&run.row)}</h2>
            {verdict::facts(run)}
            {verdict::banner(run)}
            {controls::alert(form, &[decision::REASON])}
            {unanswered::card(run, actor)}
            {decision::history(run)}
            {findings::open(run)}
            {findings::held_files(run)}
            {decision::form(run, actor, form, "/appeals", queue::carried(form))}
        </article>
    }
    .rendered()
}
