//! One mirror's place on disk, and its two locks. Whoever fetches or removes it has the turn, and
//! whoever reads it shares the other. The system frees both when a process dies.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::{Mirror, lock::Lock};

#[derive(PartialEq)]
pub(super) struct Slot(PathBuf);

impl Slot {
    pub fn new(folder: &Path, name: &str) -> Self {
        Self(folder.join(name))
    }

    pub fn all_in(folder: &Path) -> impl Iterator<Item = Self> {
        let mirrors =
            children(folder).filter(|path| path.extension().is_some_and(|ending| ending == "git"));
        mirrors.map(|path| Self(path.with_extension("")))
    }

    pub fn git_dir(&self) -> PathBuf {
        self.0.with_extension("git")
    }

    pub async fn take_turn(&self) -> io::Result<Lock> {
        loop {
            match self.try_lock("turn")? {
                Some(turn) => return Ok(turn),
                None => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    /// The caller has the turn.
    pub fn lend(&self) -> io::Result<Mirror> {
        let used = self.open("used")?;
        used.set_modified(SystemTime::now())?;
        Ok(Mirror {
            git_dir: self.git_dir(),
            _in_use: Lock::shared(used)?,
        })
    }

    /// The caller has the turn. False if a review is reading it.
    pub fn remove_if_idle(&self) -> io::Result<bool> {
        let Some(_alone) = self.try_lock("used")? else {
            return Ok(false);
        };
        if self.git_dir().exists() {
            // Its refs go first, so that half a mirror never seems to have a commit.
            let _ = fs::remove_dir_all(self.git_dir().join("refs"));
            fs::remove_dir_all(self.git_dir())?;
        }
        Ok(true)
    }

    /// False if it is being fetched or read.
    pub fn evict(&self) -> io::Result<bool> {
        self.try_lock("turn")?
            .map_or(Ok(false), |_turn| self.remove_if_idle())
    }

    /// What a git that was killed leaves behind. The caller has the turn.
    pub fn clear_leftovers(&self) -> io::Result<()> {
        let is_leftover = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("tmp_") || name.ends_with(".lock")
        };
        files_under(&self.git_dir())
            .into_iter()
            .filter(is_leftover)
            .try_for_each(fs::remove_file)
    }

    pub fn size(&self) -> u64 {
        let files = files_under(&self.git_dir());
        files
            .iter()
            .filter_map(|file| file.metadata().ok())
            .map(|file| file.len())
            .sum()
    }

    pub fn packs(&self) -> usize {
        let files = children(&self.git_dir().join("objects/pack"));
        files
            .filter(|file| file.extension().is_some_and(|ending| ending == "pack"))
            .count()
    }

    pub fn unused_for(&self) -> Duration {
        let used = self
            .0
            .with_extension("used")
            .metadata()
            .and_then(|file| file.modified());
        used.map_or(Duration::MAX, |used| used.elapsed().unwrap_or_default())
    }

    fn open(&self, lock: &str) -> io::Result<File> {
        File::options()
            .create(true)
            .append(true)
            .open(self.0.with_extension(lock))
    }

    fn try_lock(&self, lock: &str) -> io::Result<Option<Lock>> {
        Lock::exclusive(self.open(lock)?)
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|child| child.path())
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    children(folder)
        .flat_map(|child| {
            if child.is_dir() {
                files_under(&child)
            } else {
                vec![child]
            }
        })
        .collect()
}
