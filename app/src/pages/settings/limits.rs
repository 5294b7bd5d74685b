//! Budgets, and the server's own settings.

use rules::settings::Settings;

use super::{REASON, frame, save, seen, signature, start};
use crate::{
    form::{Form, Input},
    ui::{controls, prelude::*},
    visit::{PageResult, Visit},
};

const BUDGET: [Input; 6] = [
    Input::number("monthly_usd", "Dollars a month"),
    Input::number("daily_usd", "Dollars a day").help("Needs a price on every seat."),
    Input::number("daily_usd_per_author", "Dollars a day for each author"),
    Input::number("daily_tokens", "Tokens a day"),
    Input::number("daily_tokens_per_author", "Tokens a day for each author"),
    Input::number("daily_tokens_for_outsiders", "Tokens a day for outsiders")
        .help("Shared by all pull requests from people who cannot write. Blank is 2000000."),
];
const SERVER: [Input; 5] = [
    Input::text("public_url", "Public address").help("Where people reach this dashboard. Used in links."),
    Input::text("notify_url_env", "Webhook variable")
        .help("The environment variable with a Slack-compatible webhook URL. It is told what needs a person."),
    Input::number("keep_texts_days", "Days to keep diffs and replies")
        .help("Blank keeps them. Verdicts and counts are always kept."),
    Input::number("mirror_limit_mib", "MiB for one repository's mirror").help("Blank is 2048. A larger repository holds."),
    Input::number("mirror_quota_mib", "MiB for all mirrors").help("Blank is 10240. The longest unused are removed first."),
];

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    show(
        &visit,
        &form
            .showing(&settings.budget, &BUDGET)
            .showing(&settings.server, &SERVER),
    )
    .await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    let saved = async {
        let draft = Settings {
            budget: form.read(&BUDGET)?,
            server: form.read(&SERVER)?,
            ..seen(&visit, &form).await?
        };
        save(&visit, &draft, &form, "/settings/server").await
    };
    match saved.await {
        Ok(redirect) => redirect.go(),
        Err(error) => show(&visit, &form.refused(error)).await,
    }
}

async fn show(visit: &Visit, form: &Form) -> PageResult {
    let content = view! {
        <form class="card padded medium" method="post" action="/settings/server">
            <h2>"Budgets"</h2>
            <p class="lead">"A run that could overspend is held instead. Days and months are UTC, and blank is no limit."</p>
            <div class="columns">{controls::fields(form, &BUDGET)}</div>
            <h2>"Server"</h2>
            <div class="columns">{controls::fields(form, &SERVER)}</div>
            {signature(form, &REASON)}
            <button class="primary">"Save"</button>
        </form>
    };
    frame(
        visit,
        "/settings/server",
        form,
        &[&BUDGET[..], &SERVER].concat(),
        content,
    )
}
