//! The one small interface that GitHub, GitLab and Gitea are reached through.
//!
//! Invariant: a list is whole or an error, and a diff names every changed file or is an error.

use std::time::Duration;

use jiff::Timestamp;
use rules::{CommitId, RepoName, settings::MergeMethod};
use secrecy::SecretString;

use crate::{Comment, Inline, Review, Thread, User};

pub type Result<T> = std::result::Result<T, ForgeError>;

/// The name of the commit status, and the only one that [`Forge::checks_on`] leaves out.
pub const STATUS_NAME: &str = "empanel";

/// No message holds a credential.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ForgeError {
    /// An outage, a rate limit, or a pull request that the forge has not finished preparing.
    /// Waiting may mend it.
    #[error("{problem}")]
    Unavailable {
        problem: String,
        retry_after: Option<Duration>,
    },
    #[error("{0} was not found, or the token cannot see it")]
    NotFound(String),
    /// Asking again will not help.
    #[error("{0}")]
    Refused(String),
    /// There is nothing to review, which is nobody's fault.
    #[error("the pull request changes no files")]
    NoFiles,
}

impl ForgeError {
    /// Whether the forge would not let us, as against being down. What a token cannot see is not found.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::NotFound(_))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pull {
    pub repo: RepoName,
    pub number: u64,
    pub state: PullState,
    pub title: String,
    pub description: String,
    pub author: User,
    /// Its branch is in the repository itself, and not in a fork.
    pub has_own_branch: bool,
    pub head: CommitId,
    /// The branch that it would be merged into.
    pub target: String,
    /// A commit on `target`,  which may lag behind [`Forge::target_tip`].
    pub base: CommitId,
    pub url: String,
    pub labels: Vec<String>,
    pub created_at: Timestamp,
    /// Changes when there is anything new to read, a comment included.
    pub stamp: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PullState {
    Open,
    Draft,
    Closed,
    Merged { by: Option<User> },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Commit {
    pub id: CommitId,
    pub message: String,
    /// Of its author and its committer, as is each list below.
    pub emails: Vec<String>,
    pub names: Vec<String>,
    /// Only some forges link commits to accounts.
    pub users: Vec<User>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommitStatus {
    pub state: CheckState,
    /// Cut to the forge's limit when it is sent.
    pub description: String,
    pub link: Option<String>,
}

impl CommitStatus {
    /// All that it says, in one line.
    pub fn summary(&self) -> String {
        format!(
            "{} {} {}",
            self.state.word(),
            self.description,
            self.link.as_deref().unwrap_or_default()
        )
    }
    pub fn unreviewed() -> Self {
        Self {
            state: CheckState::Pending,
            description: "Not reviewed yet".to_owned(),
            link: None,
        }
    }
}

/// From the strictest to the most permissive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckState {
    Failure,
    Pending,
    Success,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merged {
    Done,
    /// The forge took it into a merge queue.
    Queued,
    HeadMoved,
    /// With the forge's reason, such as a conflict or a missing approval.
    NotYet(String),
}

/// What a repository or its credential has that can stop the gate from working.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pitfall {
    /// The queue asks for its status only by webhook.
    MergeQueue,
    UnreadableChecks,
    /// So a check that was superseded cannot be told from another workflow's.
    UnreadableWorkflowRuns,
    /// So the App is sent no comments.
    UnreadableIssues,
    /// So `pull_request_target` runs only under an event policy.
    Public,
    /// A new pipeline starts without our status.
    Pipelines,
}

#[async_trait::async_trait]
pub trait Forge: Send + Sync {
    /// The account that our comments appear under.
    async fn me(&self, repo: &str) -> Result<User>;

    /// Every repository that the credential has been given, but for archived ones.
    async fn repositories(&self) -> Result<Vec<String>>;

    /// The number of each open pull request, drafts included, with a stamp that changes whenever it
    /// is updated.
    async fn open_pulls(&self, repo: &str) -> Result<Vec<(u64, String)>>;

    /// The pull requests that were merged at or after that time.
    async fn merged_since(&self, repo: &str, since: Timestamp) -> Result<Vec<u64>>;

    async fn pull(&self, repo: &str, number: u64) -> Result<Pull>;

    /// The newest commit of `pull.target`, from which documents and settings are read.
    async fn target_tip(&self, pull: &Pull) -> Result<CommitId>;

    /// The diff of exactly `pull.head` against its merge base with `pull.target`; unavailable if
    /// either has moved.
    ///
    /// A file whose content the forge will not give is written with
    /// [`rules::change::diff::withheld`], and so are files that it will not even list. It is read
    /// through a [`rules::change::diff::BoundedDiff`].
    async fn diff(&self, pull: &Pull) -> Result<Vec<u8>>;

    /// The start of a file, up to one byte past `limit`. Returns None if there is no such file.
    async fn file_start(
        &self,
        repo: &str,
        commit: &str,
        path: &str,
        limit: usize,
    ) -> Result<Option<Vec<u8>>>;

    /// A whole file. Returns None if there is none, or it is larger than `limit` bytes.
    async fn file(
        &self,
        repo: &str,
        commit: &str,
        path: &str,
        limit: usize,
    ) -> Result<Option<Vec<u8>>> {
        let start = self.file_start(repo, commit, path, limit).await?;
        Ok(start.filter(|bytes| bytes.len() <= limit))
    }

    /// Whether `user` can write to `repo`. False if the forge will not say.
    async fn can_write(&self, repo: &str, user: &User) -> Result<bool>;

    async fn commits(&self, pull: &Pull) -> Result<Vec<Commit>>;

    /// Commits on which we may have set a status for `pull`, and that [`Self::commits`] may lack,
    /// such as the heads that were force-pushed away.
    async fn earlier_heads(&self, pull: &Pull) -> Result<Vec<CommitId>>;

    /// Every status of ours that `commit` has had, oldest first.
    async fn own_statuses(&self, pull: &Pull, commit: &str) -> Result<Vec<CommitStatus>>;

    /// The conversation, oldest first.
    async fn comments(&self, pull: &Pull) -> Result<Vec<Comment>>;

    /// The comments on lines.
    async fn threads(&self, pull: &Pull) -> Result<Vec<Thread>>;

    /// Those that have been submitted, oldest first.
    async fn reviews(&self, pull: &Pull) -> Result<Vec<Review>>;

    async fn default_branch(&self, repo: &str) -> Result<String>;

    /// The state of the status with our name that now gates this head, whoever set it.
    async fn standing_status(
        &self,
        repo: &str,
        number: u64,
        head: &str,
    ) -> Result<Option<CheckState>>;

    /// The language of a code block that the forge offers to apply to its comment's line and so many
    /// above. Returns None if it has no such block, or this text cannot be in one.
    fn suggestion_tag(&self, lines_above: u32, replacement: &str) -> Option<String>;

    /// Replaces the comment `id` of a thread.
    async fn edit_inline(&self, pull: &Pull, id: u64, body: &str) -> Result<()>;

    /// Resolves a thread, or opens it again. A forge that cannot refuses.
    async fn resolve(&self, pull: &Pull, thread: &Thread, is_resolved: bool) -> Result<()>;

    /// The most characters that a comment may have.
    fn comment_limit(&self) -> usize;

    /// Replaces the comment `existing`, or adds one.
    async fn write_comment(&self, pull: &Pull, existing: Option<u64>, body: &str) -> Result<()>;

    async fn write_inline(&self, pull: &Pull, inline: &Inline) -> Result<()>;

    /// Sets our status on `commit`, which is `pull.head` or a merge queue's commit. Setting it
    /// twice is harmless.
    async fn set_status(&self, pull: &Pull, commit: &str, status: &CommitStatus) -> Result<()>;

    /// Whether our own credential may set a status in `repo`. Asking changes nothing.
    async fn may_set_statuses(&self, repo: &str) -> Result<bool>;

    /// The pipeline that our status on `pull.head` has to be in, where only such a status gates.
    /// When it changes, the status must be set again.
    async fn gating_pipeline(&self, pull: &Pull) -> Result<Option<u64>>;

    /// The strictest state among the other checks on `commit`, if it has any. Those that were
    /// superseded are left out.
    async fn checks_on(&self, pull: &Pull, commit: &str) -> Result<Option<CheckState>>;

    /// Whether `commit` has the configuration of a CI that this forge is known to run.
    async fn has_ci_files(&self, repo: &str, commit: &str) -> Result<bool>;

    /// Merges only if the head is still `pull.head`, and merges no other pull request.
    async fn merge(&self, pull: &Pull, method: MergeMethod) -> Result<Merged>;

    /// The user name and the password with which git may fetch `repo`.
    async fn git_login(&self, repo: &str) -> Result<(&'static str, SecretString)>;

    /// A sentence for each way in which the default branch lets a writer overwrite our status or
    /// merge around it. Protection that the token may not read is such a sentence too.
    async fn weaknesses(&self, repo: &str) -> Result<Vec<String>>;

    async fn pitfalls(&self, repo: &str) -> Result<Vec<Pitfall>>;
}
