//! Signing in through an OpenID Connect provider, or linking it to the account that is signed in.

use axum::extract::State;
use gate::{Error, Gate, OidcTrip};
use tower_sessions::Session;

use super::forge_sign_in::{arrive, depart, not_begun_here};
use crate::{form::Form, session, ui::prelude::*, visit::PageResult};

const KEY: &str = "oidc_trip";

pub(super) async fn link(gate: &Gate, verb: &str) -> Result<Option<AnyView>, Error> {
    let host = gate.people.sign_in_provider().await?;
    Ok(host.map(|host| {
        view! { <p class="actions"><a class="button" href="/sign-in/-/oidc">{format!("{verb} {host}")}</a></p> }.rendered()
    }))
}

pub async fn leave(State(gate): State<Gate>, session: Session) -> PageResult {
    let (url, trip) = gate.people.leave_for_provider().await?;
    depart(&gate, &session, KEY, trip, url.as_str()).await
}

pub async fn come_back(State(gate): State<Gate>, session: Session, query: Form) -> PageResult {
    let trip: Option<OidcTrip> = session.remove(KEY).await.map_err(Error::internal)?;
    let trip = trip.filter(|trip| trip.state == query.get("state"));
    let (trip, code) = trip.zip(query.given("code")).ok_or_else(not_begun_here)?;
    let holder = session::actor(&gate, &session).await?;
    let signed_in = gate
        .people
        .return_from_provider(trip, code, holder.as_ref())
        .await?;
    arrive(&session, signed_in, holder.is_some()).await
}
