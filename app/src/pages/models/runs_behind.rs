//! The runs and findings behind one number.

use gate::{Behind, Error, ledger::event::Drilled};
use rules::{
    RunId, Text, one_line,
    scoreboard::{Dissent, DissentOutcome, DrillKind, Measure},
    settings::Model,
};

use super::ScoreQuery;
use crate::{
    form::Form,
    ui::{
        self, Empty, each,
        marks::{self, Tone},
        prelude::*,
        when,
    },
    visit::{PageResult, Visit},
};

const PAGE: u32 = 40;

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (scope, model) = (ScoreQuery::of(&form), Model::from(form.get("model")));
    let measure = Measure::from_key(form.get("measure"))
        .ok_or_else(|| Error::NotFound("such measure".to_owned()))?;
    let (study, actor) = (&visit.gate.study, &visit.actor);
    let before = form.parsed("before").ok().map(RunId);
    let against = form.given("against").map(Model::from);
    let mut found = match &against {
        Some(other) => {
            study
                .behind_comparison(actor, [&model, other], &measure, before, PAGE + 1)
                .await?
        }
        None => {
            study
                .behind(actor, &model, &measure, &scope.filter()?, before, PAGE + 1)
                .await?
        }
    };
    let at = |before: &str| {
        let query = [
            ("model", &*model),
            ("measure", &measure.key()),
            ("against", form.get("against")),
            ("before", before),
        ];
        scope.url("/models/evidence", &query)
    };
    let older = ui::last_before_more(&mut found, PAGE).map(|last| at(&last.run.id.to_string()));
    let title = one_line(&measure.title(), 400);
    let content = view! {
        <h1>{title.clone()}</h1>
        <ul class="facts">
            <li><a href=scope.model_url(&model)>{one_line(&model, 300)}</a></li>
            <li>"newest first"</li>
            {against.map(|other| view! { <li>{format!("on the runs that it shared with {}", one_line(&other, 300))}</li> })}
        </ul>
        {each(&found, run)}
        {when(found.is_empty() && before.is_some(), || ui::past_the_end(&at("")))}
        {when(found.is_empty() && before.is_none(), || view! {
            <Empty title="There are none"><p>"Nothing of this kind is on its record yet."</p></Empty>
        })}
        <div class="pager">{ui::older(older)}</div>
    };
    visit.page(form.status(), &title, content)
}

fn run(behind: &Behind) -> AnyView {
    let (run, count) = (&behind.run, behind.count);
    view! {
        <div class="card finding" data-count=count>
            <header>
                {marks::run_link(run)}{marks::run_state(run)}{when(count > 1, || marks::tag(format!("{count} in this run")))}
                <small>
                    {format!("{} · run {} · ", rules::visible(&run.subject.repo), run.id)}{marks::moment(run.opened_at)}
                </small>
            </header>
            {each(&behind.dissents, |(found, words)| dissent(run.id, found, words))}
            {each(&behind.drills, drill)}
        </div>
    }
    .rendered()
}

fn dissent(run: RunId, dissent: &Dissent, words: &Text) -> AnyView {
    let tone = match dissent.fate() {
        DissentOutcome::Survived => Tone::Good,
        DissentOutcome::Fell => Tone::Bad,
        DissentOutcome::Open => Tone::Quiet,
    };
    let either = |trial: Option<bool>, yes, no| trial.map(|passed| if passed { yes } else { no });
    let story = [
        either(
            Some(dissent.is_grounded()),
            "It quoted the change.",
            "It had no finding that quoted the change.",
        ),
        either(
            dissent.peers,
            "Its peers carried it.",
            "Its peers cleared it.",
        ),
        either(
            dissent.people,
            "A person ruled it real, by a decision or a label.",
            "A person ruled it false, by a decision or a label.",
        ),
    ];
    let anchor = dissent
        .label
        .as_deref()
        .unwrap_or(if dissent.is_grounded() {
            "diff"
        } else {
            "ballots"
        });
    view! {
        <div class="claim">
            <p>
                {marks::badge(tone, dissent.fate())}" "
                <a class="plain" href=format!("/runs/{run}#{anchor}")>{one_line(words.as_str(), 500)}</a>
            </p>
            <small>{itertools::join(story.into_iter().flatten(), " ")}</small>
        </div>
    }
    .rendered()
}

/// With each result that `drill` holds.
pub fn drill(drill: &Drilled) -> AnyView {
    let truth = match drill.kind {
        DrillKind::Canary(_) => "A false finding, made by code",
        DrillKind::Planted(_) => "A real defect, planted in a copy of the change",
    };
    let results = each(&drill.results, |result| {
        let reason = result
            .stance
            .as_ref()
            .map(|stance| one_line(stance.evidence.reason.as_str(), 400));
        view! {
            <li>
                <strong>{result.model.to_string()}</strong>
                <span>{drill.kind.describe(result.reaction)}</span>
                <span class="muted">{reason}</span>
            </li>
        }
    });
    let quote = one_line(
        &format!("{}: {}", drill.finding.place.path, drill.finding.quote),
        300,
    );
    view! {
        <div class="claim">
            <p class="side">{truth}</p>
            <p>{one_line(drill.finding.claim.as_str(), 500)}</p>
            <p><code class="quote">{quote}</code></p>
            <ul class="reactions">{results}</ul>
        </div>
    }
    .rendered()
}
