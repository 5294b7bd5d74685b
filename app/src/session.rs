//! Who a browser's session belongs to.

use gate::{Actor, Error, Gate, SignedIn, ledger::SessionStore};
use tower_sessions::Session;

use crate::Refusal;

const KEY: &str = "signed_in";

/// The session gets a new id, so one that was planted or seen before sign-in is worth nothing
/// after.
pub async fn begin(session: &Session, signed_in: SignedIn) -> Result<(), Refusal> {
    session.cycle_id().await.map_err(Error::internal)?;
    session
        .insert(KEY, signed_in)
        .await
        .map_err(Error::internal)?;
    Ok(SessionStore::keep(session).await.map_err(Error::from)?)
}

pub async fn end(session: &Session) -> Result<(), Refusal> {
    Ok(session.flush().await.map_err(Error::internal)?)
}

pub async fn actor(gate: &Gate, session: &Session) -> Result<Option<Actor>, Refusal> {
    let Some(signed_in) = session.get(KEY).await.map_err(Error::internal)? else {
        return Ok(None);
    };
    Ok(gate.access.resume_session(&signed_in).await?)
}
