//! Tells a dead executor from a slow one, so that its jobs need not sit out their leases. Each holds
//! the lock of a file named after it, which the system releases when the process ends.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    time::Duration,
};

use super::Queue;
use crate::Result;

/// A write that the dead process had sent may still be on its way to a forge.
const GRACE: Duration = Duration::from_secs(1);

impl Queue {
    fn presences(&self) -> PathBuf {
        self.ledger.folder().join("executors")
    }

    /// This process counts as alive for as long as the file is open.
    pub fn show_presence(&self) -> io::Result<File> {
        fs::create_dir_all(self.presences())?;
        let file = File::create(self.presences().join(&self.holder))?;
        file.lock()?;
        Ok(file)
    }

    /// Where a file cannot be read or locked, the leases end by themselves.
    pub async fn release_the_dead(&self) -> Result<()> {
        let files = fs::read_dir(self.presences())
            .into_iter()
            .flatten()
            .flatten();
        for path in files.map(|file| file.path()).collect::<Vec<_>>() {
            let is_dead = File::open(&path).is_ok_and(|file| file.try_lock().is_ok());
            let Some(holder) = path
                .file_name()
                .and_then(|name| name.to_str())
                .filter(|_| is_dead)
            else {
                continue;
            };
            let mut tx = self.ledger.write().await?;
            tx.end_leases(holder, GRACE).await?;
            tx.commit().await?;
            // Another process may have removed it first.
            let _ = fs::remove_file(&path);
        }
        Ok(())
    }
}
