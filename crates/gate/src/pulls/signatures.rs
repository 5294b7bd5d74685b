//! Whether a forge's deliveries have been signed with the secret that this process has.
//!
//! No forge reveals its secret, so only a delivery can show that the two match. This is kept in memory, since the
//! secret is read at the start, and since a stranger's request must cause no write.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use rules::settings::ForgeSettings;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Signed {
    #[default]
    NoDelivery,
    /// Every delivery.
    Wrongly,
    /// The latest delivery.
    Rightly,
    /// Either the forge's secret has changed, or a stranger sent the latest delivery.
    RightlyThenWrongly,
}

/// By the forge's name, its host and its secret's variable.
#[derive(Default)]
pub(crate) struct Signatures(Mutex<HashMap<Key, Signed>>);

type Key = (String, String, Option<String>);

impl Signatures {
    /// Notes whether a delivery's signature held, and passes the result on.
    pub fn note<T, E>(&self, forge: &ForgeSettings, verified: Result<T, E>) -> Result<T, E> {
        let mut seen = self.seen();
        let signed = seen.entry(key(forge)).or_default();
        *signed = match signed {
            _ if verified.is_ok() => Signed::Rightly,
            Signed::NoDelivery | Signed::Wrongly => Signed::Wrongly,
            Signed::Rightly | Signed::RightlyThenWrongly => Signed::RightlyThenWrongly,
        };
        verified
    }

    pub fn of(&self, forge: &ForgeSettings) -> Signed {
        self.seen().get(&key(forge)).copied().unwrap_or_default()
    }

    fn seen(&self) -> MutexGuard<'_, HashMap<Key, Signed>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(forge: &ForgeSettings) -> Key {
    (
        forge.name.clone(),
        forge.host().to_owned(),
        forge.webhook_secret_env.as_ref().map(ToString::to_string),
    )
}
