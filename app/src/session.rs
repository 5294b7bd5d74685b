//! Who a browser's session belongs to.

use axum::http::{HeaderMap, HeaderValue, header::COOKIE};
use gate::{Actor, Error, Gate, SignedIn, ledger::SessionStore};
use tower_sessions::{Session, cookie::Cookie};

use crate::Refusal;

const KEY: &str = "signed_in";

/// Shows that a browser has signed in to an account before. It signs nobody in.
#[derive(Clone)]
pub struct BrowserMark(pub(crate) String);

impl BrowserMark {
    const COOKIE: &str = "empanel_browser";

    pub(crate) fn shown_in(headers: &HeaderMap) -> Option<String> {
        let lines = headers
            .get_all(COOKIE)
            .iter()
            .filter_map(|line| line.to_str().ok());
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies
            .find(|cookie| cookie.name() == Self::COOKIE)
            .map(|cookie| cookie.value().to_owned())
    }

    /// The `Set-Cookie` header that has a browser keep it for a year.
    pub fn cookie(&self) -> Option<HeaderValue> {
        format!(
            "{}={}; HttpOnly; SameSite=Strict; Path=/sign-in; Max-Age=31536000",
            Self::COOKIE,
            self.0
        )
        .try_into()
        .ok()
    }
}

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
