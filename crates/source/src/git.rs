//! Starts `git` on one repository, whatever the environment says of another.

use std::{
    io,
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

/// A git that has not ended by then is killed, and what it was reading is an outage.
const LONGEST_READ: Duration = Duration::from_mins(10);

/// No message holds a credential.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("git could not be run, or its files could not be used: {0}")]
    Io(#[from] io::Error),
    #[error("git failed: {0}")]
    Git(String),
    #[error("the commit is not in the repository")]
    NoCommit,
    #[error(
        "git stopped before it had given all of the commit's files; the clone may be partial or damaged"
    )]
    Partial,
    #[error(
        "it has more than the limit of {} files, or of folders",
        rules::limits::SOURCE_FILES
    )]
    TooManyFiles,
    #[error("its mirror would go over server.{setting}, which is {mib}")]
    TooLarge { setting: &'static str, mib: u32 },
    #[error("fetching it took more than {0} minutes")]
    TooSlow(u64),
    #[error("its run has ended")]
    Abandoned,
}

pub(crate) type Result<T> = std::result::Result<T, SourceError>;

/// It can reach no remote, so a partial clone cannot fetch behind our back.
pub(crate) fn git(git_dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.env("GIT_DIR", git_dir)
        .env("GIT_ALLOW_PROTOCOL", "none")
        .env("GIT_NO_LAZY_FETCH", "1")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_COMMON_DIR")
        .env_remove("GIT_OBJECT_DIRECTORY")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    git
}

/// A full id, which can be taken for no option or other name.
pub(crate) fn checked(commit: &str) -> Result<&str> {
    if [40, 64].contains(&commit.len()) && commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(commit)
    } else {
        Err(SourceError::NoCommit)
    }
}

/// A git whose output is being read. It is killed when this is dropped, or after [`LONGEST_READ`].
pub(crate) struct Running {
    child: Arc<Mutex<Child>>,
    /// Dropping it calls the watchdog off.
    _watchdog: mpsc::Sender<()>,
}

impl Running {
    pub fn start(command: &mut Command) -> io::Result<(Self, ChildStdout)> {
        let mut child = command.spawn()?;
        let output = child.stdout.take().ok_or_else(broken_pipe)?;
        let child = Arc::new(Mutex::new(child));
        let (watchdog, called_off) = mpsc::channel();
        let watched = child.clone();
        thread::spawn(move || {
            if called_off.recv_timeout(LONGEST_READ) == Err(RecvTimeoutError::Timeout) {
                let _ = lock(&watched).kill();
            }
        });
        Ok((
            Self {
                child,
                _watchdog: watchdog,
            },
            output,
        ))
    }

    pub fn take_input(&self) -> io::Result<ChildStdin> {
        lock(&self.child).stdin.take().ok_or_else(broken_pipe)
    }

    /// Waits for it to end, once all of its output has been read.
    pub fn has_succeeded(&self) -> io::Result<bool> {
        Ok(lock(&self.child).wait()?.success())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut child = lock(&self.child);
        let _ = child.kill();
        let _ = child.wait();
    }
}

fn lock(child: &Mutex<Child>) -> MutexGuard<'_, Child> {
    child.lock().unwrap_or_else(PoisonError::into_inner)
}

fn broken_pipe() -> io::Error {
    io::ErrorKind::BrokenPipe.into()
}
