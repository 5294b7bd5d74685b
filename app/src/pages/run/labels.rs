//! Labelling a run and its findings, and the drills that were made from it.

use gate::{
    Actor, Error, LabelRequest, RunDetail,
    ledger::{Labels, event::Labelled},
};
use itertools::Itertools;
use rules::{FindingId, RunId, people::Role};

use super::{decision::said, findings::ruled};
use crate::{
    form::{Form, Input, Kind},
    pages::models::runs_behind,
    ui::{
        self, controls, each,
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
const NOTE: Input = Input::new(
    "note",
    "Note, such as the defect that was missed",
    Kind::Prose,
);
const FINDINGS_SHOWN: usize = 200;

const FIELD: &str = "label-";

/// A defect, or a trial seat's lone finding.
struct LabelSubject {
    id: String,
    finding: FindingId,
    claim: String,
}

impl LabelSubject {
    fn field(&self) -> String {
        format!("{FIELD}{}", self.id)
    }
}

fn subjects(run: &RunDetail, labels: &Labels) -> Vec<LabelSubject> {
    let defects = ruled(run).unique_by(|(ruling, _)| (ruling.group, labels.on(ruling.finding.id)));
    let defects = defects.map(|(ruling, report)| LabelSubject {
        id: report.id.clone(),
        finding: ruling.finding.id,
        claim: report.claim.clone(),
    });
    let trials = run
        .trial_findings
        .iter()
        .map(|(trial, claim)| LabelSubject {
            id: trial.id.clone(),
            finding: trial.finding,
            claim: format!("({}, on trial) {}", trial.model, claim.as_str()),
        });
    defects.chain(trials).collect()
}

/// The input that holds what the form first showed in `field`, so that only changes are sent.
fn shown_in(field: &str) -> String {
    format!("was-{field}")
}

pub(super) async fn submit(visit: &Visit, run: RunId, form: &Form) -> Result<(), Error> {
    let is_changed = |field: &str| form.get(field) != form.get(&shown_in(field));
    let changed = form.values().filter(|(field, _)| is_changed(field));
    let changed = changed
        .filter_map(|(field, word)| Some((field.strip_prefix(FIELD)?, word)))
        .collect_vec();
    let marked = |wanted| {
        changed
            .iter()
            .filter(|(_, word)| *word == wanted)
            .map(|(id, _)| id.to_string())
            .collect()
    };
    let truth = if is_changed("truth") {
        form.parsed("truth").ok()
    } else if changed.is_empty() {
        // A note alone goes with the label that stands, which a colleague may have changed since.
        Labels::after(&visit.gate.runs.detail(&visit.actor, run).await?.labels).truth
    } else {
        None
    };
    let request = LabelRequest {
        truth,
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
            &entry.body.note,
        )
    });
    let may_label = run.outcome.is_some() && visit.actor.require(Role::Operator).is_ok();
    let alert = when(typed.given("label").is_some(), || {
        controls::alert(typed, &[NOTE])
    });
    let body = (
        alert,
        standing(run, &labels),
        given,
        when(may_label, || form(run, &labels, typed)),
    );
    let lead = "A label scores the models and the rule, and follows this content to its other runs. It never changes a verdict.";
    when(
        may_label || !run.labels.is_empty() || typed.refusal.is_some(),
        || ui::section("label", "Label", lead, body),
    )
}

fn standing(run: &RunDetail, labels: &Labels) -> Option<AnyView> {
    let item = |mark: AnyView, words: String| view! { <li>{mark}" "{words}</li> };
    let whole = labels
        .truth
        .map(|truth| item(marks::tag(truth), "The change".to_owned()));
    let findings =
        subjects(run, labels)
            .into_iter()
            .filter_map(|LabelSubject { id, finding, claim }| {
                let mark = if labels.on(finding)? {
                    marks::badge(Tone::Bad, "real")
                } else {
                    marks::badge(Tone::Quiet, "false")
                };
                Some(item(mark, format!("{id} {}", rules::one_line(&claim, 140))))
            });
    let items = whole.into_iter().chain(findings).collect_vec();
    when(
        !items.is_empty(),
        || view! { <ul class="card padded labels" aria-label="Labels that stand">{items}</ul> },
    )
}

fn form(run: &RunDetail, labels: &Labels, typed: &Form) -> AnyView {
    let mut findings = subjects(run, labels);
    let is_cut = findings.len() > FINDINGS_SHOWN;
    findings.truncate(FINDINGS_SHOWN);
    let standing = findings.iter().filter_map(|subject| {
        let word = if labels.on(subject.finding)? {
            "real"
        } else {
            "false"
        };
        Some((subject.field(), word.to_owned()))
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
    let rulings = each(&findings, |subject| {
        controls::ruling(
            &shown,
            subject.field(),
            &subject.id,
            &subject.claim,
            &BY_FINDING,
        )
    });
    let truths = if labels.truth.is_some() {
        &TRUTHS[..]
    } else {
        &TRUTHS[..2]
    };

    view! {
        <details class="card padded" open=typed.given("label").is_some()>
            <summary>{if run.labels.is_empty() { "Label this run" } else { "Change or withdraw labels" }}</summary>
            <form method="post" action=format!("/runs/{}/label#label", run.row.id)>
                {controls::once()}{were}
                {controls::choices(&shown, &Input::text("truth", "Having read it, this change is"), truths)}
                {rulings}
                {when(is_cut, || view! { <p class="muted">"Later findings are labelled through the API."</p> })}
                {controls::field(&shown, &NOTE, &[])}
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
    let card = view! { <div class="card drills">{drills}</div> };
    Some(ui::section("drills", "Drills", lead, card))
}
