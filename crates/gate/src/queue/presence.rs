//! Tells a dead process from a slow one, so that its jobs need not sit out their leases. Each holds
//! the lock of a file named after it, which the system releases when the process ends.

use std::{
    fs::{self, File},
    io,
    path::Path,
    time::Duration,
};

use super::Queue;
use crate::Result;

const FOLDER: &str = "executors";
/// A write that the dead process had sent may still be on its way to a forge.
const GRACE: Duration = Duration::from_secs(1);

fn hold_lock(data: &Path, holder: &str) -> io::Result<File> {
    fs::create_dir_all(data.join(FOLDER))?;
    // Locked before it is put in view, or another process could take this one for dead.
    let unseen = data.join(holder);
    let file = File::create(&unseen)?;
    let shown = file
        .lock()
        .and_then(|()| fs::rename(&unseen, data.join(FOLDER).join(holder)));
    shown.inspect_err(|_| drop(fs::remove_file(&unseen)))?;
    Ok(file)
}

impl Queue {
    /// From now on, other processes can tell when this one has died.
    pub fn show_presence(&self) {
        self.presence.get_or_init(|| {
            let shown = hold_lock(self.ledger.folder(), &self.holder).inspect_err(|error| {
                tracing::warn!(%error, "if this process dies, its jobs will wait for their leases to end")
            });
            shown.ok()
        });
    }

    /// Says whether they left any job. Where a file cannot be read or locked, the leases end by
    /// themselves.
    pub async fn release_the_dead(&self) -> Result<bool> {
        let mut left_jobs = false;
        let files = fs::read_dir(self.ledger.folder().join(FOLDER));
        for file in Vec::from_iter(files.into_iter().flatten().flatten()) {
            if !File::open(file.path()).is_ok_and(|file| file.try_lock().is_ok()) {
                continue;
            }
            let mut tx = self.ledger.write().await?;
            left_jobs |= tx
                .end_leases(&file.file_name().to_string_lossy(), GRACE)
                .await?;
            tx.commit().await?;
            // Another process may have removed it first.
            let _ = fs::remove_file(file.path());
        }
        Ok(left_jobs)
    }
}
