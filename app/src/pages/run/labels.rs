//! Labelling a run and its findings, and the drills that were made from it.

use gate::{
    Actor, Error, LabelRequest, RunDetail,
    ledger::{Labels, event::Labelled},
};
use itertools::Itertools;
use rules::{RunId, people::Role, report::FindingReport};

use super::{decision::said, findings::ruled};
use crate::{
    form::{Form, Input, Kind},
    pages::models::runs_behind,
    ui::{
        Section, controls, each,
        marks::{self, Tone},
        notice,
        prelude::*,
        when,
    },
    visit::Visit,
};

const NONE: &str = "none";
const TRUTHS: [(&str, &str, &str); 3] = [
    (
        "clean",
        "Clean",
        "It has no serious defect, and should merge.",
    ),
    (
        "defective",
        "Defective",
        "It has one, whether the panel found it or missed it.",
    ),
    (
        NONE,
        "No label",
        "The models are scored as if nobody had said.",
    ),
];
const BY_FINDING: [(&str, &str); 3] = [("", "No label"), ("real", "Real"), ("false", "False")];
const FINDINGS_SHOWN: usize = 200;

fn field_name(finding: &FindingReport) -> String {
    format!("label-{}", finding.id)
}

/// The input that holds what the form first showed in `field`, so that only changes are sent.
fn shown_in(field: &str) -> String {
    format!("was-{field}")
}

pub(super) async fn submit(visit: &Visit, run: RunId, form: &Form) -> Result<(), Error> {
    let findings = visit.gate.runs.report(&visit.actor, run).await?.findings;
    let is_changed = |field: &str| form.get(field) != form.get(&shown_in(field));
    let changed = findings
        .iter()
        .filter(|finding| is_changed(&field_name(finding)))
        .collect_vec();
    let marked = |word| {
        let marked = changed
            .iter()
            .filter(|finding| form.get(&field_name(finding)) == word);
        marked.map(|finding| finding.id.clone()).collect()
    };
    let request = LabelRequest {
        truth: form
            .parsed("truth")
            .ok()
            .filter(|_| is_changed("truth") || changed.is_empty()),
        withdraw_truth: form.get("truth") == NONE,
        note: form.get("note").to_owned(),
        real: marked("real"),
        not_real: marked("false"),
        withdraw: marked(""),
    };
    visit
        .gate
        .decisions
        .label(&visit.actor, run, &request)
        .await
}

pub(in crate::pages) fn what_it_did(label: &Labelled) -> String {
    let deeds = [
        label.truth.map(|truth| format!("labelled this {truth}")),
        label
            .withdraws_truth
            .then(|| "withdrew the change's label".to_owned()),
        (!label.findings.is_empty()).then(|| "labelled findings".to_owned()),
        (!label.withdrawn.is_empty()).then(|| "withdrew labels of findings".to_owned()),
    ];
    deeds.into_iter().flatten().join(", and ")
}

pub(super) fn spot_check(run: &RunDetail, actor: &Actor) -> Option<AnyView> {
    let is_wanted =
        run.is_spot_check && run.labels.is_empty() && actor.require(Role::Operator).is_ok();
    let href = format!("/runs/{}?label=1#label", run.row.id);
    when(is_wanted, || {
        notice(
            view! { "This run was drawn at random for a spot check. Read it, and "<a href=href>"label it"</a>". Nothing waits on that." },
        )
    })
}

pub(super) fn section(run: &RunDetail, visit: &Visit, typed: &Form) -> Option<AnyView> {
    let labels = Labels::after(&run.labels);
    let given = each(&run.labels, |entry| {
        let who = entry.actor.as_deref().unwrap_or("The command line");
        said(
            format!("{who} {}", what_it_did(&entry.body)),
            entry.at,
            entry.body.note.as_str(),
        )
    });
    let may_label = run.outcome.is_some() && visit.actor.require(Role::Operator).is_ok();
    let alert = when(typed.given("label").is_some(), || controls::alert(typed));
    let body = (
        alert,
        standing(run, &labels),
        given,
        when(may_label, || form(run, &labels, typed)),
    )
        .rendered();
    let lead = "A label scores the models and the rule, and follows this content to its other runs. It never changes a verdict.";
    when(
        may_label || !run.labels.is_empty() || typed.refusal.is_some(),
        || view! { <Section id="label" title="Label" lead=lead>{body}</Section> },
    )
}

fn standing(run: &RunDetail, labels: &Labels) -> Option<AnyView> {
    let whole = labels
        .truth
        .map(|truth| view! { <li>{marks::tag(truth)}" The change"</li> }.rendered());
    let findings = ruled(run).unique_by(|(ruling, _)| (ruling.group, labels.on(ruling.finding.id))).filter_map(|(ruling, finding)| {
let mark = if labels.on(ruling.finding.id)? { marks::badge(Tone::Bad, "real") } else { marks::badge(Tone::Quiet, "false") };
Some(view! { <li>{mark}{format!(" {} {}", finding.id, rules::one_line(&finding.claim, 140))}</li> }.rendered())
});
    let items = whole.into_iter().chain(findings).collect_vec();
    when(
        !items.is_empty(),
        || view! { <ul class="card padded labels" aria-label="Labels that stand">{items}</ul> },
    )
}

fn form(run: &RunDetail, labels: &Labels, typed: &Form) -> AnyView {
    let mut findings = ruled(run)
        .unique_by(|(ruling, _)| ruling.group)
        .collect_vec();
    let is_cut = findings.len() > FINDINGS_SHOWN;
    findings.truncate(FINDINGS_SHOWN);
    let standing = findings.iter().filter_map(|(ruling, finding)| {
        let word = if labels.on(ruling.finding.id)? {
            "real"
        } else {
            "false"
        };
        Some((field_name(finding), word.to_owned()))
    });
    let standing = standing.chain(
        labels
            .truth
            .map(|truth| ("truth".to_owned(), truth.to_string())),
    );
    let is_refused = typed.given("label").is_some() && typed.refusal.is_some();
    let shown = if is_refused {
        typed.clone()
    } else {
        standing.fold(Form::default(), |form, (field, word)| {
            form.with(&shown_in(&field), &word).with(&field, word)
        })
    };

    let were = each(
        shown
            .values()
            .filter(|(name, _)| name.starts_with(&shown_in(""))),
        |(name, word)| controls::hidden(name, word),
    );
    let rulings = each(&findings, |(_, finding)| {
        controls::ruling(&shown, field_name(finding), finding, &BY_FINDING)
    });
    let truths = if labels.truth.is_some() {
        &TRUTHS[..]
    } else {
        &TRUTHS[..2]
    };
    let note = Input::new(
        "note",
        "Note, such as the defect that was missed",
        Kind::Prose,
    );
    view! {
        <details class="card padded" open=typed.given("label").is_some()>
            <summary>{if run.labels.is_empty() { "Label this run" } else { "Change or withdraw labels" }}</summary>
            <form method="post" action=format!("/runs/{}/label#label", run.row.id)>
                {controls::once()}{were}
                {controls::choices(&shown, &Input::new("truth", "Having read it, this change is", Kind::Text), truths)}
                {rulings}
                {when(is_cut, || view! { <p class="muted">"Later findings are labelled through the API."</p> })}
                {controls::field(&shown, &note, &[])}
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
