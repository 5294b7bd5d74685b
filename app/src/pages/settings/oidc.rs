//! The OpenID Connect provider, and whom it may let in.

use gate::People;
use rules::settings::Settings;

use super::{REASON, frame, save, seen, signature, start};
use crate::{
    form::{Form, Input, Kind},
    ui::{controls, prelude::*},
    visit::{PageResult, Visit},
};

const INPUTS: [Input; 6] = [
    Input::text("issuer", "Issuer")
        .required()
        .help("Exactly as the provider spells it, with any slash at its end."),
    Input::text("client_id", "Client id").required(),
    Input::text("client_secret_env", "Client secret variable")
        .required()
        .help("The name of the server's environment variable, never the secret."),
    Input::new("members", "Members", Kind::Lines)
        .help("One to a line: a verified address, *@example.com, or group:staff."),
    Input::new("operators", "Operators", Kind::Lines),
    Input::new("admins", "Admins", Kind::Lines),
];

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let (settings, form) = start(&visit, form).await?;
    show(&visit, &form.showing(&settings.oidc, &INPUTS)).await
}

pub async fn submit(visit: Visit, form: Form) -> PageResult {
    let saved = async {
        let oidc = if form.get("do") == "remove" {
            None
        } else {
            Some(form.read(&INPUTS)?)
        };
        let draft = Settings {
            oidc,
            ..seen(&visit, &form).await?
        };
        save(&visit, &draft, &form, "/settings/people").await
    };
    match saved.await {
        Ok(redirect) => redirect.go(),
        Err(error) => show(&visit, &form.refused(error)).await,
    }
}

async fn show(visit: &Visit, form: &Form) -> PageResult {
    let stored = visit.settings().await?;
    let redirect = match &stored.settings.server.public_url {
        Some(here) => view! { "Register Empanel there with the redirect "<code>{here.at(People::OIDC_CALLBACK).to_string()}</code>"." }.rendered(),
        None => view! { "First "<a href="/settings/server">"set the public address"</a>", for people to come back to." }.rendered(),
    };
    let content = view! {
        <h2>"OpenID Connect"</h2>
        <p class="lead">{redirect}" Whoever is on a list gets an account at their first sign-in, in the highest role that names them."</p>
        <form class="card padded medium" method="post" action="/settings/oidc">
            {controls::fields(form, &INPUTS)}
            {signature(form, &REASON)}
            <div class="actions">
                <button class="primary" name="do" value="save">"Save provider"</button>
                {controls::remove_button(stored.settings.oidc.is_some(), "Remove")}
            </div>
        </form>
    };
    frame(visit, "/settings/people", form, &INPUTS, content)
}
