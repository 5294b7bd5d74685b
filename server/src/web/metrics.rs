//! Prometheus metrics. They are read from the ledger, so they survive a restart and include
//! command-line reviews.

use axum::{Extension, extract::State, http::header, response::IntoResponse};
use gate::{Actor, Gate};
use rules::{
    VerdictKind,
    people::Decision,
    verdict::{JudgeOutcome, NonVote},
};
use strum::VariantArray;

use crate::api::ApiError;

fn words<T: VariantArray>() -> Vec<&'static str>
where
    &'static str: From<&'static T>,
{
    T::VARIANTS.iter().map(<&str>::from).collect()
}

pub async fn render(
    State(gate): State<Gate>,
    Extension(actor): Extension<Actor>,
) -> Result<impl IntoResponse, ApiError> {
    let (counters, jobs, waiting) = gate.upkeep.measurements(&actor).await?;
    let problems = gate.pulls.problems(&actor).await?;
    let problems = problems
        .iter()
        .filter(|one| one.trouble.is_urgent())
        .count() as i64;
    let count = |name: &str, label: &str| {
        counters
            .iter()
            .find(|c| c.name == name && c.label == label)
            .map_or(0, |c| c.count)
    };
    let mut text = String::new();
    let mut family = |name: &str, kind: &str, help: &str, samples: Vec<(String, i64)>| {
        text += &format!("# HELP empanel_{name} {help}\n# TYPE empanel_{name} {kind}\n");
        text.extend(
            samples
                .iter()
                .map(|(labels, value)| format!("empanel_{name}{labels} {value}\n")),
        );
    };

    for (name, help, label, values) in [
        (
            "runs",
            "Finished runs.",
            "verdict",
            [words::<VerdictKind>(), vec!["failed"]].concat(),
        ),
        (
            "non_votes",
            "Ballots that did not count.",
            "cause",
            words::<NonVote>(),
        ),
        (
            "tiebreaks",
            "Findings put to the judge.",
            "outcome",
            words::<JudgeOutcome>(),
        ),
        (
            "decisions",
            "Decisions by people.",
            "decision",
            words::<Decision>(),
        ),
    ] {
        let samples = values
            .iter()
            .map(|value| (format!("{{{label}=\"{value}\"}}"), count(name, value)));
        family(&format!("{name}_total"), "counter", help, samples.collect());
    }
    for (name, kind, help, value) in [
        (
            "tiebreak_unavailable_total",
            "counter",
            "Findings on which the judge gave no readable answer.",
            count("tiebreaks", "unavailable"),
        ),
        (
            "bypasses_total",
            "counter",
            "Merges made on a forge against the verdict.",
            count("bypasses", ""),
        ),
        ("jobs", "gauge", "Jobs that are queued or running.", jobs),
        ("inbox", "gauge", "Changes that wait for a person.", waiting),
        (
            "forge_problems",
            "gauge",
            "Repositories and pull requests that cannot be reviewed or gated.",
            problems,
        ),
    ] {
        family(name, kind, help, vec![(String::new(), value)]);
    }
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text))
}
