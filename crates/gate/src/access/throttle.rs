//! Slows down the guessing of passwords.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use jiff::{SignedDuration, Timestamp};

use crate::{Error, Result};

const FREE_TRIES: u32 = 5;
const FIRST_WAIT: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(15);
const MEMORY: SignedDuration = SignedDuration::from_hours(1);

/// For each name, its tries and the time of the last.
#[derive(Default)]
pub(crate) struct SignInThrottle(Mutex<HashMap<String, (u32, Timestamp)>>);

impl SignInThrottle {
    /// Counts a try before it is checked, so that guesses made at once gain nothing.
    pub fn count_try(&self, name: &str, now: Timestamp) -> Result<()> {
        let mut tries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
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
            let wait =
                (FIRST_WAIT * (1 << excess.min(5))).min(LONGEST_WAIT) - now.duration_since(*last);
            if wait.is_positive() {
                return Err(Error::Throttled {
                    seconds: wait.as_secs_f64().ceil() as u64,
                });
            }
        }
        (*count, *last) = (*count + 1, now);
        Ok(())
    }

    pub fn reset(&self, name: &str) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(name);
    }
}
