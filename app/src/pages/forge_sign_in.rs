//! Signing in through a forge, which is also how someone who is signed in proves their identity
//! there.

use axum::extract::{Path, State};
use gate::{Error, Gate, SignedIn};
use tower_sessions::{Expiry, Session, cookie::time::Duration};

use crate::{
    form::Form,
    redirect::Redirect,
    session,
    ui::{self, each, prelude::*, when},
    visit::PageResult,
};

const KEY: &str = "forge_state";

/// Links and not buttons, since the content security policy lets no form lead to another site.
pub(super) fn links(forges: &[String], verb: &str) -> Option<AnyView> {
    let links = each(forges, |forge| {
        ui::button(format!("/sign-in/{forge}"), &format!("{verb} {forge}"))
    });
    when(
        !forges.is_empty(),
        || view! { <p class="actions">{links}</p> },
    )
}

pub async fn leave(
    State(gate): State<Gate>,
    session: Session,
    Path(forge): Path<String>,
) -> PageResult {
    let departure = gate.people.leave_for_forge(&forge).await?;
    depart(
        &gate,
        &session,
        KEY,
        (forge, departure.state),
        departure.url.as_str(),
    )
    .await
}

pub async fn come_back(
    State(gate): State<Gate>,
    session: Session,
    Path(forge): Path<String>,
    query: Form,
) -> PageResult {
    let expected: Option<(String, String)> = session.remove(KEY).await.map_err(Error::internal)?;
    let is_expected =
        expected.is_some_and(|(left_for, state)| left_for == forge && state == query.get("state"));
    let code = query
        .given("code")
        .filter(|_| is_expected)
        .ok_or_else(not_begun_here)?;
    let holder = session::actor(&gate, &session).await?;
    let signed_in = gate
        .people
        .return_from_forge(&forge, code, holder.as_ref())
        .await?;
    arrive(&session, signed_in, holder.is_some()).await
}

/// Keeps `trip` in the session, for when the browser comes back from `url`.
pub(super) async fn depart(
    gate: &Gate,
    session: &Session,
    key: &str,
    trip: impl serde::Serialize,
    url: &str,
) -> PageResult {
    // Anyone can come this far, and must not leave a row behind for long.
    if session::actor(gate, session).await?.is_none() {
        session.set_expiry(Some(Expiry::OnInactivity(Duration::minutes(15))));
    }
    session.insert(key, trip).await.map_err(Error::internal)?;
    Redirect::to(url).go()
}

pub(super) async fn arrive(
    session: &Session,
    signed_in: SignedIn,
    was_signed_in: bool,
) -> PageResult {
    session::begin(session, signed_in).await?;
    Redirect::to(if was_signed_in {
        "/account#forges"
    } else {
        "/"
    })
    .go()
}

pub(super) fn not_begun_here() -> Error {
    Error::Forbidden(
        "The sign-in was cancelled, or did not start in this browser. Try again.".to_owned(),
    )
}
