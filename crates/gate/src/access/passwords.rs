//! Hashing passwords.

use std::sync::Arc;

use argon2::{Argon2, Params, PasswordHasher, PasswordVerifier};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;

use crate::{Error, Result, system::blocking};

const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 10..=1024;

fn hasher() -> Argon2<'static> {
    // Over 32 MiB, glibc returns a freed block to the system. It would keep the default's 19 MiB
    // for each thread.
    const KIB: u32 = 33 << 10;
    Params::new(KIB, Params::DEFAULT_T_COST, Params::DEFAULT_P_COST, None)
        .expect("the costs are in range")
        .into()
}

/// Bounds the memory that hashing takes.
pub(crate) struct Passwords(Arc<Semaphore>);

impl Default for Passwords {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(2)))
    }
}

impl Passwords {
    pub async fn hash(&self, password: &SecretString) -> Result<String> {
        if !PASSWORD_CHARS.contains(&password.expose_secret().chars().count()) {
            let problem = format!(
                "must be {} to {} characters long",
                PASSWORD_CHARS.start(),
                PASSWORD_CHARS.end()
            );
            return Err(Error::invalid("password", problem));
        }
        let hash = self.run(password, |password| {
            hasher()
                .hash_password(password)
                .map(|hash| hash.to_string())
        });
        hash.await?.map_err(Error::internal)
    }

    /// With no hash to check, it does the same work, so that its timing does not tell which names
    /// exist.
    pub async fn matches(&self, password: &SecretString, hash: Option<String>) -> Result<bool> {
        self.run(password, move |password| match hash {
            Some(hash) => hasher().verify_password(password, hash.as_str()).is_ok(),
            None => hasher().hash_password(password).is_ok_and(|_| false),
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        password: &SecretString,
        work: impl FnOnce(&[u8]) -> T + Send + 'static,
    ) -> Result<T> {
        let (turn, password) = (self.0.clone().acquire_owned().await, password.clone());
        blocking(move || {
            // A caller that hangs up does not stop the hash, so the turn must last as long as the
            // hash does.
            let _turn = turn;
            work(password.expose_secret().as_bytes())
        })
        .await
    }
}
