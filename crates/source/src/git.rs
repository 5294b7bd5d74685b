//! Starts `git` on one repository, whatever the environment says of another.

use std::{
    io,
    path::Path,
    process::{Command, Stdio},
};

/// No message holds a credential.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("git could not be run, or its files could not be used: {0}")]
    Io(#[from] io::Error),
    #[error("git failed: {0}")]
    Git(String),
    #[error("the commit is not in the repository")]
    NoCommit,
    #[error("it is a partial or damaged clone, which lacks some of the commit's files")]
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

/// Ends its process when dropped, which may be in the middle of output that nobody will read.
pub(crate) struct Running(pub std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
