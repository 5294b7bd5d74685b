//! Signing in through a forge, which is also how someone who is signed in proves their identity
//! there.

use axum::extract::{Path, State};
use gate::{Error, Gate};
use tower_sessions::{Expiry, Session, cookie::time::Duration};

use crate::{
    form::Form,
    onward::Onward,
    session,
    ui::{each, prelude::*, when},
    visit::PageResult,
};

const KEY: &str = "forge_state";

/// Links and not buttons, since the content security policy lets no form lead to another site.
pub(super) fn links(forges: &[String], verb: &str) -> AnyView {
    let links = each(
        forges,
        |forge| view! { <a class="button" href=format!("/sign-in/{forge}")>{format!("{verb} {forge}")}</a> },
    );
    when(
        !forges.is_empty(),
        || view! { <p class="actions">{links}</p> },
    )
    .rendered()
}

pub async fn leave(
    State(gate): State<Gate>,
    session: Session,
    Path(forge): Path<String>,
) -> PageResult {
    let departure = gate.people.leave_for_forge(&forge).await?;
    // Anyone can come this far, and must not leave a row behind for long.
    if session::actor(&gate, &session).await?.is_none() {
        session.set_expiry(Some(Expiry::OnInactivity(Duration::minutes(15))));
    }
    session
        .insert(KEY, (forge, departure.state))
        .await
        .map_err(Error::internal)?;
    Onward::to(departure.url.as_str()).go()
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
    let code = query.given("code").filter(|_| is_expected);
    let code = code.ok_or_else(|| {
        Error::Forbidden(
            "The sign-in was cancelled, or did not start in this browser. Try again.".to_owned(),
        )
    })?;
    let holder = session::actor(&gate, &session).await?;
    session::begin(
        &session,
        gate.people
            .return_from_forge(&forge, code, holder.as_ref())
            .await?,
    )
    .await?;
    Onward::to(if holder.is_some() {
        "/account#forges"
    } else {
        "/"
    })
    .go()
}
