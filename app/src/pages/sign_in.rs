//! The two pages that strangers may see: signing in, and first-run set-up.

use axum::extract::State;
use gate::Gate;
use tower_sessions::Session;

use crate::{
    form::{Form, Input, Kind},
    redirect::Redirect,
    session,
    ui::{controls, layout, prelude::*, when},
    visit::{PageResult, url},
};

const NAME: Input = Input::text("name", "Name").required();
const EMAIL: Input = Input::text("email", "Commit emails")
    .help("The addresses that you commit under, so that you never decide on your own change.");
pub(super) const NEW_PASSWORD: Input =
    Input::new("password", "Password", Kind::Password("new-password"))
        .required()
        .help("At least 10 characters.");

pub fn sign_in_url(next: &str) -> String {
    url("/sign-in", &[("next", if next == "/" { "" } else { next })])
}

pub async fn page(State(gate): State<Gate>, form: Form) -> PageResult {
    let is_new = gate.access.setup_code().await?.is_some();
    let forges = gate.people.sign_in_forges().await?;
    let provider = super::oidc_sign_in::link(&gate, "Sign in through").await?;
    let content = view! {
        <form class="card padded" method="post" action="/sign-in">
            <h1>"Sign in"</h1>
            {when(is_new, || view! {
                <p class="notice info">
                    "There is no admin yet. Open the one-time link that "
                    <code>"empanel serve"</code>" printed."
                </p>
            })}
            {controls::alert(&form, &[NAME, NEW_PASSWORD, EMAIL])}
            {controls::fields(&form, &[
                NAME,
                Input::new("password", "Password", Kind::Password("current-password")).required()
            ])}
            {controls::hidden("next", form.get("next"))}
            <button class="primary">"Sign in"</button>
        </form>
        {provider}
        {super::forge_sign_in::links(&forges, "Sign in through")}
    };
    Ok(layout::document(
        form.status(),
        "Sign in",
        None,
        content.rendered(),
    ))
}

pub async fn submit(
    State(gate): State<Gate>,
    headers: axum::http::HeaderMap,
    form: Form,
) -> PageResult {
    let signed_in = match gate
        .access
        .sign_in_from(
            session::BrowserMark::shown_in(&headers).as_deref(),
            form.get("name"),
            &form.secret("password"),
        )
        .await
    {
        Ok(signed_in) => signed_in,
        Err(error) => return page(State(gate), form.refused(error)).await,
    };
    // Browsers read both `//host` and `/\host` as another site.
    let is_here = |next: &&str| {
        next.starts_with('/')
            && !next.starts_with("//")
            && next.bytes().all(|b| b.is_ascii_graphic() && b != b'\\')
    };
    Redirect::to(form.given("next").filter(is_here).unwrap_or("/"))
        .signing_in(signed_in)
        .go()
}

pub async fn sign_out(session: Session) -> PageResult {
    session::end(&session).await?;
    Redirect::to("/sign-in").go()
}

pub async fn setup_page(State(gate): State<Gate>, form: Form) -> PageResult {
    gate.access.check_setup_code(form.get("code")).await?;

    let content = view! {
        <form class="card padded" method="post" action="/setup">
            <h1>"Create the first admin"</h1>
            <p class="lead">"Then seat your models, and review a first change."</p>
            {controls::alert(&form, &[NAME, NEW_PASSWORD, EMAIL])}
            {controls::fields(&form, &[NAME, EMAIL, NEW_PASSWORD])}
            {controls::hidden("code", form.get("code"))}
            {controls::once()}
            <button class="primary">"Create account"</button>
        </form>
    };
    Ok(layout::document(
        form.status(),
        "Set up",
        None,
        content.rendered(),
    ))
}

pub async fn set_up(State(gate): State<Gate>, form: Form) -> PageResult {
    let (code, name, password) = (form.get("code"), form.get("name"), form.secret("password"));
    let signed_in = match gate
        .people
        .set_up(code, name, form.list("email"), &password)
        .await
    {
        Ok(signed_in) => signed_in,
        Err(error) => return setup_page(State(gate), form.refused(error)).await,
    };
    let first = if gate.settings.has_panel().await? {
        "/"
    } else {
        "/settings/seats"
    };
    Redirect::to(first).signing_in(signed_in).go()
}
