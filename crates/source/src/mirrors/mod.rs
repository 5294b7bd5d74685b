//! Bare mirrors of the commits under review, in one folder that several processes may share.
//!
//! A mirror is only a cache. Whatever is wrong with one, it is removed and fetched again.

mod fetch;
mod lock;
#[cfg(unix)]
mod process_group;
mod slot;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use itertools::Itertools;
use rules::{Digest, settings::MirrorRoom};
use secrecy::SecretString;
use url::Url;

use self::{lock::Lock, slot::Slot};
use crate::git::{Result, SourceError, checked};

/// Each fetch adds a pack, and each pack slows every read.
const MOST_PACKS: usize = 100;
const KEPT_UNUSED: Duration = Duration::from_hours(14 * 24);

pub struct Mirrors {
    folder: PathBuf,
}

/// Where a repository is fetched from. The password is a forge's token.
pub struct Remote {
    pub url: Url,
    pub user: &'static str,
    pub password: SecretString,
}

/// A mirror with the commit that was asked for. Nobody removes it while this lives.
pub struct Mirror {
    git_dir: PathBuf,
    _in_use: Lock,
}

impl Mirror {
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }
}

impl Mirrors {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Nothing unless the commit has been fetched before.
    pub async fn find(&self, url: &Url, commit: &str) -> Result<Option<Mirror>> {
        let slot = self.slot(url)?;
        let _turn = slot.take_turn().await?;
        match fetch::has(&slot.git_dir(), checked(commit)?).await {
            true => Ok(Some(slot.lend()?)),
            false => Ok(None),
        }
    }

    pub async fn fetch(&self, remote: &Remote, commit: &str, room: MirrorRoom) -> Result<Mirror> {
        let slot = self.slot(&remote.url)?;
        let _turn = slot.take_turn().await?;
        if fetch::has(&slot.git_dir(), checked(commit)?).await {
            return Ok(slot.lend()?);
        }
        if slot.packs() >= MOST_PACKS {
            slot.remove_if_idle()?;
        }
        let is_new = !slot.git_dir().exists();
        let mut fetched = self.download(&slot, remote, commit, room).await;
        // Earlier commits may be what fills it, or it may be damaged. An outage is no reason to lose it.
        let is_at_fault = match &fetched {
            Ok(()) => false,
            Err(SourceError::TooLarge { .. }) => true,
            Err(_) => is_new || !fetch::is_sound(&slot.git_dir()).await,
        };
        if is_at_fault {
            let is_removed = slot.remove_if_idle()?;
            if is_removed && !is_new {
                fetched = self.download(&slot, remote, commit, room).await;
                if fetched.is_err() {
                    slot.remove_if_idle()?;
                }
            }
        }
        if fetched.is_err() && slot.git_dir().exists() {
            slot.clear_leftovers()?;
        }
        fetched.and_then(|()| Ok(slot.lend()?))
    }

    /// Removes those that no review has used for two weeks.
    pub fn sweep(&self) -> Result<()> {
        for slot in Slot::all_in(&self.folder) {
            if slot.unused_for() > KEPT_UNUSED {
                slot.evict()?;
            }
        }
        Ok(())
    }

    fn slot(&self, url: &Url) -> Result<Slot> {
        fs::create_dir_all(&self.folder)?;
        Ok(Slot::new(
            &self.folder,
            &Digest::of(url.as_str().to_lowercase()).tag().to_string(),
        ))
    }

    async fn download(
        &self,
        slot: &Slot,
        remote: &Remote,
        commit: &str,
        room: MirrorRoom,
    ) -> Result<()> {
        let [each, all] = [room.each_mib, room.all_mib].map(|mib| u64::from(mib) << 20);
        slot.clear_leftovers()?;
        let mut others = Slot::all_in(&self.folder)
            .filter(|other| other != slot)
            .sorted_by_cached_key(Slot::unused_for)
            .map(|other| (other.size(), other))
            .collect_vec();
        let mut taken: u64 = others.iter().map(|(size, _)| size).sum();
        let check = || {
            let size = slot.size();
            if size > each.min(all) {
                let setting = if each <= all {
                    "mirror_limit_mib"
                } else {
                    "mirror_quota_mib"
                };
                return Err(SourceError::TooLarge {
                    setting,
                    mib: room.each_mib.min(room.all_mib),
                });
            }
            while size + taken > all {
                let (size, longest_unused) = others.pop().ok_or(SourceError::TooLarge {
                    setting: "mirror_quota_mib",
                    mib: room.all_mib,
                })?;
                if longest_unused.evict()? {
                    taken -= size;
                }
            }
            Ok(())
        };
        fetch::download(&slot.git_dir(), remote, commit, check).await
    }
}
