//! Gives back the memory that a burst of work has left behind.

use std::time::Duration;

use gate::Gate;

const EVERY: Duration = Duration::from_secs(10);

pub async fn give_back_for_ever(gate: Gate) {
    loop {
        tokio::time::sleep(EVERY).await;
        let _ = gate.upkeep.shrink().await;
        let _ = tokio::task::spawn_blocking(|| {
            app::drop_unused_grammars();
            trim_heap();
        })
        .await;
    }
}

/// By itself, glibc returns freed memory only from the top of its heaps.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn trim_heap() {
    // SAFETY: it takes the allocator's own locks, and touches no memory that is in use.
    unsafe { libc::malloc_trim(0) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn trim_heap() {}
