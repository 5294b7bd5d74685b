//! A local branch against its merge base, read through the `git` command.

mod log;
mod marked;
mod objects;

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use rules::{
    change::{
        Background, Origin, Store,
        diff::{Diff, DiffError, Operation},
    },
    decode,
    limits::DIFF_BYTES,
};

use self::{log::Log, objects::Objects};

/// Everything that a user's configuration could change about a diff is pinned: it decides what
/// counts as the same content.
const DIFF_OPTIONS: &str = "--no-color --no-ext-diff --no-textconv --no-relative --full-index --find-renames --unified=3 \
    --inter-hunk-context=0 --diff-algorithm=myers --indent-heuristic --src-prefix=a/ --dst-prefix=b/ --submodule=short \
    --ignore-submodules=none -l1000";

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git could not be run: {0}")]
    Unavailable(#[from] io::Error),
    #[error("this is not a git checkout ({0}); pass a diff with --diff FILE")]
    NoCheckout(String),
    #[error("the base revision `{0}` is not a commit in this repository")]
    UnknownBase(String),
    #[error("no base branch was found (origin/HEAD, main or master); name one with --base")]
    NoDefaultBase,
    #[error(
        "HEAD shares no history with the base revision `{0}`; in a shallow clone, fetch more of it"
    )]
    Unrelated(String),
    #[error("the diff is empty: HEAD has no committed changes since its merge base with `{0}`")]
    Unchanged(String),
    #[error("git failed: {0}")]
    Failed(String),
    #[error(transparent)]
    Diff(#[from] DiffError),
}

#[derive(Debug)]
pub struct Branch {
    pub repo: String,
    /// Absent when HEAD is detached.
    pub name: Option<String>,
    pub diff: Vec<u8>,
    pub background: Background,
    pub author_emails: Vec<String>,
    pub has_uncommitted_changes: bool,
    pub origin: Origin,
}

/// A folder in a checkout. Starting `git` is much of what a review costs, so it is started few
/// times.
pub struct Checkout(PathBuf);

impl Checkout {
    pub fn containing(folder: &Path) -> Self {
        Self(folder.to_owned())
    }

    pub fn branch(&self, base: Option<&str>) -> Result<Branch, GitError> {
        let status = self.status()?;
        let header = |name| status.lines().find_map(|line| line.strip_prefix(name));
        let name = header("# branch.head ").filter(|name| *name != "(detached)");

        let mut objects = Objects::start(self.command(&["cat-file", "--batch"]))?;
        let (base, base_commit) = match base {
            Some(base) => (
                base,
                objects
                    .commit(base)?
                    .ok_or_else(|| GitError::UnknownBase(base.to_owned()))?,
            ),
            None => ["origin/HEAD", "main", "master"]
                .into_iter()
                .find_map(|name| Some((name, objects.commit(name).ok()??)))
                .ok_or(GitError::NoDefaultBase)?,
        };
        let head = objects
            .commit("HEAD")?
            .ok_or_else(|| GitError::Unchanged(base.to_owned()))?;
        let diff = self.diff(&base_commit, &head, base)?;
        let diff = self.with_marked_text(diff, &mut objects, &base_commit, &head)?;
        let parsed = Diff::parse(&diff)?;
        let edited = parsed.files.iter().filter(|file| {
            !matches!(file.operation, Operation::Add | Operation::Delete)
                && !file.hunks().is_empty()
        });

        let range = format!("{base_commit}..{head}");
        let log = self.text(&[
            "log",
            "--no-show-signature",
            "--reverse",
            Log::FORMAT,
            &range,
            "--",
        ])?;
        let log = Log::parse(&log);
        Ok(Branch {
            repo: self.repo_name()?,
            background: Background {
                title: log.title(name).into(),
                description: log.description().into(),

                files: objects.files(&head, edited.map(|file| file.path.as_str()))?,
                documents: objects.files(
                    &base_commit,
                    Background::documents_for(&parsed)
                        .iter()
                        .map(String::as_str),
                )?,
                author_names: log.names(),
                ..Background::default()
            },
            author_emails: log.emails(),
            has_uncommitted_changes: status.lines().any(|line| !line.starts_with('#')),
            name: name.map(str::to_owned),
            origin: self.origin(&head)?,
            diff,
        })
    }

    /// Nothing unless this is a checkout that has `commit`, however shallow.
    pub fn origin_of(&self, commit: &str) -> Option<Origin> {
        let mut list = self.command(&["cat-file", "--batch"]);
        // A partial clone would fetch it, and then lack its files.
        list.env("GIT_ALLOW_PROTOCOL", "none");
        self.origin(&Objects::start(list).ok()?.commit(commit).ok()??)
            .ok()
    }

    fn origin(&self, commit: &str) -> Result<Origin, GitError> {
        let git_dir = self.text(&["rev-parse", "--absolute-git-dir"])?;
        Ok(Origin {
            commit: commit.to_owned(),
            store: Store::Checkout(git_dir.into()),
        })
    }

    /// `team/app` from the remote's address, or else the name of the checkout's folder.
    pub fn repo_name(&self) -> Result<String, GitError> {
        let remote = self
            .text(&["remote", "get-url", "origin"])
            .unwrap_or_default();
        let path = match remote.split_once("://") {
            Some(("file", _)) => None,
            Some((_, address)) => address.split_once('/').map(|(_, path)| path),
            None => remote.split_once(':').map(|(_, path)| path),
        };
        if let Some(name) = path
            .map(|path| path.trim_matches('/').trim_end_matches(".git"))
            .filter(|name| !name.is_empty())
        {
            return Ok(name.to_owned());
        }
        let root = PathBuf::from(self.text(&["rev-parse", "--show-toplevel"])?);
        Ok(root
            .file_name()
            .unwrap_or("repository".as_ref())
            .to_string_lossy()
            .into_owned())
    }

    fn status(&self) -> Result<String, GitError> {
        match self.text(&[
            "status",
            "--porcelain=v2",
            "--branch",
            "--no-ahead-behind",
            "--untracked-files=no",
        ]) {
            Err(GitError::Failed(problem)) => Err(GitError::NoCheckout(problem)),
            other => other,
        }
    }

    fn diff(&self, base_commit: &str, head: &str, base: &str) -> Result<Vec<u8>, GitError> {
        let since_fork = format!("{base_commit}...{head}");
        match self.output(
            &[
                vec!["diff"],
                DIFF_OPTIONS.split(' ').collect(),
                vec![&since_fork, "--"],
            ]
            .concat(),
        ) {
            Err(GitError::Failed(_)) if self.text(&["merge-base", base_commit, head]).is_err() => {
                Err(GitError::Unrelated(base.to_owned()))
            }
            Ok(diff) if diff.is_empty() => Err(GitError::Unchanged(base.to_owned())),
            other => other,
        }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(&self.0)
            .args(["-c", "diff.suppressBlankEmpty=false"])
            .args(args)
            .env_remove("GIT_DIFF_OPTS");
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn text(&self, args: &[&str]) -> Result<String, GitError> {
        Ok(decode(&self.output(args)?).trim().to_owned())
    }

    /// Stops reading at the size limit of a diff.
    fn output(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        let mut git = self.command(args).spawn()?;
        let stdout = git
            .stdout
            .take()
            .ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
        // Errors are read meanwhile, or a git with much to warn about would wait on us for ever.
        let finishing = std::thread::spawn(move || git.wait_with_output());
        let mut bytes = Vec::new();
        if stdout.take(DIFF_BYTES as u64 + 1).read_to_end(&mut bytes)? > DIFF_BYTES {
            return Err(DiffError::TooLarge.into());
        }
        let finished = finishing
            .join()
            .unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))?;
        if finished.status.success() {
            Ok(bytes)
        } else {
            Err(GitError::Failed(rules::one_line(
                &decode(&finished.stderr),
                300,
            )))
        }
    }
}
