//! Bounds the calls in flight to each endpoint. Waiting here does not count against a seat's timeout.

use std::{collections::HashMap, sync::Arc};

use rules::{Policy, settings::Seat};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub(crate) struct Slots {
    /// Keyed by the limit too, so that a new setting takes effect at once.
    endpoints: Mutex<HashMap<(String, u32), Arc<Semaphore>>>,
    closed: CancellationToken,
}

impl Slots {
    /// Seats that share an endpoint share the lowest limit that any of them states. There is no slot once closed.
    pub async fn take(&self, seat: &Seat, policy: &Policy) -> Option<OwnedSemaphorePermit> {
        let endpoint = |seat: &Seat| seat.base_url.as_str().trim_end_matches('/').to_owned();
        let stated =
            policy.seats.iter().filter(|other| endpoint(other) == endpoint(seat)).filter_map(|other| other.concurrency);
        let limit = stated.min().map_or(seat.concurrency(), u32::from);
        let new = || Arc::new(Semaphore::new(limit as usize));
        let semaphore = self.endpoints.lock().await.entry((endpoint(seat), limit)).or_insert_with(new).clone();
        let slot = self.closed.run_until_cancelled(semaphore.acquire_owned()).await?.ok();
        slot.filter(|_| !self.closed.is_cancelled())
    }

    /// From now on no call is started.
    pub fn close(&self) {
        self.closed.cancel();
    }
}
