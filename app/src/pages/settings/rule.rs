//! Quorum, floors and the other rule values, everywhere or for one repository.

use gate::Error;
use islands::LivePreview;
use rules::settings::{RuleValues, Settings};

use super::{
    REASON, consent, frame, labelled_errors, overrides, patterns, preview, save, seen, signature,
    start,
};
use crate::{
    form::{Form, Input, Kind},
    ui::{controls, each, layout, prelude::*, when},
    visit::{PageResult, Visit, url},
};

pub(super) const INPUTS: [Input; 16] = [
    Input::number("quorum", "Quorum")
        .required()
        .help("Ballots that must count, or the run holds. Never below 2."),
    Input::new("vote_confidence", "Vote floor", Kind::Fraction)
        .required()
        .help("A ballot below it is a non-vote, and a stance below it cannot clear a finding."),
    Input::new("consensus_confidence", "Consensus floor", Kind::Fraction)
        .required()
        .help("The mean confidence that a merge or a block needs."),
    Input::new("block_on", "Block on", Kind::Choice(&[("major", "Major and critical findings"), ("critical", "Only critical findings")])),
    Input::new(
        "audit",
        "Run the security audit before a merge",
        Kind::Switch,
    ),
    Input::number("stuck_after", "Call for a person after")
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
        .help("Named to the seats, and not read. One pattern to a line, as in .gitignore. These add to the inherited ones; !pattern takes one out."),
    Input::new("human_paths", "Paths that need a person", Kind::Lines)
        .help("A change that touches one is held. CI's and agents' configuration is there already."),
    Input::number("max_change_tokens", "Most tokens of a diff to read").help("Past it, whole files are left unread, and the run holds."),
    Input::new(
        "read",
        "What the seats may read",
        Kind::Choice(&[
            ("repository", "The whole repository"),
            ("change", "Only the changed files"),
        ]),
    )
    .help("What they read goes to their providers."),
    Input::number("lookup_rounds", "Turns of lookups")
        .help("How often in one call a seat may ask to see more. 0 turns lookups off."),
    Input::new("private_paths", "Private paths", Kind::Lines)
        .help("Never listed, searched or read. A change to one is held for a person."),
    Input::new("guidance", "Guidance", Kind::Prose)
        .help("Shown to every seat, such as \"Money is always in minor units.\""),
    Input::new(
        "summary",
        "Have a seat write a summary, which costs one call",
        Kind::Switch,
    ),
];

/// Where the inputs about what the seats read begin.
const READING: usize = 11;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, mut form) = start(&visit, form).await?;
    let rule = settings.rule_for(form.given("repo"));
    let own = form
        .given("repo")
        .map_or(settings.rule.clone(), |repo| settings.overrides(repo));
    if let Some(repo) = form.given("repo").map(str::to_owned) {
        form = overrides::ticked(form, &settings, &repo);
    }
    // A suggestion's link brings its values along as a draft.
    let from_stored = INPUTS
        .into_iter()
        .filter(|input| form.given(input.name).is_none());
    let (lists, values): (Vec<_>, Vec<_>) = from_stored.partition(overrides::is_list);
    show(&visit, form.showing(&rule, &values).showing(&own, &lists)).await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    if form.get("do") != "save" {
        return show(&visit, form).await;
    }
    let back = url("/settings", &[("repo", form.get("repo"))]);
    match async { save(&visit, &draft(&visit, &form).await?, &form, &back).await }.await {
        Ok(redirect) => redirect.go(),
        Err(error) => show(&visit, form.refused(error)).await,
    }
}

pub async fn preview_fragment(visit: Visit, form: Form) -> PageResult {
    Ok(layout::fragment(recount(&visit, &form).await?))
}

async fn draft(visit: &Visit, form: &Form) -> Result<Settings, Error> {
    let settings = seen(visit, form).await?;
    let repo = form.given("repo");
    let values: RuleValues = form.read(&INPUTS)?;
    let mut rule = settings.rule_for(repo).with(&values);
    rule.guidance = values.guidance.clone().unwrap_or_default();
    let drafted = match repo {
        Some(repo) => overrides::draft(settings, repo, &rule, form)?,
        None => settings.with_rule(None, &rule),
    };
    Ok(drafted.with_lists(repo, &values))
}

async fn recount(visit: &Visit, form: &Form) -> Result<AnyView, Error> {
    let (Visit { gate, actor, .. }, repo) = (visit, form.given("repo"));
    let recounted = async {
        // What a save would store, which keeps whatever others have saved since.
        let in_force = visit.settings().await?.settings;
        let edited = draft(visit, form).await?;
        let disputed = consent(form).unwrap_or_default().disputed;
        let (draft, _) = in_force.with_edit(&seen(visit, form).await?, &edited, &disputed)?;
        let backtest = form.parsed("backtest").ok();
        let flips = preview::view(&gate.study.preview(actor, &draft, repo, backtest).await?);
        let errors = labelled_errors::view(&gate.study.errors(actor, &draft, repo).await?);
        let paths = gate.runs.recent_paths(actor, repo).await?;
        let patterns = patterns::view(&draft.rule_for(repo), &in_force.rule_for(repo), &paths);
        Ok((errors, flips, patterns).rendered())
    };
    match recounted.await {
        Err(error @ Error::Invalid { .. }) => {
            let why = Form::default().refused(error).refusal_naming(&INPUTS);
            Ok(
                view! { <p class="notice wary">"Nothing can be recounted yet. "{why}</p> }
                    .rendered(),
            )
        }
        other => other,
    }
}

async fn show(visit: &Visit, form: Form) -> PageResult {
    let (stored, repo) = (visit.settings().await?, form.given("repo"));
    let recounted = recount(visit, &form).await?;
    let suggestion = visit.gate.study.suggestion(&visit.actor, repo).await?;
    let past_runs = preview::choice(
        &form,
        &visit.gate.study.backtests_of(&visit.actor, repo).await?,
    );
    let general = Form::default().showing(
        &stored.settings.inherited_by(repo.unwrap_or_default()),
        &INPUTS,
    );
    let fields = |inputs: &[Input]| match repo {
        Some(_) => each(inputs, |input| overrides::field(&form, input, &general)),
        None => controls::fields(&form, inputs),
    };
    let needs_a_look = |input: &Input| {
        form.is_at_fault(input.name) || form.given(&overrides::box_of(input.name)).is_some()
    };
    let content = view! {
        {scope(repo)}
        <div class="tuning">
            <form id="rule" class="card padded" method="post" action="/settings">
                {controls::hidden("repo", form.get("repo"))}{when(repo.is_some(), || overrides::mark(&form))}
                {fields(&INPUTS[..5])}
                <details open=INPUTS[5..READING].iter().any(needs_a_look)>
                    <summary>"Paths and other values"</summary>
                    {fields(&INPUTS[5..READING])}
                </details>
                <details open=INPUTS[READING..].iter().any(needs_a_look)>
                    <summary>"What the seats read and write"</summary>
                    {fields(&INPUTS[READING..])}
                </details>
                {past_runs}
                {signature(&form, &REASON)}
                <div class="actions">
                    <button class="primary" name="do" value="save">"Save"</button>
                    <button name="do" value="preview" formnovalidate>"Preview"</button>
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
    let tab = if repo.is_some() {
        "/settings/repos"
    } else {
        "/settings"
    };
    frame(visit, tab, &form, &[], content)
}

fn scope(repo: Option<&str>) -> AnyView {
    match repo {
        Some(repo) => view! {
            {super::repos::heading(repo, "/settings")}
            <p class="lead">
                "A ticked value is this repository's own, and typing over one ticks it when you save. The rest follow "
                <a href="/settings">"the rule"</a>". Untick a value to inherit it again."
            </p>
        }
        .rendered(),
        None => view! {
            <p class="lead">
                "These values hold in every repository that does not "<a href="/settings/repos">"set its own"</a>"."
            </p>
        }
        .rendered(),
    }
}
