//! Password hashing, and the throttle on guessing.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use argon2::{Argon2, Params, PasswordHasher, PasswordVerifier};
use jiff::{SignedDuration, Timestamp};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;

use crate::{Error, Result};

const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 10..=1024;
const FREE_TRIES: u32 = 5;
const FIRST_WAIT: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(15);
const MEMORY: SignedDuration = SignedDuration::from_hours(1);

fn hasher() -> Argon2<'static> {
    // Over 32 MiB, glibc returns a freed block to the system. It would keep the default's 19 MiB for each thread.
    const KIB: u32 = 33 << 10;
    Params::new(KIB, Params::DEFAULT_T_COST, Params::DEFAULT_P_COST, None).expect("the costs are in range").into()
}

pub(crate) struct Door {
    /// Opens the first-run page, for as long as there is no admin.
    pub setup_code: String,
    tries: Mutex<HashMap<String, (u32, Timestamp)>>,
    /// Bounds the memory that hashing takes.
    hashing: Arc<Semaphore>,
}

impl Door {
    pub fn new(setup_code: String) -> Self {
        Self { setup_code, tries: Mutex::default(), hashing: Arc::new(Semaphore::new(2)) }
    }

    /// Counts a try before it is checked, so that guesses made at once gain nothing.
    pub fn knock(&self, name: &str, now: Timestamp) -> Result<()> {
        let mut tries = self.tries.lock().unwrap_or_else(PoisonError::into_inner);
        let is_recent = |last: Timestamp| now.duration_since(last) < MEMORY;
        // Sweeping on every try would make a flood of names cost its square.
        if tries.len() == tries.capacity() {
            tries.retain(|_, (_, last)| is_recent(*last));
        }
        let (count, last) = tries.entry(name.to_owned()).or_insert((0, now));
        if !is_recent(*last) {
            *count = 0;
        }
        if let Some(excess) = count.checked_sub(FREE_TRIES) {
            let wait = (FIRST_WAIT * (1 << excess.min(5))).min(LONGEST_WAIT) - now.duration_since(*last);
            if wait.is_positive() {
                return Err(Error::Throttled { seconds: wait.as_secs_f64().ceil() as u64 });
            }
        }
        (*count, *last) = (*count + 1, now);
        Ok(())
    }

    pub fn forgive(&self, name: &str) {
        self.tries.lock().unwrap_or_else(PoisonError::into_inner).remove(name);
    }

    pub async fn hash(&self, password: &SecretString) -> Result<String> {
        if !PASSWORD_CHARS.contains(&password.expose_secret().chars().count()) {
            let problem = format!("must be {} to {} characters long", PASSWORD_CHARS.start(), PASSWORD_CHARS.end());
            return Err(Error::invalid("password", problem));
        }
        let hash = self.run(password, |password| hasher().hash_password(password).map(|hash| hash.to_string()));
        hash.await?.map_err(Error::internal)
    }

    /// With no hash to check, it does the same work, so that its timing does not tell which names exist.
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
        let (turn, password) = (self.hashing.clone().acquire_owned().await, password.clone());
        let hashing = tokio::task::spawn_blocking(move || {
            // A caller that hangs up does not stop the hash, so the turn must last as long as the hash does.
            let _turn = turn;
            work(password.expose_secret().as_bytes())
        });
        hashing.await.map_err(Error::internal)
    }
}
