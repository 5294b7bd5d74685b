//! Adding, testing, changing and removing one forge.

use gate::{Check, Error};
use rules::settings::{ForgeSettings, Settings};

use super::{REASON, checks, frame, save, seen, signature, start};
use crate::{
    form::{Form, Input, Kind},
    ui::{controls, prelude::*},
    visit::{PageResult, Visit},
};

pub(super) const KINDS: &[(&str, &str)] = &[
    ("github", "GitHub"),
    ("gitlab", "GitLab"),
    ("gitea", "Gitea or Forgejo"),
];
const INPUTS: [Input; 12] = [
    Input::text("name", "Name")
        .required()
        .help("Its webhook is /webhooks/NAME."),
    Input::new("kind", "Kind", Kind::Choice(KINDS)),
    Input::text("url", "Address")
        .required()
        .help("As people open it, such as https://git.example.com."),
    Input::text("token_env", "Token variable")
        .help("The name of the server's environment variable, never the token. For a new address, start it with EMPANEL_KEY_."),
    Input::text("webhook_secret_env", "Webhook secret variable")
        .help("Without one, webhooks are refused."),
    Input::number("poll_secs", "Poll every, in seconds")
        .help("Blank is 30, or 300 with a webhook."),
    Input::new("decide_on_forge", "Let operators decide by comment or review", Kind::Switch)
        .help("A forge cannot tell a person from their token, so an agent with an operator's token could decide."),
    Input::number("app_id", "GitHub App id").help("In place of a token."),
    Input::text("app_key_env", "App private key variable"),
    Input::text("oauth_client_id", "OAuth client id")
        .help("For signing in. It returns to /sign-in/NAME/callback."),
    Input::text("oauth_secret_env", "OAuth secret variable"),
    Input::text("api_url", "API address").help("Needed only if it is not at its usual place."),
];

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    let kind = form.get("kind").to_owned();
    let form = match form.given("forge") {
        Some(name) => {
            let forge = settings
                .forge(name)
                .ok_or_else(|| Error::NotFound("such forge".to_owned()))?;
            form.showing(forge, &INPUTS)
        }
        None if kind == "gitea" => form
            .with("name", kind)
            .with("token_env", "EMPANEL_KEY_GITEA"),
        None => form
            .with("url", format!("https://{kind}.com"))
            .with("token_env", format!("EMPANEL_KEY_{}", kind.to_uppercase()))
            .with("name", kind),
    };
    show(&visit, &form, &[]).await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    let outcome = async {
        let mut draft = seen(&visit, &form).await?;
        let forge = if form.get("do") == "remove" {
            None
        } else {
            Some(form.read::<ForgeSettings>(&INPUTS)?)
        };
        replace(&mut draft, form.given("forge"), forge.clone());
        match forge.filter(|_| form.get("do") == "test") {
            Some(forge) => {
                let (doctor, actor) = (&visit.gate.doctor, &visit.actor);
                let mut results = doctor.examine_forge(actor, &draft, &forge).await?;
                results.push(doctor.examine_deciders(actor, &forge).await?);
                Ok(show(&visit, &form, &results).await)
            }
            None => Ok(save(&visit, &draft, &form, "/settings/forges").await?.go()),
        }
    };
    match outcome.await {
        Ok(page) => page,
        Err(error) => show(&visit, &form.refused(error), &[]).await,
    }
}

/// A renamed forge keeps its repositories. One that still has some is not removed, since saving
/// refuses that.
fn replace(settings: &mut Settings, old: Option<&str>, new: Option<ForgeSettings>) {
    let at = settings
        .forges
        .iter()
        .position(|forge| Some(forge.name.as_str()) == old);
    if let (Some(old), Some(new)) = (old, &new) {
        let repos = settings
            .repos
            .iter_mut()
            .filter(|repo| repo.forge.as_deref() == Some(old));
        for repo in repos {
            repo.forge = Some(new.name.clone());
        }
    }
    let end = settings.forges.len();
    settings
        .forges
        .splice(at.map_or(end..end, |at| at..at + 1), new);
}

async fn show(visit: &Visit, form: &Form, results: &[Check]) -> PageResult {
    let exists = form.given("forge").is_some();
    let is_unfolded = INPUTS[7..]
        .iter()
        .any(|input| form.is_at_fault(input.name) || form.given(input.name).is_some());
    let content = view! {
        <h2>{if exists { "Change a forge" } else { "Add a forge" }}</h2>
        <div class="medium">{checks(results)}</div>
        <form class="card padded medium" method="post" action="/settings/forges/edit">
            {controls::hidden("forge", form.get("forge"))}
            <div class="columns">{controls::fields(form, &INPUTS[..7])}</div>
            <details open=is_unfolded>
                <summary>"GitHub App, and signing in through the forge"</summary>
                <div class="columns">{controls::fields(form, &INPUTS[7..])}</div>
            </details>
            {signature(form, &REASON)}
            <div class="actions">
                <button class="primary" name="do" value="save">"Save forge"</button>
                <button name="do" value="test" formnovalidate>"Test, and check branch protection"</button>
                {controls::remove_button(exists, "Remove")}
            </div>
        </form>
    };
    frame(visit, "/settings/forges", form, &INPUTS, content)
}
