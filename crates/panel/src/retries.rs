//! How long to wait before asking a busy or unreachable provider again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

/// A limit for each minute is the usual kind, so a minute outlasts it.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
/// Made however long each attempt took to fail.
const LEAST_RETRIES: usize = 3;
const SHORTEST_WAIT: Duration = Duration::from_millis(250);
/// Jitter adds as much again.
const LONGEST_WAIT: Duration = Duration::from_secs(4);

/// Times count from the start of the call.
pub(crate) struct Retries {
    patience: Duration,
    timeout: Duration,
    backoff: ExponentialBackoff,
    first_failure: Option<Duration>,
    made: usize,
}

impl Retries {
    pub fn new(patience: Duration, timeout: Duration) -> Self {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(SHORTEST_WAIT)
            .with_max_delay(LONGEST_WAIT);
        let backoff = backoff.with_jitter().without_max_times().build();
        Self {
            patience,
            timeout,
            backoff,
            first_failure: None,
            made: 0,
        }
    }

    /// The wait after a failure at `now`, or nothing to give up. `asked` is the provider's
    /// `Retry-After`.
    pub fn wait(&mut self, now: Duration, asked: Option<Duration>) -> Option<Duration> {
        let failing_for = now.saturating_sub(*self.first_failure.get_or_insert(now));
        if self.made >= LEAST_RETRIES && failing_for >= self.patience {
            return None;
        }
        self.made += 1;
        let (backoff, left) = (self.backoff.next()?, self.timeout.saturating_sub(now));
        let wait = match asked {
            // A provider that always says "at once" is not to be hammered.
            Some(asked) => asked.max(backoff.min(Duration::from_secs(1))),
            None => backoff.min(left / 2),
        };
        if wait >= SHORTEST_WAIT && wait < left {
            Some(wait)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second at which each attempt starts, if each fails after `takes` seconds.
    fn attempts(timeout: u64, takes: u64, asked: Option<u64>) -> Vec<u64> {
        let mut retries = Retries::new(PATIENCE, Duration::from_secs(timeout));
        let (mut now, mut starts) = (Duration::ZERO, Vec::new());
        loop {
            starts.push(now.as_secs());
            now += Duration::from_secs(takes);
            let Some(wait) = retries.wait(now, asked.map(Duration::from_secs)) else {
                return starts;
            };
            now += wait;
        }
    }

    #[test]
    fn a_busy_provider_is_asked_for_about_a_minute_and_not_hammered() {
        for (asked, most) in [(None, 20), (Some(0), 63)] {
            let starts = attempts(300, 0, asked);
            assert!(
                (60..=68).contains(&starts[starts.len() - 1]) && starts.len() <= most,
                "{starts:?}"
            );
        }
    }

    #[test]
    fn a_short_timeout_is_used_up_and_never_passed() {
        assert_eq!(attempts(20, 0, None).last(), Some(&19));
    }

    #[test]
    fn the_wait_that_is_asked_for_is_kept_or_the_call_given_up() {
        assert_eq!(attempts(300, 0, Some(15)), [0, 15, 30, 45, 60]);
        assert_eq!(attempts(100, 0, Some(90)), [0, 90]);
        assert_eq!(attempts(20, 0, Some(30)), [0]);
    }

    #[test]
    fn slow_failures_are_tried_again_too() {
        assert_eq!(attempts(600, 70, None).len(), 4);
    }
}
