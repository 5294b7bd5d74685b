//! One model's record.

use gate::Error;
use leptos::prelude::*;
use rules::{
    report::Explain,
    scoreboard::{Count, Measure, Record},
};

use super::{ScoreQuery, charts, kill_warnings, label, no_data, overview::grounds, scope::gauge, tone};
use crate::{
    form::Form,
    ui::{self, Section, each},
    visit::{Page, Visit},
};

pub async fn page(visit: Visit, form: Form) -> Page {
    let (scope, model) =
        (ScoreQuery::of(&form), form.given("model").ok_or_else(|| Error::NotFound("such model".to_owned()))?);
    let (board, repos) =
        (visit.gate.scoreboard(&visit.actor, &scope.filter()?).await?, visit.gate.facets(&visit.actor).await?.repos);
    let record = board
        .records
        .iter()
        .find(|record| &*record.model == model)
        .cloned()
        .unwrap_or_else(|| Record::new(model.into()));
    let mut fallen = visit.gate.falling_kills(&visit.actor).await?;
    fallen.retain(|(model, ..)| *model == record.model);

    let (tone, earned_by) = (tone(record.label()), grounds(record.label()));
    let role = board.role_of(&record.model).map_or("not seated".to_owned(), |role| role.to_string());
    let sections = [
        (
            "dissents",
            "From raised to survived",
            "A dissent faces three trials. They are shown apart, because agreement is not truth.",
            dissents(&record, &scope),
        ),
        (
            "drills",
            "Drills",
            "A false finding that it should refute, or a planted defect that it should confirm.",
            drills(&record, &scope, charts::kills(&board.weekly_kills(&record.model))),
        ),
        (
            "calibration",
            "Calibration",
            "How often its vote was borne out, by a person's label or else the panel. A calibrated model lies on the diagonal.",
            calibration(&record, &scope),
        ),
        ("more", "Reliability and cost", "", measures(&record, &scope)),
    ];
    let sections =
        each(sections, |(id, title, lead, body)| view! { <Section id=id title=title lead=lead>{body}</Section> });
    let content = view! {
        <h1>{rules::one_line(model, 300)}</h1>
        <ul class="facts"><li><a href=scope.url("/models", &[])>"All models"</a></li><li>{role}</li><li>{label(record.label())}</li></ul>
        <div class=tone.class("banner")>
            <span class="sign" aria-hidden="true">{tone.sign()}</span>
            <div>
                <p class="headline">{record.sentence()}</p>
                <p><a href=scope.evidence_url(&record.model, earned_by)>{format!("{}: {}", earned_by.title(), record.count(earned_by))}</a></p>
            </div>
        </div>
        {kill_warnings(&fallen)}
        {ScoreQuery::form(&form, "/models/record", &repos, &board.prompt_versions)}
        {sections}
    };
    visit.page(form.status(), model, content.into_any())
}

fn tile(name: &str, value: AnyView) -> AnyView {
    view! { <div><p class="side">{name.to_owned()}</p>{value}</div> }.into_any()
}

fn dissents(record: &Record, scope: &ScoreQuery) -> AnyView {
    let trials = vec![
        tile("By the facts", scope.rate(record, (Count::Grounded, "grounded"), (Count::Ungrounded, "not"))),
        tile("By its peers", scope.rate(record, (Count::Carried, "carried"), (Count::Cleared, "cleared"))),
        tile("By people", scope.rate(record, (Count::Upheld, "upheld"), (Count::Overturned, "overturned"))),
        tile("In the end", scope.rate(record, (Count::Survived, "survived"), (Count::Fell, "fell"))),
    ];
    view! {
        <div class="card padded">
            {(record.count(Count::Raised) > 0).then(|| charts::funnel(record, scope))}
            <div class="tiles">{trials}</div>
            <small>{scope.number(record, Count::Open)}" still open, and left out of the last rate."</small>
        </div>
    }
    .into_any()
}

fn drills(record: &Record, scope: &ScoreQuery, chart: Option<AnyView>) -> AnyView {
    let tiles = vec![
        tile(
            "Canaries killed",
            scope.rate(record, (Count::CanariesKilled, "killed"), (Count::CanariesNodded, "nodded")),
        ),
        tile(
            "Planted defects confirmed",
            scope.rate(record, (Count::PlantsConfirmed, "confirmed"), (Count::PlantsDenied, "refuted")),
        ),
    ];
    view! { <div class="card padded beside">{chart}<div class="tiles">{tiles}</div></div> }.into_any()
}

fn calibration(record: &Record, scope: &ScoreQuery) -> AnyView {
    let bands = each(record.calibration(), |(band, stated, rate)| {
        let [right, wrong] =
            [true, false].map(|was_right| scope.number(record, Measure::Calibration { band, was_right }));
        tile(
            &format!("When it said about {:.0}%", stated * 100.0),
            gauge(rate, view! { {right}" borne out, "{wrong}" not" }.into_any()),
        )
    });
    view! { <div class="card padded beside">{charts::calibration(record).unwrap_or_else(no_data)}<div class="tiles">{bands}</div></div> }.into_any()
}

fn measures(record: &Record, scope: &ScoreQuery) -> AnyView {
    let causes = each(
        record.non_votes(),
        |(cause, _)| view! { <span class="cause">{scope.number(record, Measure::NonVote(cause))}{format!(" {}", cause.explain())}</span> },
    );
    let amount = |value: Option<String>| {
        value.map_or_else(|| view! { <span class="muted">"unknown"</span> }.into_any(), IntoAny::into_any)
    };
    let rows = [
        ("Ballots that did not count", record.non_vote_rate().map_or_else(no_data, |rate| gauge(rate, view! { {format!("{} of ", rate.hits)}{scope.number(record, Count::Asked)}" asked for"{causes} }.into_any()))),
        (Count::HoldsCaused.title(), scope.number(record, Count::HoldsCaused)),
        (Count::FoundAlone.title(), scope.number(record, Count::FoundAlone)),
        ("Defective changes that it failed", scope.rate(record, (Count::DefectsFailed, "failed"), (Count::DefectsPassed, "passed"))),
        ("Mean time for a call", view! { {amount(record.mean_seconds().map(|seconds| format!("{seconds:.1} s")))}" over "{scope.number(record, Count::Calls)}" calls" }.into_any()),
        ("Cost of its reviews", amount(record.usd().map(|usd| format!("${usd:.2}")))),
        ("Cost for each surviving dissent", amount(record.usd_per_survivor().map(|usd| format!("${usd:.4}")))),
    ];
    let rows = each(rows, |(name, value)| view! { <tr><th scope="row">{name}</th><td class="wide">{value}</td></tr> });
    ui::table("Reliability and cost", &["Measure", "Value"], rows)
}
