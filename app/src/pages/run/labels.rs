//! Labelling a run and its findings, and the drills that were made from it.

use gate::{Error, LabelRequest, RunDetail};
use rules::{RunId, Status, people::Role, report::FindingReport, scoreboard::Truth};

use super::decision::said;
use crate::{
    form::{Form, Input, Kind},
    pages::models::runs_behind,
    ui::{Section, controls, each, prelude::*, when},
    visit::Visit,
};

const TRUTHS: [(Truth, &str, &str); 2] = [
    (
        Truth::Clean,
        "Clean",
        "It has no serious defect, and should merge.",
    ),
    (
        Truth::Defective,
        "Defective",
        "It has one, whether the panel found it or missed it.",
    ),
];
const BY_FINDING: [(&str, &str); 3] = [("", "No label"), ("real", "Real"), ("false", "False")];
const FINDINGS_SHOWN: usize = 30;

fn field_name(finding: &FindingReport) -> String {
    format!("label-{}", finding.id)
}

pub(super) async fn submit(visit: &Visit, run: RunId, form: &Form) -> Result<(), Error> {
    let findings = visit.gate.runs.report(&visit.actor, run).await?.findings;
    let marked = |word| {
        findings
            .iter()
            .filter(|finding| form.get(&field_name(finding)) == word)
            .map(|finding| finding.id.clone())
            .collect()
    };
    let request = LabelRequest {
        truth: form.parsed("truth").ok(),
        note: form.get("note").to_owned(),
        real: marked("real"),
        not_real: marked("false"),
    };
    visit
        .gate
        .decisions
        .label(&visit.actor, run, &request)
        .await
}

pub(super) fn section(run: &RunDetail, visit: &Visit, typed: &Form) -> Option<AnyView> {
    let given = run.label.as_ref().map(|entry| {
        let what = entry
            .body
            .truth
            .map_or("its findings".to_owned(), |truth| format!("this {truth}"));
        let who = entry.actor.as_deref().unwrap_or("The command line");
        said(
            format!("{who} labelled {what}"),
            entry.at,
            entry.body.note.as_str(),
        )
    });
    let form = when(
        run.outcome.is_some() && visit.actor.require(Role::Operator).is_ok(),
        || form(run, typed),
    );
    let lead = "A label scores the models and the rule. It never changes a verdict.";
    if given.is_none() && form.is_none() {
        return None;
    }
    Some(view! { <Section id="label" title="Label" lead=lead>{given}{form}</Section> }.rendered())
}

fn form(run: &RunDetail, typed: &Form) -> AnyView {
    let findings = run
        .report
        .findings
        .iter()
        .filter(|finding| finding.status != Status::Struck)
        .take(FINDINGS_SHOWN);
    let findings = each(findings, |finding| {
        controls::ruling(typed, field_name(finding), finding, &BY_FINDING)
    });
    let note = Input::new(
        "note",
        "Note, such as the defect that was missed",
        Kind::Prose,
    );
    view! {
        <details class="card padded" open=typed.given("label").is_some()>
            <summary>{if run.label.is_some() { "Label it again" } else { "Label this run" }}</summary>
            <form method="post" action=format!("/runs/{}/label#label", run.row.id)>
                {controls::choices(typed, &Input::new("truth", "Having read it, this change is", Kind::Text), &TRUTHS)}
                {findings}
                {controls::field(typed, &note, &[])}
                <button class="primary" name="label" value="1">"Save the label"</button>
            </form>
        </details>
    }
    .rendered()
}

pub(super) fn drills(run: &RunDetail) -> Option<AnyView> {
    let drills = each(&run.drills, |entry| runs_behind::drill(&entry.body));
    let lead = "Made from this change after its verdict, and no part of it.";
    if run.drills.is_empty() {
        return None;
    }
    Some(
        view! { <Section id="drills" title="Drills" lead=lead><div class="card drills">{drills}</div></Section> }
            .rendered(),
    )
}
