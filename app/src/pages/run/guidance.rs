//! A line of guidance, drafted from the reason for an overturn. Only a person saves it.

use gate::{Actor, Edit, Error, RunDetail};
use rules::{RunId, people::Decision};

use crate::{
    form::{Form, Input, Kind},
    ui::{controls, prelude::*},
    visit::Visit,
};

pub(super) const LINE: Input = Input::new(
    "guidance",
    "A line for every seat that reviews this repository",
    Kind::Prose,
)
.required()
.help("Word it as a fact about the code, so that the same objection is not raised again.");

pub(super) fn offer(run: &RunDetail, actor: &Actor, typed: &Form) -> Option<AnyView> {
    let decided = run.decision.as_ref().filter(|_| actor.is_admin())?;
    let overturned = run
        .report
        .findings
        .iter()
        .find(|finding| finding.decision == Some(Decision::Overturn))?;
    let draft = rules::one_line(
        &format!("In {}: {}", overturned.path, decided.body.reason.get()?),
        1_000,
    );
    let form = typed
        .clone()
        .with(LINE.name, typed.given(LINE.name).unwrap_or(&draft));
    let offer = view! {
        <details class="card padded" open=typed.given(LINE.name).is_some()>
            <summary>"Teach the panel from this overturn"</summary>
            <form method="post" action=format!("/runs/{}/guidance", run.row.id)>
                {controls::once()}{controls::field(&form, &LINE, &[])}
                <button class="primary">"Add to the guidance"</button>
            </form>
        </details>
    };
    Some(offer.rendered())
}

/// Gives what to tell the person.
pub(super) async fn save(visit: &Visit, run: RunId, form: &Form) -> Result<String, Error> {
    let stored = visit.settings().await?;
    let repo = visit.gate.runs.report(&visit.actor, run).await?.repo;
    let line = form
        .given(LINE.name)
        .ok_or_else(|| Error::invalid(LINE.name, "is required"))?;
    let guidance = stored.settings.rule_for(Some(&repo)).guidance;
    if guidance.contains(line) {
        return Ok(format!("The guidance of {repo} already says that."));
    }
    let guidance = format!("{guidance}\n{line}").trim().to_owned();
    let draft = stored
        .settings
        .with_entry(&repo, |entry| entry.rule.guidance = Some(guidance));
    let reason = format!("Guidance from the overturn of run {run}");
    let edit = Edit {
        draft: &draft,
        reason: &reason,
        based_on: stored.version,
        consent: None,
    };
    visit.gate.settings.apply(&visit.actor, edit).await?;
    Ok(format!(
        "Added to the guidance of {repo}. It governs the next run."
    ))
}
