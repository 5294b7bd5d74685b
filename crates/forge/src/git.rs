//! A local branch against its merge base, read through the `git` command.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use itertools::Itertools;
use rules::{
    Background, Document, decode,
    diff::{Diff, DiffError, Operation},
    limits::{DIFF_BYTES, NAME_CHARS, PROSE_CHARS, WHOLE_FILE_BYTES},
};

/// Far more whole files than any pack has room for.
const CONTEXT_BYTES: usize = 8 << 20;

/// Everything that a user's configuration could change about a diff is pinned: it decides what counts as the same content.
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
    #[error("HEAD shares no history with the base revision `{0}`; in a shallow clone, fetch more of it")]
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
}

pub struct Checkout(PathBuf);

impl Checkout {
    pub fn containing(folder: &Path) -> Result<Self, GitError> {
        match Self(folder.to_owned()).text(&["rev-parse", "--show-toplevel"]) {
            Ok(root) => Ok(Self(root.into())),
            Err(GitError::Failed(problem)) => Err(GitError::NoCheckout(problem)),
            Err(other) => Err(other),
        }
    }

    pub fn branch(&self, base: Option<&str>) -> Result<Branch, GitError> {
        let base = match base {
            Some(base) => base,
            None => ["origin/HEAD", "main", "master"]
                .into_iter()
                .find(|name| self.commit(name).is_some())
                .ok_or(GitError::NoDefaultBase)?,
        };
        let base_commit = self.commit(base).ok_or_else(|| GitError::UnknownBase(base.to_owned()))?;
        let head = self.commit("HEAD").ok_or_else(|| GitError::Unchanged(base.to_owned()))?;
        let fork = self.text(&["merge-base", &base_commit, &head]).map_err(|_| GitError::Unrelated(base.to_owned()))?;
        let diff =
            self.output(&[vec!["diff"], DIFF_OPTIONS.split(' ').collect(), vec![&fork, &head, "--"]].concat())?;
        if diff.is_empty() {
            return Err(GitError::Unchanged(base.to_owned()));
        }
        let parsed = Diff::parse(&diff)?;
        let edited = parsed
            .files
            .iter()
            .filter(|file| !matches!(file.operation, Operation::Add | Operation::Delete) && !file.hunks().is_empty());

        let name = self.text(&["symbolic-ref", "--quiet", "--short", "HEAD"]).ok();
        let log = |format: &str| {
            self.text(&["log", "--no-show-signature", "--reverse", format, &format!("{fork}..{head}"), "--"])
        };
        let subjects = log("--format=%s")?;
        let (title, description) = match subjects.lines().exactly_one() {
            Ok(subject) => (subject, log("--format=%b")?),
            Err(_) => (name.as_deref().or(subjects.lines().next_back()).unwrap_or_default(), log("--format=%B")?),
        };
        let emails = log("--format=%ae%n%ce")?;
        let emails = emails.lines().filter(|line| !line.is_empty()).map(str::to_owned);
        let co_authors = description.lines().filter_map(rules::people::credited_address);
        Ok(Branch {
            repo: self.repo_name(),
            background: Background {
                title: rules::one_line(title, NAME_CHARS).into(),
                description: without_credits(&description).into(),
                discussion: Vec::new(),
                files: self.files(&head, edited.map(|file| file.path.as_str()).collect())?,
                documents: self.files(&base_commit, Background::DOCUMENTS.to_vec())?,
                author_names: log("--format=%an%n%cn")?.lines().unique().map(str::to_owned).collect(),
            },
            author_emails: emails.chain(co_authors).unique().collect(),
            has_uncommitted_changes: !self.text(&["status", "--porcelain", "--untracked-files=no"])?.is_empty(),
            name,
            diff,
        })
    }

    /// `team/app` from the remote's address, or else the folder's name.
    pub fn repo_name(&self) -> String {
        let remote = self.text(&["remote", "get-url", "origin"]).unwrap_or_default();
        let path = match remote.split_once("://") {
            Some(("file", _)) => None,
            Some((_, address)) => address.split_once('/').map(|(_, path)| path),
            None => remote.split_once(':').map(|(_, path)| path),
        };
        let name =
            path.map(|path| path.trim_matches('/').trim_end_matches(".git").to_owned()).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| self.0.file_name().unwrap_or("repository".as_ref()).to_string_lossy().into_owned())
    }

    fn commit(&self, revision: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]).ok()
    }

    /// Those of `paths` that are small files in `commit`.
    fn files(&self, commit: &str, mut paths: Vec<&str>) -> Result<Vec<Document>, GitError> {
        paths.retain(|path| !path.contains(['\n', '\r']));
        let mut git = self.command(&["cat-file", "--batch"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (Some(mut requests), Some(replies)) = (git.stdin.take(), git.stdout.take()) else { return Ok(Vec::new()) };
        let (mut replies, mut room, mut files) = (BufReader::new(replies), CONTEXT_BYTES, Vec::new());
        for path in paths {
            writeln!(requests, "{commit}:{path}")?;
            let mut header = String::new();
            replies.read_line(&mut header)?;
            let Some(size) = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<usize>().ok()) else {
                continue;
            };
            let mut content = (&mut replies).take(size as u64);
            if header.contains(" blob ") && size <= WHOLE_FILE_BYTES.min(room) {
                let mut bytes = Vec::new();
                room -= content.read_to_end(&mut bytes)?;
                files.push(Document { path: path.to_owned(), text: decode(&bytes).into() });
            }
            io::copy(&mut content, &mut io::sink())?;
            replies.skip_until(b'\n')?;
        }
        drop(requests);
        git.wait()?;
        Ok(files)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .current_dir(&self.0)
            .args(["-c", "diff.suppressBlankEmpty=false"])
            .args(args)
            .env_remove("GIT_DIFF_OPTS");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn text(&self, args: &[&str]) -> Result<String, GitError> {
        Ok(decode(&self.output(args)?).trim().to_owned())
    }

    /// Stops reading at the size limit of a diff.
    fn output(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        let mut git = self.command(args).spawn()?;
        let stdout = git.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
        // Errors are read meanwhile, or a git with much to warn about would wait on us for ever.
        let finishing = std::thread::spawn(move || git.wait_with_output());
        let mut bytes = Vec::new();
        if stdout.take(DIFF_BYTES as u64 + 1).read_to_end(&mut bytes)? > DIFF_BYTES {
            return Err(DiffError::TooLarge.into());
        }
        let finished = finishing.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into()))?;
        if finished.status.success() {
            Ok(bytes)
        } else {
            Err(GitError::Failed(rules::one_line(&decode(&finished.stderr), 300)))
        }
    }
}

/// Commit messages without trailers such as `Signed-off-by`, which name people.
fn without_credits(messages: &str) -> String {
    let is_credit = |line: &str| {
        line.split_once(": ").is_some_and(|(key, _)| key.to_lowercase().ends_with("-by") && !key.contains(' '))
    };
    messages.lines().filter(|line| !is_credit(line)).join("\n").trim().chars().take(PROSE_CHARS).collect()
}
