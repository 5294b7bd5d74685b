//! Pasting a diff.

use gate::Submission;
use rules::change::Background;

use crate::{
    form::{Form, Input, Kind},
    redirect::Redirect,
    ui::{controls, prelude::*, when},
    visit::{PageResult, Visit},
};

const REPO: Input = Input::text("repo", "Repository")
    .required()
    .help("Any name, such as team/app.");
const CHANGE: Input = Input::text("change", "Change")
    .help("A branch or a number. Use it again for the next revision.");
const REST: [Input; 3] = [
    Input::text("title", "Title"),
    Input::new("description", "Description", Kind::Prose),
    Input::new("diff", "Diff", Kind::Code)
        .required()
        .help("The output of git diff, git format-patch or diff -u."),
];

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let Visit { gate, actor, .. } = &visit;
    let facets = gate.runs.facets(actor).await?;
    let has_panel = gate.settings.has_panel().await?;
    let unset = gate.doctor.unset_keys(actor).await?;
    let content = view! {
        <h1>"Review a diff"</h1>
        {when(!has_panel, || view! {
            <p class="notice wary">
                "No panel is seated yet. An admin can "<a href="/settings/seats">"seat two or more models"</a>"."
            </p>
        })}
        {super::settings::unset_keys(&unset)}
        <form class="card padded" method="post" action="/reviews/new">
            {controls::once()}
            {controls::alert(&form, &[&[REPO, CHANGE][..], &REST].concat())}
            <div class="columns">
                {controls::field(&form, &REPO, &facets.repos)}
                {controls::field(&form, &CHANGE, &[])}
            </div>
            {controls::fields(&form, &REST)}
            <div class="actions">
                <button class="primary">"Start the review"</button>
                <small>"You will count as a contributor, so someone else decides any appeal."</small>
            </div>
        </form>
    };
    visit.page(form.status(), "Review a diff", content)
}

pub async fn send(visit: Visit, form: Form) -> PageResult {
    let submission = Submission {
        repo: form.get("repo").to_owned(),
        change: form.given("change").map(str::to_owned),
        diff: form.get("diff").into(),
        background: Background {
            title: form.get("title").into(),
            description: form.get("description").into(),
            ..Background::default()
        },
        ..Submission::default()
    };
    match visit.gate.reviews.submit(&visit.actor, submission).await {
        Ok(run) => Redirect::to(format!("/runs/{run}")).go(),
        Err(error) => page(visit, form.refused(error)).await,
    }
}
