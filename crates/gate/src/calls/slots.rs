//! Bounds the calls in flight to each endpoint. Waiting here does not count against a seat's
//! timeout.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{Arc, Weak},
    time::Duration,
};

use futures_util::FutureExt;
use rules::settings::{Policy, Seat};
use tokio::sync::{Mutex, Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub(crate) struct Slots {
    /// Keyed by the limit too, so that a new setting takes effect at once.
    pools: Mutex<HashMap<(String, u32), Arc<Pool>>>,
    closed: CancellationToken,
}

/// One endpoint's slots.
struct Pool {
    free: Arc<Semaphore>,
    /// A review has found every slot taken.
    wanted: Notify,
    /// Each party's calls wait in a line of their own, and only the first of each waits for a slot.
    lines: Mutex<HashMap<String, Weak<Mutex<()>>>>,
}

impl Pool {
    async fn line_of(&self, party: String) -> Arc<Mutex<()>> {
        let mut lines = self.lines.lock().await;
        if let Some(line) = lines.get(&party).and_then(Weak::upgrade) {
            return line;
        }
        lines.retain(|_, line| line.strong_count() > 0);
        let line = Arc::default();
        lines.insert(party, Arc::downgrade(&line));
        line
    }
}

impl Slots {
    /// Seats that share an endpoint share the lowest limit that any of them states.
    async fn pool(&self, seat: &Seat, policy: &Policy) -> Arc<Pool> {
        let address = |seat: &Seat| seat.address().trim_end_matches('/').to_owned();
        let stated = policy
            .seats
            .iter()
            .filter(|other| address(other) == address(seat))
            .filter_map(|other| other.concurrency);
        let limit = stated.min().map_or(seat.concurrency(), u32::from);
        let new = || {
            Arc::new(Pool {
                free: Arc::new(Semaphore::new(limit as usize)),
                wanted: Notify::new(),
                lines: Mutex::default(),
            })
        };
        self.pools
            .lock()
            .await
            .entry((address(seat), limit))
            .or_insert_with(new)
            .clone()
    }

    /// Parties take turns. There is no slot once closed.
    pub async fn take(
        &self,
        seat: &Seat,
        policy: &Policy,
        party: String,
    ) -> Option<OwnedSemaphorePermit> {
        let pool = self.pool(seat, policy).await;
        let acquire = async {
            let line = pool.line_of(party).await;
            let _first_in_line = line.lock().await;
            let mut acquire = pin!(pool.free.clone().acquire_owned());
            // It joins the queue first, so that no other call can slip into the slot that it is
            // about to ask for.
            if let Some(slot) = acquire.as_mut().now_or_never() {
                return slot;
            }
            pool.wanted.notify_waiters();
            acquire.await
        };
        let slot = self.closed.run_until_cancelled(acquire).await?.ok();
        slot.filter(|_| !self.closed.is_cancelled())
    }

    /// Runs `call` in a slot that no review wants. If one comes to want it, the call is dropped and
    /// made again later.
    pub async fn when_idle<F: Future>(
        &self,
        seat: &Seat,
        policy: &Policy,
        call: impl Fn() -> F,
    ) -> Option<F::Output> {
        let pool = self.pool(seat, policy).await;
        while !self.closed.is_cancelled() {
            let wanted = pool.wanted.notified();
            if let Ok(_slot) = pool.free.try_acquire() {
                tokio::select! {
                    output = call() => return Some(output),
                    () = wanted => {}
                }
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        None
    }

    /// From now on no call is started.
    pub fn close(&self) {
        self.closed.cancel();
    }
}
