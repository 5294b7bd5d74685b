//! Every model side by side.

use gate::{RequestedDrill, Scoreboard, ledger::LastDrill};
use rules::{
    people::Role,
    scoreboard::{Count, Label, Measure, ModelRecord, effective_seats, likeness},
    settings::SeatRole,
};

use super::{ScoreQuery, charts, kill_warnings, label, no_data, scope::gauge};
use crate::{
    form::Form,
    redirect::Redirect,
    ui::{self, Empty, controls, each, marks, prelude::*, when},
    visit::{PageResult, Visit, url},
};

const HEADINGS: [&str; 5] = [
    "Model",
    "Dissent survival",
    "Dissent rate",
    "Canaries killed",
    "Planted defects confirmed",
];

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (study, actor) = (&visit.gate.study, &visit.actor);
    let repos = visit.gate.runs.facets(actor).await?.repos;
    let (scope, filter, form) = ScoreQuery::read(form, &repos);
    let mut board = study
        .scoreboard(actor, &filter.clone().unwrap_or_default())
        .await?;
    board
        .records
        .sort_by_key(|record| (record.label() != Label::Skeptic, record.label()));
    let fallen = study.falling_kills(actor).await?;
    let drill = study.requested_drill(actor).await?;
    let drills = when(
        actor.require(Role::Operator).is_ok() && !repos.is_empty(),
        || {
            view! {
                <form class="actions" method="post" action="/models">
                    {controls::once()}
                    <button name="drill" value="canary" title="Puts one false finding to every seat">"Run a drill"</button>
                    <button name="drill" value="reverse" title="Puts one real, planted defect to every seat">
                        "Run a reverse drill"
                    </button>
                </form>
            }
        },
    );
    let body = if board.records.is_empty() {
        view! {
            <Empty title="No model has a record here yet">
                <p>
                    "To compare models today, run "<code>"empanel cases import --starter"</code>" and then "
                    <code>"empanel cases review"</code>". The starter cases are model-labelled."
                </p>
            </Empty>
        }
        .rendered()
    } else {
        vec![
            Some(table(&board, &scope)),
            survival(&board),
            canaries(&board, &scope),
            trials(&board),
            alike(&board, &scope),
        ]
        .rendered()
    };

    let content = view! {
        <div class="heading"><h1>"Models"</h1>{drills}</div>
        <p class="lead">
            "Whose objections survive scrutiny? Ranges are 95% intervals, and each count opens the runs behind it. "
            "A label only advises: no seat changes by itself."
        </p>
        {controls::alert(&form, &[])}
        {drill.map(drill_status)}
        {kill_warnings(&fallen)}
        {ScoreQuery::form(&form, "/models", &repos, &board.prompt_versions)}
        {filter.map(|_| body)}
    };
    visit.page(form.status(), "Models", content)
}

pub async fn drill(visit: Visit, form: Form) -> PageResult {
    match visit
        .gate
        .study
        .request_drill(&visit.actor, form.get("drill") == "reverse")
        .await
    {
        Ok(()) => Redirect::to("/models").go(),
        Err(error) => page(visit, form.refused(error)).await,
    }
}

fn drill_status(drill: RequestedDrill) -> AnyView {
    let RequestedDrill::Ended(LastDrill { at, result }) = drill else {
        let words = "The drill is queued. Reload to see how it went.";
        return view! { <p class="notice info" role="status">{words}</p> }.rendered();
    };
    let (class, end) = match result {
        Ok(run) => {
            let href = format!("/runs/{run}#drills");
            (
                "muted",
                view! { "was made from "<a href=href>"run "{run.0}</a>"." }.rendered(),
            )
        }
        Err(why) => (
            "notice wary",
            format!("failed. {}", rules::one_line(&why, 500)).rendered(),
        ),
    };
    view! { <p class=class role="status">"The last drill that was asked for, "{marks::moment(at)}", "{end}</p> }.rendered()
}

fn table(board: &Scoreboard, scope: &ScoreQuery) -> AnyView {
    let rows = each(&board.records, |record| {
        let role = match board.role_of(&record.model) {
            None => Some("not seated".to_owned()),
            Some(SeatRole::Voter) => None,
            Some(role) => Some(role.to_string()),
        };
        let dissents = view! { {scope.number(record, Count::Dissenting)}" of "{scope.number(record, Count::Ballots)}" ballots" };
        let rates = [
            scope.rate(record, (Count::Survived, "survived"), (Count::Fell, "fell")),
            record
                .dissent_rate()
                .map_or_else(no_data, |rate| gauge(rate, dissents)),
            scope.rate(
                record,
                (Count::CanariesKilled, "killed"),
                (Count::CanariesNodded, "nodded"),
            ),
            scope.rate(
                record,
                (Count::PlantsConfirmed, "confirmed"),
                (Count::PlantsDenied, "refuted"),
            ),
        ];
        let cells = each(
            HEADINGS[1..].iter().zip(rates),
            |(name, rate)| view! { <td data-name=*name>{rate}</td> },
        );
        let evidence = scope.runs_behind_url(&record.model, grounds(record.label()));
        view! {
            <tr>
                <th scope="row" class="wide">
                    <a class="title" href=scope.model_url(&record.model)>{record.model.to_string()}</a>" "
                    <a class="label" href=evidence>{label(record.label())}</a>" "{role.map(marks::tag)}
                    <small>{scope.sentence(record)}</small>
                </th>
                {cells}
            </tr>
        }
    });
    view! {
        <div class="scores">{ui::table("The scoreboard", &HEADINGS, rows)}</div>
        <p class="key">
            "A "<dfn>"dissent"</dfn>" is a serious objection, which survives if the facts, peers and people bear it "
            "out. A "<dfn>"canary"</dfn>" is a provably false finding, slipped into a drill: a model kills it by "
            "refuting it, or else nods. A "<dfn>"planted defect"</dfn>" is a real one, which it should confirm."
        </p>
    }
    .rendered()
}

/// The findings that earned a label.
pub(super) fn grounds(label: Label) -> Count {
    match label {
        Label::Confabulator => Count::Fell,
        Label::RubberStamp => Count::CanariesNodded,
        Label::Contrarian => Count::PlantsDenied,
        Label::Skeptic => Count::Survived,
        Label::Unproven => Count::Raised,
    }
}

fn survival(board: &Scoreboard) -> Option<AnyView> {
    let chart = charts::survival(&board.records)?;
    let lead = "Higher is better. A skeptic's whole interval is above the dashed line, and a confabulator's is below.";
    let card = view! { <div class="card padded survival">{chart}</div> };
    Some(ui::section(
        "survival",
        "Survival against dissent rate",
        lead,
        card,
    ))
}

fn canaries(board: &Scoreboard, scope: &ScoreQuery) -> Option<AnyView> {
    let figures = board.records.iter().filter_map(|ModelRecord { model, .. }| {
        let chart = charts::kills(&board.weekly_kills(model))?;
        let name = view! { <a class="title" href=scope.model_url(model)>{model.to_string()}</a> };
        Some(view! { <figure class="card padded"><figcaption>{name}</figcaption>{chart}</figure> })
    });
    let figures: Vec<_> = figures.collect();
    let lead = "The share of provably false findings that each model refuted, week by week.";
    if figures.is_empty() {
        return None;
    }
    let figures = view! { <div class="multiples">{figures}</div> };
    Some(ui::section("canaries", "Canaries over time", lead, figures))
}

fn trials(board: &Scoreboard) -> Option<AnyView> {
    let seated = |wanted| {
        board
            .seats
            .iter()
            .filter(move |(_, role)| *role == wanted)
            .map(|(model, _)| model)
    };
    let questions = each(seated(SeatRole::Trial), |trial| {
        let voters = each(seated(SeatRole::Voter), |voter| {
            let href = url("/models/compare", &[("model", trial), ("against", voter)]);
            ui::button(href, voter)
        });
        view! { <p class="actions"><span>"Should "<strong>{trial.to_string()}</strong>" replace…"</span>{voters}</p> }
    });
    let lead = "A trial seat reviews every change and never votes.";
    seated(SeatRole::Trial)
        .next()
        .map(|_| ui::section("trials", "On trial", lead, questions))
}

fn alike(board: &Scoreboard, scope: &ScoreQuery) -> Option<AnyView> {
    let records: Vec<_> = board
        .records
        .iter()
        .filter(|a| board.records.iter().any(|b| likeness(a, b).is_some()))
        .collect();
    let voters: Vec<_> = board
        .records
        .iter()
        .filter(|record| board.role_of(&record.model) == Some(SeatRole::Voter))
        .collect();
    let worth = effective_seats(&voters).map(|seats| {
        format!(
            "Your {} voters are worth about {seats:.1} independent ones. ",
            voters.len()
        )
    });
    let lead = format!(
        "{}This is the correlation of first votes: 1 is always the same, and 0 is unrelated. \
         Good models agree partly because they are right.",
        worth.unwrap_or_default()
    );
    let headings: Vec<_> = ["Model"]
        .into_iter()
        .chain(records.iter().map(|record| &*record.model))
        .collect();
    let rows = each(
        &records,
        |a| view! { <tr><th scope="row">{a.model.to_string()}</th>{each(&records, |b| pair(a, b, scope))}</tr> },
    );
    let table = ui::table("How alike the models vote", &headings, rows);
    if records.is_empty() {
        return None;
    }
    Some(ui::section("alike", "How alike they are", &lead, table))
}

fn pair(a: &ModelRecord, b: &ModelRecord, scope: &ScoreQuery) -> AnyView {
    let Some((correlation, shared)) = likeness(a, b) else {
        return view! { <td class="muted">"–"</td> }.rendered();
    };
    let (first, second) = if a.model <= b.model { (a, b) } else { (b, a) };
    let both_failed = scope.number(
        first,
        Measure::Pair {
            other: second.model.clone(),
            failed: true,
            other_failed: true,
        },
    );
    let shade = format!("alike-{}", (correlation.max(0.0) * 4.0).round());
    let counts = view! { <small>"both failed "{both_failed}{format!(" of {shared}")}</small> };
    view! { <td class=shade><strong>{format!("{correlation:.2}")}</strong>{counts}</td> }.rendered()
}
