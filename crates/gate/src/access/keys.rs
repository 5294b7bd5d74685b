//! An admin's browser may not have the server's secrets sent to new places.

use ledger::Reader;
use rules::settings::KeyRoute;

use crate::{Actor, Error, Result, stored};

/// Whoever runs a command on the server can read its environment anyway.
pub(crate) async fn require_known_routes(
    view: &mut Reader,
    actor: &Actor,
    mut routes: Vec<KeyRoute>,
) -> Result<()> {
    if matches!(actor, Actor::Local) {
        return Ok(());
    }
    let mut known = Vec::new();
    // Newest first, since most routes are those of today.
    for version in (1..=stored::latest_settings(view).await?.version).rev() {
        let then = stored::settings_version(view, version).await?.key_routes();
        routes.retain(|route| !route.is_among(&then));
        if routes.is_empty() {
            break;
        }
        known.extend(then);
    }
    match routes.iter().find(|route| !route.is_allowed_after(&known)) {
        Some(route) => Err(Error::invalid(route.key, route.refusal())),
        None => Ok(()),
    }
}
