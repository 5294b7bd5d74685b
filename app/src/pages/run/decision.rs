//! Appealing a run and deciding it.

use gate::{Actor, DecisionRequest, Eligibility, Entry, Error, FindingRuling, RunDetail};
use jiff::Timestamp;
use rules::{RunId, Text, people::Decision, report::FindingReport, verdict::HoldReason};

use crate::{
    form::{Form, Input, Kind},
    ui::{self, controls, each, marks, notice, prelude::*, when},
    visit::Visit,
};

pub const REASON: Input = Input::new("reason", "Reason", Kind::Prose).required();

const CHOICES: [(Decision, &str, &str); 3] = [
    (
        Decision::Overturn,
        "Overturn",
        "The objections are false. The change may merge.",
    ),
    (
        Decision::Accept,
        "Accept the risk",
        "They are true, or the panel could not tell, and it may merge anyway.",
    ),
    (
        Decision::Deny,
        "Deny",
        "They stand. The author must push a fix.",
    ),
];
/// For a hold with no open finding.
const APPROVALS: [(Decision, &str, &str); 2] = [
    (
        Decision::Approve,
        "Approve",
        "You have read what held it, and it may merge.",
    ),
    (Decision::Deny, "Deny", "It may not merge as it is."),
];
const BY_FINDING: [(&str, &str); 4] = [
    ("", "As the whole"),
    ("overturn", "False"),
    ("accept", "True; risk taken"),
    ("deny", "True; must be fixed"),
];

fn field_name(finding: &FindingReport) -> String {
    format!("finding-{}", finding.id)
}

pub async fn submit(visit: &Visit, run: RunId, form: &Form) -> Result<(), Error> {
    let report = visit.gate.runs.report(&visit.actor, run).await?;
    let ruled = report.findings.iter().filter_map(|f| {
        Some(FindingRuling {
            id: f.id.clone(),
            decision: form.parsed(&field_name(f)).ok()?,
        })
    });
    let request = DecisionRequest {
        decision: form.parsed("decision")?,
        reason: form.get("reason").to_owned(),
        findings: ruled.collect(),
    };
    visit
        .gate
        .decisions
        .decide(&visit.actor, run, &request)
        .await
        .map(drop)
}

/// What people have said so far.
pub fn history(run: &RunDetail) -> AnyView {
    let appeal = run
        .appeal
        .iter()
        .map(|Entry { at, body, .. }| said(format!("{} appealed", body.by), *at, &body.reason));
    let decision = run.decision.iter().map(|Entry { at, body, .. }| {
        let who = format!("{} {} this", body.by, body.decision.past_tense());
        said(who, *at, &body.reason)
    });
    Vec::from_iter(appeal.chain(decision)).rendered()
}

pub(super) fn said(who: String, at: Timestamp, words: &Text) -> AnyView {
    view! {
        <div class="card padded said">
            <p><strong>{who}</strong>" "<small>{marks::moment(at)}</small></p>
            <p class="prose">{marks::prose(words.as_str())}</p>
        </div>
    }
    .rendered()
}

pub(super) fn section(run: &RunDetail, actor: &Actor, typed: &Form) -> Option<AnyView> {
    if matches!(run.eligibility, Eligibility::Closed(_)) {
        return None;
    }
    let has_finding = run
        .report
        .findings
        .iter()
        .any(|finding| finding.status.is_open());
    let question = if has_finding {
        "Why is the panel wrong?"
    } else {
        "Why should it merge?"
    };
    let reason = Input::new("appeal_reason", question, Kind::Prose).required();
    let appeal = when(
        run.appeal.is_none() && run.eligibility != Eligibility::May,
        || {
            view! {
                <form class="card padded" method="post" action=format!("/runs/{}/appeal", run.row.id)>
                    {controls::once()}{controls::field(typed, &reason, &[])}
                    <div class="actions">
                        <button class="primary">"Appeal"</button>
                        <small>"This content can be appealed once."</small>
                    </div>
                </form>
            }
        },
    );
    // Where trying again is the cure, an appeal is the last resort.
    let appeal = appeal.map(|form| match run.report.is_worth_retrying() {
        true => view! { <details class="aside"><summary>"It cannot wait: appeal"</summary>{form}</details> }.rendered(),
        false => form,
    });
    let decide = form(
        run,
        actor,
        typed,
        &format!("/runs/{}/decision", run.row.id),
        ().rendered(),
    );
    Some(ui::section("decide", "Decision", "", (decide, appeal)))
}

/// The form, or why this person gets none.
pub fn form(
    run: &RunDetail,
    actor: &Actor,
    typed: &Form,
    action: &str,
    carried: AnyView,
) -> AnyView {
    match &run.eligibility {
        Eligibility::May => {}
        Eligibility::Closed(why) => return notice(why.clone()),
        Eligibility::MayNot {
            why,
            others,
            unlinked,
        } => {
            return view! { <p class="notice info">{why.clone()}" "{who_can(others, unlinked, actor)}</p> }.rendered();
        }
    }
    let defects = super::findings::defects(run);
    let open: Vec<_> = defects
        .iter()
        .map(|defect| defect[0].1)
        .filter(|finding| finding.status.is_open())
        .collect();
    let choices = if open.is_empty() {
        &APPROVALS[..]
    } else {
        &CHOICES
    };
    let is_about_files = run
        .report
        .holds
        .iter()
        .any(|hold| hold.reason != HoldReason::Unresolved && !hold.paths.is_empty());
    let reach = if run.report.merge_wait().is_some() {
        "Empanel merges it once it is approved. That holds for this head only."
    } else if is_about_files {
        "It is final. An approval of these files lasts through later pushes that leave them the same."
    } else {
        "It is final. A ruling lasts while the code around its finding is the same. After a denial, later pushes wait for a person."
    };
    // A refused form must not hide rulings that it would send again.
    let is_ruled_one_by_one = open
        .iter()
        .any(|finding| typed.given(&field_name(finding)).is_some());
    let by_finding = each(&open, |finding| {
        controls::ruling(
            typed,
            field_name(finding),
            &finding.id,
            &finding.claim,
            &BY_FINDING,
        )
    });
    view! {
        <form class="card padded" method="post" action=action>
            {controls::hidden("run", run.row.id)}{controls::once()}{carried}
            {protected_files(run)}{unwatched(run)}
            {controls::choices(typed, &Input::text("decision", "Your decision").required(), choices)}
            {when(open.len() > 1, || view! {
                <details open=is_ruled_one_by_one><summary>"Rule on findings one by one"</summary>{by_finding}</details>
            })}
            {controls::field(typed, &REASON, &[])}
            <div class="actions">
                <button class="primary">"Record the decision"</button>
                <small>{reach}</small>
            </div>
        </form>
    }
    .rendered()
}

fn unwatched(run: &RunDetail) -> Option<AnyView> {
    let words = "No repository is watched under this name any more, so a decision here reaches no pull request.";
    when(
        run.is_unwatched,
        || view! { <p class="notice wary">{words}</p> },
    )
}

/// A block names no hold, yet to let it in is to let these in too.
fn protected_files(run: &RunDetail) -> Option<AnyView> {
    let case = run.case.as_ref()?;
    let paths = case.guarded_paths(&run.policy.rule);
    let protected = rules::shortlist(paths.iter().map(|path| rules::visible(path)), 10);
    let is_unsaid = !protected.is_empty() && run.row.hold_reasons.is_empty();
    is_unsaid.then(|| {
        notice(format!(
            "It also changes files that need a person: {protected}. Read them before you let it in."
        ))
    })
}

/// If nobody can, how to mend that.
fn who_can(others: &[String], unlinked: &[String], actor: &Actor) -> AnyView {
    let (condition, page, mend) = match (others, unlinked) {
        ([], []) => (
            "there is an operator who had no hand in it".to_owned(),
            String::new(),
            "Add one",
        ),
        ([], [only]) => (
            format!("{only} has a forge identity"),
            format!("/{only}"),
            "Add it",
        ),
        ([], several) => (
            format!("one of {} has a forge identity", several.join(", ")),
            String::new(),
            "Add one",
        ),
        (others, _) => return format!("Who can: {}.", others.join(", ")).rendered(),
    };
    let link = when(
        actor.is_admin(),
        || view! { " "<a href=format!("/settings/people{page}")>{mend}</a> },
    );
    view! { {format!("Nobody can decide until {condition}.")}{link} }.rendered()
}
