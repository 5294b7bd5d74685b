//! The inbox: what needs me? The code, both sides' arguments and the decision form are on one
//! screen.

use gate::{Actor, Eligibility, Inbox, RunDetail, RunRow};
use rules::{RunId, people::Role};

use super::run::{decision, findings, unanswered, verdict};
use crate::{
    form::Form,
    onward::Onward,
    ui::{self, Empty, Section, controls, each, marks, prelude::*, when},
    visit::{PageResult, Visit, url},
};

const PAGE: u32 = 25;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let offset = form.parsed("offset").unwrap_or(0);
    let inbox = visit
        .gate
        .decisions
        .inbox(&visit.actor, offset, PAGE)
        .await?;
    let mine = inbox
        .waiting
        .iter()
        .find(|waiting| waiting.eligibility == Eligibility::May)
        .or(inbox.waiting.first());
    let chosen = match form
        .parsed("run")
        .ok()
        .map(RunId)
        .or(mine.map(|waiting| waiting.row.id))
    {
        Some(run) => Some(visit.gate.runs.detail(&visit.actor, run).await?),
        None => None,
    };
    let body = match &chosen {
        Some(run) => {
            view! { <div class="inbox">{list(&inbox, run.row.id, offset)}{case(run, &visit.actor, &form)}</div> }
                .rendered()
        }
        None if inbox.total > 0 => ui::past_the_end("/appeals"),
None => view! {
            <Empty title="Nothing needs a person">
                <p>
                    "Held runs and appeals appear here. To decide a block that nobody has appealed, open it from the "
                    <a href="/?verdict=block">"history"</a>"."
                </p>
            </Empty>
        }
        .rendered(),
    };
    let sample = match visit.actor.require(Role::Operator) {
        Ok(()) => visit.gate.decisions.spot_checks(&visit.actor).await?,
        Err(_) => Vec::new(),
    };
    visit.page(
        form.status(),
        "Inbox",
        view! { <h1>"Inbox"</h1>{body}{spot_checks(&sample)} }.rendered(),
    )
}

pub async fn decide(visit: Visit, form: Form) -> PageResult {
    let run = RunId(form.parsed("run")?);
    match decision::submit(&visit, run, &form).await {
        Ok(()) => Onward::to("/appeals")
            .saying(format!("Run {run} is decided."))
            .go(),
        Err(error) => page(visit, form.refused(error)).await,
    }
}

fn list(inbox: &Inbox, chosen: RunId, offset: u32) -> AnyView {
    let at = |run: &str, offset: u32| {
        url(
            "/appeals",
            &[
                ("run", run),
                (
                    "offset",
                    &if offset == 0 {
                        String::new()
                    } else {
                        offset.to_string()
                    },
                ),
            ],
        )
    };
    let items = each(&inbox.waiting, |waiting| {
        let run = &waiting.row;
        let is_for_others = waiting.eligibility != Eligibility::May;
        view! {
            <li>
                <a href=at(&run.id.to_string(), offset) aria-current=(run.id == chosen).then_some("true")>
                    <strong>{marks::title(run)}</strong>
                    <small>
                        {format!("{} · {} · ", rules::visible(&run.subject.repo), rules::visible(&run.author))}
                        {marks::moment(run.opened_at)}
                    </small>
                    <span class="marks">
                        {marks::run_state(run)}{when(is_for_others, || marks::tag("you cannot decide"))}
                    </span>
                </a>
            </li>
        }
    });
    let next = offset.saturating_add(PAGE);
    view! {
        <nav aria-label="Waiting changes">
            <ul class="card queue">{items}</ul>
            <div class="pager">
                {when(offset > 0, || view! {
                    <a class="button" href=at("", offset.saturating_sub(PAGE))>"Earlier"</a>
                })}
                {when(i64::from(next) < inbox.total, || view! { <a class="button" href=at("", next)>"Later"</a> })}
            </div>
        </nav>
    }
    .rendered()
}

fn spot_checks(runs: &[RunRow]) -> Option<AnyView> {
    let rows = each(runs, |run| {
        view! {
            <tr>
                <td class="wide">{marks::run_link(run)}<small>{rules::visible(&run.subject.repo)}</small></td>
                <td>{marks::run_state(run)}</td>
                <td><a href=format!("/runs/{}?label=1", run.id)>"Read and label"</a></td>
            </tr>
        }
    });
    let table = ui::stacking_table("Spot checks", &["Change", "Verdict", "Action"], rows);
    let lead = "Finished runs, drawn at random, since appeals alone never show what the panel missed. Read one, and label it clean or defective: that scores the models. Nothing waits on these.";
    if runs.is_empty() {
        return None;
    }
    Some(
        view! { <Section id="spot-checks" title="Spot checks" lead=lead>{table}</Section> }
            .rendered(),
    )
}

fn case(run: &RunDetail, actor: &Actor, form: &Form) -> AnyView {
    view! {
        <article>
            <h2>{marks::run_link(&run.row)}</h2>
            {verdict::facts(run)}
            {verdict::banner(run)}
            {controls::alert(form)}
            {unanswered::card(run, actor)}
            {decision::history(run)}
            {findings::open(run)}
            {findings::held_files(run)}
            {decision::form(run, actor, form, "/appeals")}
        </article>
    }
    .rendered()
}
