//! A local branch against its merge base, read through the `git` command.

mod base;
mod history;
mod log;
mod marked;
mod objects;
mod uncommitted;

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use itertools::Itertools;
use rules::{
    change::{
        Background, BaseFacts, Document, Origin, Store,
        diff::{BoundedDiff, Diff, DiffError, Operation},
    },
    decode,
    limits::{DIFF_BYTES, WHOLE_FILE_BYTES},
};

use self::{base::Base, log::Log, objects::Objects};
pub use self::{history::Regression, uncommitted::Snapshot};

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
    #[error(
        "no base branch was found (a remote's default branch, main or master); name one with --base"
    )]
    NoDefaultBase,
    #[error(
        "HEAD shares no history with the base revision `{0}`; in a shallow clone, fetch more of it"
    )]
    Unrelated(String),
    #[error("the diff is empty: HEAD has no committed changes since its merge base with `{0}`")]
    Unchanged(String),
    #[error("this repository has no commit yet")]
    NoCommits,
    #[error("`{0}` is not a commit in this repository")]
    UnknownCommit(String),
    #[error("it has no parent: it is the first commit, or a shallow clone ends there")]
    NoParent,
    #[error("the diff is empty: the work tree is the same as its merge base with `{0}`")]
    NothingUncommitted(String),
    #[error("nothing has changed but files in private_paths, which this does not send: {0}")]
    OnlyPrivate(String),
    #[error("a merge is in progress; commit it or abort it first")]
    Merging,
    #[error(
        "core.hooksPath makes other repositories run the hooks in {shared} too; to give this one its own in their place, \
         run `git config core.hooksPath` with {own}"
    )]
    SharedHooks { shared: String, own: String },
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
    /// The name of what it is measured against.
    pub base: String,
    pub diff: Vec<u8>,
    pub background: Background,
    pub author_emails: Vec<String>,
    pub has_uncommitted_changes: bool,
    pub origin: Origin,
}

/// A folder in a checkout. Starting `git` is much of what a review costs, so it is started few
/// times.
pub struct Checkout {
    folder: PathBuf,
    /// Where git is to keep its index and new objects, in place of the repository's own.
    scratch: Option<PathBuf>,
}

fn branch_in(status: &str) -> Option<&str> {
    let name = status
        .lines()
        .find_map(|line| line.strip_prefix("# branch.head "));
    name.filter(|name| *name != "(detached)")
}

impl Checkout {
    pub fn containing(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            scratch: None,
        }
    }

    pub fn branch(&self, base: Option<&str>) -> Result<Branch, GitError> {
        self.pushed(base, "HEAD", None)
    }

    /// The branch that ends at `tip`. Without a `name`, it is the one that is checked out.
    pub fn pushed(
        &self,
        base: Option<&str>,
        tip: &str,
        name: Option<&str>,
    ) -> Result<Branch, GitError> {
        let status = self.status()?;
        let mut objects = self.objects()?;
        let head = objects.commit(tip)?.ok_or(GitError::NoCommits)?;
        let name = name.or(branch_in(&status));
        let base = self.base(&mut objects, base, &head, name)?;
        let branch = self.between(&mut objects, &base, [&head, &head], name)?;
        Ok(Branch {
            has_uncommitted_changes: status.lines().any(|line| !line.starts_with('#')),
            ..branch
        })
    }

    fn objects(&self) -> io::Result<Objects> {
        Objects::start(self.command(&["cat-file", "--batch"]))
    }

    /// The code is that of `head`, and the messages and authors are those up to `logged`.
    fn between(
        &self,
        objects: &mut Objects,
        base: &Base,
        [head, logged]: [&str; 2],
        name: Option<&str>,
    ) -> Result<Branch, GitError> {
        let base_commit = &base.commit;
        let diff = self.diff(base_commit, head, &base.name)?;
        let diff = self.with_marked_text(diff, objects, base_commit, head)?;
        let parsed = Diff::parse(&diff)?;
        let edited = parsed.files.iter().filter(|file| {
            !matches!(file.operation, Operation::Add | Operation::Delete)
                && !file.hunks().is_empty()
        });

        let range = format!("{base_commit}..{logged}");
        let log = self.text(&[
            "log",
            "--no-show-signature",
            "--reverse",
            Log::FORMAT,
            &range,
            "--",
        ])?;
        let log = Log::parse(&log);
        let edited = edited.map(|file| file.path.as_str());
        let documents = Background::documents_for(&parsed);
        let mut documents = objects.files(
            base_commit,
            documents.iter().map(String::as_str),
            WHOLE_FILE_BYTES,
        )?;
        let linked = Vec::from_iter(documents.iter().filter_map(Document::link_target));
        documents.extend(objects.files(
            base_commit,
            linked.iter().map(String::as_str),
            WHOLE_FILE_BYTES,
        )?);
        let telling = BaseFacts::paths_for(&parsed);
        let telling = objects.files(base_commit, telling.iter().map(String::as_str), DIFF_BYTES)?;
        Ok(Branch {
            repo: self.repo_name()?,
            background: Background {
                title: log.title(name).into(),
                description: log.description().into(),

                files: objects.files(head, edited, WHOLE_FILE_BYTES)?,
                documents,
                base: BaseFacts::read(&parsed, &telling),
                author_names: log.names(),
                ..Background::default()
            },
            author_emails: log.emails(),
            has_uncommitted_changes: false,
            name: name.map(str::to_owned),
            base: base.name.clone(),
            origin: self.origin(head)?,
            diff,
        })
    }

    /// The top folder of the work tree.
    pub fn root(&self) -> Result<PathBuf, GitError> {
        match self.text(&["rev-parse", "--show-toplevel"]) {
            Err(GitError::Failed(problem)) => Err(GitError::NoCheckout(problem)),
            other => other.map(PathBuf::from),
        }
    }

    /// Where git looks for the hook of this name, unless other repositories would run it too.
    pub fn hook(&self, name: &str) -> Result<PathBuf, GitError> {
        self.status()?;
        let path =
            |of: &[&str]| self.text(&[&["rev-parse", "--path-format=absolute"], of].concat());
        let hooks = path(&["--git-path", "hooks"])?;
        let setting = self.text(&["config", "--show-scope", "--default=", "core.hooksPath"])?;
        let is_general = matches!(setting.split_once('\t'), Some(("global" | "system", _)));
        if is_general && !Path::new(&hooks).starts_with(path(&["--show-toplevel"])?) {
            return Err(GitError::SharedHooks {
                shared: hooks,
                // In full, since a relative one would be missed in a linked worktree.
                own: path(&["--git-common-dir"])? + "/hooks",
            });
        }
        Ok(Path::new(&hooks).join(name))
    }

    /// Where the seats can read `commit`. Returns None unless this is a checkout that has `commit`, however shallow.
    pub fn origin_of(&self, commit: &str) -> Option<Origin> {
        let mut list = self.command(&["cat-file", "--batch"]);
        // A partial clone would fetch it, and then lack its files.
        list.env("GIT_ALLOW_PROTOCOL", "none");
        self.origin(&Objects::start(list).ok()?.commit(commit).ok()??)
            .ok()
    }

    fn origin(&self, commit: &str) -> Result<Origin, GitError> {
        let git_dir = match &self.scratch {
            Some(scratch) => scratch.clone(),
            None => self.text(&["rev-parse", "--absolute-git-dir"])?.into(),
        };
        Ok(Origin {
            commit: commit.into(),
            store: Store::Checkout(git_dir),
        })
    }

    /// `team/app` from the remote's address, or else the name of the main worktree's folder.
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
        let folder = self.main_folder()?;
        Ok(folder
            .file_name()
            .unwrap_or("repository".as_ref())
            .to_string_lossy()
            .into_owned())
    }

    /// The folder that all worktrees of the repository are named after.
    fn main_folder(&self) -> Result<PathBuf, GitError> {
        let paths = self.text(&[
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
        ])?;
        let Some((root, own, common)) = paths.lines().map(Path::new).collect_tuple() else {
            return self.root();
        };
        let is_hidden = common
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        Ok(match common.parent() {
            _ if own == common => root.to_owned(),
            Some(parent) if is_hidden => parent.to_owned(),
            _ => common.to_owned(),
        })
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
            .current_dir(&self.folder)
            // Or `status` would rewrite the index.
            .env("GIT_OPTIONAL_LOCKS", "0")
            .args(["-c", "diff.suppressBlankEmpty=false"])
            .args(args)
            .env_remove("GIT_DIFF_OPTS");
        if let Some(scratch) = &self.scratch {
            command
                .env("GIT_INDEX_FILE", scratch.join("index"))
                .env("GIT_OBJECT_DIRECTORY", scratch.join("objects"));
        }
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn text(&self, args: &[&str]) -> Result<String, GitError> {
        Ok(decode(&self.output(args)?).trim().to_owned())
    }

    /// Reads any output as if it were a diff, and so within the size limit of one.
    fn output(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        let mut git = self.command(args).spawn()?;
        let stdout = git
            .stdout
            .take()
            .ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
        // Errors are read meanwhile, or a git with much to warn about would wait on us for ever.
        let finishing = std::thread::spawn(move || git.wait_with_output());
        let bytes = BoundedDiff::read(stdout)?;
        if bytes.len() > DIFF_BYTES {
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
