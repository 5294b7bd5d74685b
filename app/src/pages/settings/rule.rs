//! Quorum, floors and the other rule values, everywhere or for one repository.

use gate::Error;
use islands::LivePreview;
use itertools::Itertools;
use rules::settings::{RuleValues, Settings};

use super::{frame, labelled_errors, preview, save, signature};
use crate::{
    form::{Form, Input, Kind},
    ui::{controls, layout, prelude::*},
    visit::{PageResult, Visit, see_other, url},
};

const INPUTS: [Input; 13] = [
    Input::new("quorum", "Quorum", Kind::Number)
        .required()
        .help("Ballots that must count, or the run holds. Never below 2."),
    Input::new("vote_confidence", "Vote floor", Kind::Fraction)
        .required()
        .help("A ballot below it is a non-vote, and a stance below it cannot clear a finding."),
    Input::new("consensus_confidence", "Consensus floor", Kind::Fraction)
        .required()
        .help("The mean confidence that a merge or a block needs."),
    Input::new(
        "audit",
        "Run the security audit before a merge",
        Kind::Switch,
    ),
    Input::new("stuck_after", "Call for a person after", Kind::Number)
        .required()
        .help("This many blocked revisions in a row."),
    Input::new("canary_rate", "Drill rate", Kind::Fraction)
        .required()
        .help("The share of server runs that a canary drill follows."),
    Input::new(
        "skipped_only",
        "When every file is skipped",
        Kind::Choice(&[("hold", "Hold"), ("merge", "Merge")]),
    ),
    Input::new("skip_paths", "Skipped paths", Kind::Lines)
        .help("Named to the seats, and not read. One pattern to a line."),
    Input::new("human_paths", "Paths that need a person", Kind::Lines)
        .help("A change that touches one is held."),
    Input::new(
        "read",
        "What the seats may read",
        Kind::Choice(&[
            ("repository", "The whole repository"),
            ("change", "Only the changed files"),
        ]),
    )
    .help("What they read goes to their providers."),
    Input::new("lookup_rounds", "Turns of lookups", Kind::Number)
        .help("How often in one call a seat may ask to see more. 0 turns lookups off."),
    Input::new("private_paths", "Private paths", Kind::Lines)
        .help("Never listed, searched or read. Of a changed one, only the diff is sent."),
    Input::new("guidance", "Guidance", Kind::Prose)
        .help("Shown to every seat, such as \"Money is always in minor units.\""),
];

/// Where the inputs about what the seats read begin.
const READING: usize = 9;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let rule = visit
        .settings()
        .await?
        .settings
        .rule_for(form.given("repo"));
    // A suggestion's link brings its values along as a draft.
    let from_stored: Vec<_> = INPUTS
        .into_iter()
        .filter(|input| form.given(input.name).is_none())
        .collect();
    show(&visit, form.showing(&rule, &from_stored)).await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    if form.get("do") != "save" {
        return show(&visit, form).await;
    }
    match async { save(&visit, &draft(&visit, &form).await?, &form).await }.await {
        Ok(version) => see_other(&url(
            "/settings",
            &[("repo", form.get("repo")), ("saved", &version.to_string())],
        )),
        Err(error) => show(&visit, form.refused(error)).await,
    }
}

pub async fn preview_fragment(visit: Visit, form: Form) -> PageResult {
    Ok(layout::fragment(recount(&visit, &form).await?))
}

async fn draft(visit: &Visit, form: &Form) -> Result<Settings, Error> {
    let (settings, repo) = (visit.settings().await?.settings, form.given("repo"));
    // A form from before these inputs existed must not clear `private_paths`.
    let inputs = if form.given("read").is_some() {
        &INPUTS[..]
    } else {
        &INPUTS[..READING]
    };
    let values: RuleValues = form.read(inputs)?;
    let mut rule = settings.rule_for(repo).with(&values);
    if inputs.len() > READING {
        rule.guidance = values.guidance.unwrap_or_default();
    }
    Ok(settings.with_rule(repo, &rule))
}

async fn recount(visit: &Visit, form: &Form) -> Result<AnyView, Error> {
    let (Visit { gate, actor, .. }, repo) = (visit, form.given("repo"));
    let recounted = async {
        let draft = draft(visit, form).await?;
        Ok((
            gate.study.preview(actor, &draft, repo).await?,
            gate.study.errors(actor, &draft, repo).await?,
        ))
    };
    match recounted.await {
        Ok((flips, errors)) => {
            Ok((labelled_errors::view(&errors), preview::view(&flips)).rendered())
        }
        Err(error @ Error::Invalid { .. }) => Ok(
            view! { <p class="notice wary">{format!("Nothing can be recounted yet. {error}")}</p> }
                .rendered(),
        ),
        Err(error) => Err(error),
    }
}

async fn show(visit: &Visit, form: Form) -> PageResult {
    let (stored, facets) = (
        visit.settings().await?,
        visit.gate.runs.facets(&visit.actor).await?,
    );
    let recounted = recount(visit, &form).await?;
    let suggestion = visit
        .gate
        .study
        .suggestion(&visit.actor, form.given("repo"))
        .await?;
    let overriding = || stored.settings.repos.iter().map(|repo| &repo.name);
    let repos: Vec<_> = overriding()
        .chain(&facets.repos)
        .unique()
        .cloned()
        .collect();
    let scope = match form.given("repo") {
        Some(repo) => format!(
            "These values are for {}. Those that equal the general ones go on following them.",
            rules::visible(repo)
        ),
        None if stored.settings.repos.is_empty() => {
            "These values hold in every repository.".to_owned()
        }
        None => format!(
            "These values hold in every repository, except where overridden: {}.",
            overriding().join(", ")
        ),
    };
    let content = view! {
        <form class="inline" method="get" action="/settings">
            {controls::field(&form, &Input::new("repo", "Repository (blank for all)", Kind::Text), &repos)}
            <button>"Show its values"</button>
        </form>
        <p class="lead">{scope}</p>
        <div class="tuning">
            <form id="rule" class="card padded" method="post" action="/settings">
                {controls::hidden("repo", form.get("repo"))}
                {controls::fields(&form, &INPUTS[..4])}
                <details open=INPUTS[4..READING].iter().any(|input| form.is_at_fault(input.name))>
                    <summary>"Paths and other values"</summary>
                    {controls::fields(&form, &INPUTS[4..READING])}
                </details>
                <details open=INPUTS[READING..].iter().any(|input| form.is_at_fault(input.name))>
                    <summary>"What the seats read"</summary>
                    {controls::fields(&form, &INPUTS[READING..])}
                </details>
                {signature(&form, &stored)}
                <div class="actions">
                    <button name="do" value="preview">"Preview"</button>
                    <button class="primary" name="do" value="save">"Save"</button>
                </div>
            </form>
            <section aria-labelledby="preview-title">
                <div class="card padded suggestion">{labelled_errors::suggestion(&suggestion, form.get("repo"))}</div>
                <h2 id="preview-title">"What these values would have done"</h2>
                <div id="preview" aria-live="polite">{recounted}</div>
            </section>
        </div>
        <LivePreview form="rule".to_owned() url="/settings/preview".to_owned() target="preview".to_owned() />
        {layout::islands_script()}
    };
    frame(visit, "/settings", &form, content.rendered())
}
