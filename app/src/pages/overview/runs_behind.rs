//! The runs behind one of the overview's numbers.

use gate::Error;
use rules::{
    RunId, counted,
    overview::{Figure, Tally, Wait},
    report::Explain,
};

use super::{PeriodQuery, dollars};
use crate::{
    form::Form,
    ui::{self, Empty, each, marks, prelude::*},
    visit::{PageResult, Visit},
};

const PAGE: u32 = 50;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let figure = Figure::from_key(form.get("figure"))
        .ok_or_else(|| Error::NotFound("such figure".to_owned()))?;
    let query = PeriodQuery::of(&form);
    let before = form.parsed("before").ok().map(RunId);
    let at_least: Option<u64> = form.parsed("at_least").ok();
    let (period, least) = (query.period()?, at_least.unwrap_or(0));
    let mut found = visit
        .gate
        .overview
        .behind(&visit.actor, &figure, &period, least, before, PAGE + 1)
        .await?;
    let at = |before: &str| {
        query.url(
            "/overview/runs",
            &[
                ("figure", &figure.key()),
                ("at_least", form.get("at_least")),
                ("before", before),
            ],
        )
    };
    let older = ui::last_before_more(&mut found, PAGE).map(|(run, _)| at(&run.id.to_string()));

    let rows = each(&found, |(run, tally)| {
        view! {
            <tr data-count=tally.count>
                <td>{marks::run_state(run)}</td>
                <td class="wide">{marks::run_link(run)}<small>{format!("{} · run {}", rules::visible(&run.subject.repo), run.id)}</small></td>
                <td>{part(&figure, *tally)}</td>
                <td class="muted">{marks::moment(run.opened_at)}</td>
            </tr>
        }
    });
    let list = match before {
        _ if !found.is_empty() => ui::stacking_table("Runs", &["Verdict", "Change", "Counts for", "When"], rows),
        Some(_) => ui::past_the_end(&at("")),
        None => view! { <Empty title="There are none"><p>"No run of this period counts towards it."</p></Empty> }.rendered(),
    };
    let title = rules::one_line(&title(&figure), 300);
    let content = view! {
        <h1>{title.clone()}</h1>
        <ul class="facts">
            <li><a href=query.url("/overview", &[])>"Overview"</a></li>
            {at_least.map(|millis| view! { <li>{format!("at least {}", marks::duration(millis as f64 / 1e3))}</li> })}
            {period.repo.as_deref().map(|repo| view! { <li>{rules::visible(repo)}</li> })}
            <li>"newest first"</li>
        </ul>
        {list}
        <div class="pager">{ui::older(older)}</div>
    };
    visit.page(form.status(), &title, content)
}

pub(super) fn title(figure: &Figure) -> String {
    match figure {
        Figure::Changes => "Changes reviewed".to_owned(),
        Figure::Caught => "Defects caught".to_owned(),
        Figure::FalseBlocks => "False blocks".to_owned(),
        Figure::Held(None) => "Changes that were held".to_owned(),
        Figure::Held(Some(reason)) => format!("Held: {}", reason.explain()),
        Figure::Waited(Wait::Verdict) => "From push to verdict".to_owned(),
        Figure::Waited(Wait::Decision) => "From hold to decision".to_owned(),
        Figure::Cost => "Cost".to_owned(),
        Figure::CostOfModel(model) => format!("Cost of {model}"),
        Figure::CostOfKind(kind) => format!("Cost of {kind} calls"),
        Figure::Unpriced => "Calls with no price".to_owned(),
    }
}

fn part(figure: &Figure, tally: Tally) -> String {
    match figure {
        Figure::Changes | Figure::FalseBlocks | Figure::Held(_) => counted(tally.count, "change"),
        Figure::Caught => counted(tally.count, "defect"),
        Figure::Waited(_) => marks::duration(tally.amount as f64 / 1e3),
        _ if tally.nano_usd == 0 => counted(tally.count, "call"),
        _ => format!("{}, {}", counted(tally.count, "call"), dollars(tally.usd())),
    }
}
