//! Opens the repository that a run reads, and reads it off the async workers.

use std::{collections::HashSet, path::Path, sync::Arc};

use ledger::event::Opened;
use rules::{
    change::{Origin, Store},
    settings::Rule,
};
use source::{Mirror, Mirrors, Remote, SourceError, Tree};
use tokio::sync::Semaphore;

use crate::{
    Result,
    system::{Outbound, blocking},
};

/// Each pass over a repository already uses several cores, and holds syntax trees.
const READERS: usize = 2;
const FETCHES: usize = 4;

pub(crate) struct Sources {
    mirrors: Mirrors,
    outbound: Outbound,
    readers: Arc<Semaphore>,
    fetches: Semaphore,
}

/// What a run's seats can read beyond its pack.
pub(crate) enum Source {
    /// The run has none.
    Absent,
    /// It should have one. This says why it has not, and no call is made.
    Unavailable(String),
    Open(OpenSource),
}

pub(crate) struct OpenSource {
    tree: Arc<Tree>,
    readers: Arc<Semaphore>,
    /// Keeps it from being cleaned up.
    _mirror: Option<Mirror>,
}

impl Sources {
    pub fn new(data_folder: &Path, outbound: Outbound) -> Self {
        Self {
            mirrors: Mirrors::new(data_folder.join("mirrors")),
            outbound,
            readers: Arc::new(Semaphore::new(READERS)),
            fetches: Semaphore::new(FETCHES),
        }
    }

    /// Fetches the commit, if it is on a forge and not yet here.
    pub async fn open(&self, opened: &Opened, rule: &Rule) -> Result<Source> {
        let Some(Origin { commit, store }) = &opened.source else {
            return Ok(Source::Absent);
        };
        let (git_dir, mirror) = match store {
            Store::Checkout(git_dir) => (git_dir.clone(), None),
            Store::Mirror { forge, repo, room } => {
                let mirror = async {
                    let url = forge.url.at(&format!("{repo}.git"));
                    if let Some(mirror) = self.mirrors.find(&url, commit).await? {
                        return Ok(mirror);
                    }
                    let _turn = self.fetches.acquire().await;
                    let (user, password) = self.outbound.forge(forge)?.git_login(repo).await?;
                    let remote = Remote {
                        url,
                        user,
                        password,
                    };
                    Ok::<_, Box<dyn std::error::Error + Send + Sync>>(
                        self.mirrors.fetch(&remote, commit, *room).await?,
                    )
                };
                match mirror.await {
                    Ok(mirror) => (mirror.git_dir().to_owned(), Some(mirror)),
                    Err(problem) => return Ok(Source::unavailable(problem)),
                }
            }
        };

        let (commit, private) = (commit.clone(), rule.private_paths.clone());
        // Moving a private file changes none of its lines, and so does not make them public.
        let moved = opened.files.iter().filter(|file| file.is_private_by(rule));
        let moved: HashSet<_> = moved.map(|file| file.path.clone()).collect();
        let change = (opened.diff.clone(), opened.files.clone());
        let _turn = self.readers.acquire().await;
        let tree = blocking(move || {
            let tree = Tree::open(&git_dir, &commit, |path| {
                private.covers(path) || moved.contains(path)
            });
            tree.map(|tree| tree.after_change(change.0, change.1))
        });
        Ok(match tree.await? {
            Ok(tree) => Source::Open(OpenSource {
                tree: Arc::new(tree),
                readers: self.readers.clone(),
                _mirror: mirror,
            }),
            Err(problem) => Source::unavailable(problem),
        })
    }

    pub fn sweep(&self) -> std::result::Result<(), SourceError> {
        self.mirrors.sweep()
    }
}

impl Source {
    pub fn unavailable(problem: impl std::fmt::Display) -> Self {
        Self::Unavailable(describe(&problem))
    }
}

/// Logs why a repository could not be read, and words that for the hold.
pub(crate) fn describe(problem: &impl std::fmt::Display) -> String {
    tracing::warn!(%problem, "a repository could not be read");
    format!(
        "Cause: {}. Mend that, or set read = \"change\" to review without the repository.",
        rules::one_line(&problem.to_string(), 400)
    )
}

/// A cancelled run drops its source while another thread may still be reading it.
impl Drop for OpenSource {
    fn drop(&mut self) {
        self.tree.abandon();
    }
}

impl OpenSource {
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tree) -> T + Send + 'static,
    ) -> Result<T> {
        let _turn = self.readers.acquire().await;
        let tree = self.tree.clone();
        blocking(move || work(&tree)).await
    }
}
