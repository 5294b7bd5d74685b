//! One model's record.

use gate::Error;
use rules::{
    report::Explain,
    scoreboard::{Count, Measure, ModelRecord},
};

use super::{
    ScoreQuery, charts, cost, kill_warnings, label, no_data, or_unknown, overview::grounds,
    scope::gauge, seconds, tone,
};
use crate::{
    form::Form,
    ui::{self, each, prelude::*, tile, when},
    visit::{PageResult, Visit},
};

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let repos = visit.gate.runs.facets(&visit.actor).await?.repos;
    let (scope, filter, form) = ScoreQuery::read(form, &repos);
    let model = form
        .given("model")
        .ok_or_else(|| Error::NotFound("such model".to_owned()))?;
    let board = visit
        .gate
        .study
        .scoreboard(&visit.actor, &filter.clone().unwrap_or_default())
        .await?;
    let record = board
        .records
        .iter()
        .find(|record| &*record.model == model)
        .cloned()
        .unwrap_or_else(|| ModelRecord::new(model.into()));
    let mut fallen = visit.gate.study.falling_kills(&visit.actor).await?;
    fallen.retain(|(model, ..)| *model == record.model);

    let (tone, earned_by) = (tone(record.label()), grounds(record.label()));
    let evidence = format!("{}: {}", earned_by.title(), record.count(earned_by));
    let role = board
        .role_of(&record.model)
        .map_or("not seated".to_owned(), |role| role.to_string());
    let kills = charts::kills(&board.weekly_kills(&record.model));
    let sections = vec![
        ui::section(
            "dissents",
            "From raised to survived",
            "A dissent faces three trials. They are shown apart, because agreement is not truth.",
            dissents(&record, &scope),
        ),
        ui::section(
            "drills",
            "Drills",
            "A false finding that it should refute, or a planted defect that it should confirm.",
            drills(&record, &scope, kills),
        ),
        ui::section(
            "calibration",
            "Calibration",
            "How often a person's label, or else the panel, bore out its vote. On the diagonal is best.",
            calibration(&record, &scope),
        ),
        ui::section(
            "more",
            "Reliability and cost",
            "",
            measures(&record, &scope),
        ),
    ];
    let content = view! {
        <h1>{rules::one_line(model, 300)}</h1>
        <ul class="facts">
            <li><a href=scope.url("/models", &[])>"All models"</a></li>
            <li>{role}</li><li>{label(record.label())}</li>
        </ul>
        <div class=tone.class("banner")>
            <span class="sign" aria-hidden="true">{tone.sign()}</span>
            <div>
                <p class="headline">{scope.sentence(&record)}</p>
                <p><a href=scope.runs_behind_url(&record.model, earned_by)>{evidence}</a></p>
            </div>
        </div>
        {kill_warnings(&fallen)}
        {ScoreQuery::form(&form, "/models/record", &repos, &board.prompt_versions)}
        {filter.map(|_| sections)}
    };
    visit.page(form.status(), model, content)
}

fn dissents(record: &ModelRecord, scope: &ScoreQuery) -> AnyView {
    let trials = vec![
        tile(
            "By the facts",
            scope.rate(
                record,
                (Count::Grounded, "grounded"),
                (Count::Ungrounded, "not"),
            ),
        ),
        tile(
            "By its peers",
            scope.rate(
                record,
                (Count::Carried, "carried"),
                (Count::Cleared, "cleared"),
            ),
        ),
        tile(
            "By people",
            scope.rate(
                record,
                (Count::Upheld, "upheld"),
                (Count::Overturned, "overturned"),
            ),
        ),
        tile(
            "In the end",
            scope.rate(record, (Count::Survived, "survived"), (Count::Fell, "fell")),
        ),
    ];
    view! {
        <div class="card padded">
            {when(record.count(Count::Raised) > 0, || charts::funnel(record, scope))}
            <div class="tiles">{trials}</div>
            {when(record.count(Count::Open) > 0, || view! {
                <small>{scope.number(record, Count::Open)}" still open, and left out of the last rate."</small>
            })}
        </div>
    }
    .rendered()
}

fn drills(record: &ModelRecord, scope: &ScoreQuery, chart: Option<AnyView>) -> AnyView {
    let tiles = vec![
        tile(
            "Canaries killed",
            scope.rate(
                record,
                (Count::CanariesKilled, "killed"),
                (Count::CanariesNodded, "nodded"),
            ),
        ),
        tile(
            "Planted defects confirmed",
            scope.rate(
                record,
                (Count::PlantsConfirmed, "confirmed"),
                (Count::PlantsDenied, "refuted"),
            ),
        ),
    ];
    view! { <div class="card padded beside">{chart}<div class="tiles">{tiles}</div></div> }
        .rendered()
}

fn calibration(record: &ModelRecord, scope: &ScoreQuery) -> AnyView {
    let bands = each(record.calibration(), |(band, stated, rate)| {
        let [right, wrong] = [true, false]
            .map(|was_right| scope.number(record, Measure::Calibration { band, was_right }));
        tile(
            &format!("When it said about {:.0}%", stated * 100.0),
            gauge(rate, view! { {right}" borne out, "{wrong}" not" }),
        )
    });
    let chart = charts::calibration(record).unwrap_or_else(no_data);
    view! { <div class="card padded beside">{chart}<div class="tiles">{bands}</div></div> }
        .rendered()
}

fn measures(record: &ModelRecord, scope: &ScoreQuery) -> AnyView {
    let causes = each(record.non_votes(), |(cause, _)| {
        view! { <span class="cause">{scope.number(record, Measure::NonVote(cause))}" "{cause.explain()}</span> }
    });
    let non_votes = record.non_vote_rate().map_or_else(no_data, |rate| {
        let asked = scope.number(record, Count::Asked);
        gauge(
            rate,
            view! { {scope.number(record, Count::NonVotes)}" of "{asked}" asked for"{causes} },
        )
    });
    let defects = scope.rate(
        record,
        (Count::DefectsFailed, "failed"),
        (Count::DefectsPassed, "passed"),
    );
    let time =
        view! { {or_unknown(seconds(record))}" over "{scope.number(record, Count::Calls)}" calls" };
    let lookups = or_unknown(record.lookups_per_review().map(|mean| format!("{mean:.1}")));
    let lookups = view! { {lookups}", from "{scope.number(record, Count::Lookups)}" in all" };
    let invented = scope.rate(
        record,
        (Count::EvidenceInvented, "invented"),
        (Count::EvidenceFound, "found"),
    );
    let patches = scope.rate(
        record,
        (Count::PatchesBacked, "backed"),
        (Count::PatchesRejected, "not"),
    );
    let cost_each = record.usd_per_survivor().map(|usd| format!("${usd:.4}"));
    let tiles = vec![
        tile("Ballots that did not count", non_votes),
        tile("Defective changes that it failed", defects),
        tile(
            Count::HoldsCaused.title(),
            scope.number(record, Count::HoldsCaused),
        ),
        tile(
            Count::FoundAlone.title(),
            scope.number(record, Count::FoundAlone),
        ),
        tile("Lookups for each review", lookups),
        tile("Evidence that it invented", invented),
        tile(Count::PatchesBacked.title(), patches),
        tile("Mean time for a call", time),
        tile("Cost of its reviews", or_unknown(cost(record))),
        tile("Cost for each surviving dissent", or_unknown(cost_each)),
    ];
    view! { <div class="card padded"><div class="tiles">{tiles}</div></div> }.rendered()
}
