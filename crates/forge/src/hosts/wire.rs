//! The JSON that more than one forge sends. Gitea's is modelled on GitHub's.

use itertools::Itertools;
use jiff::Timestamp;
use rules::CommitId;
use serde::Deserialize;

use crate::{
    CheckState, Comment, Commit, CommitStatus, Edits, Pull, PullState, Review, ReviewState,
    STATUS_NAME, Thread, User,
};

#[derive(Deserialize)]
pub struct Account {
    /// Negative for Gitea's own accounts, such as that of Actions.
    id: i64,
    login: Option<String>,
    username: Option<String>,
}

impl From<Account> for User {
    fn from(account: Account) -> Self {
        Self {
            id: account.id.cast_unsigned(),
            login: account.login.or(account.username).unwrap_or_default(),
        }
    }
}

/// A deleted account is nobody that could sign in.
pub fn or_ghost(account: Option<Account>) -> User {
    account.map_or_else(
        || User {
            id: 0,
            login: "ghost".into(),
        },
        User::from,
    )
}

#[derive(Deserialize)]
pub struct Repository {
    pub default_branch: String,
    pub private: Option<bool>,
}

#[derive(Deserialize)]
pub struct Object {
    pub sha: String,
}

#[derive(Deserialize)]
pub struct Tip {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: String,
    /// Absent once a fork is deleted.
    repo: Option<RepositoryId>,
}

#[derive(PartialEq, Deserialize)]
struct RepositoryId {
    id: u64,
}

/// What someone may do in a repository.
#[derive(Deserialize)]
pub struct Permission {
    permission: String,
}

impl Permission {
    pub fn allows_writing(&self) -> bool {
        matches!(self.permission.as_str(), "write" | "admin" | "owner")
    }
}

/// The id of a commit that no repository has.
pub const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

/// One entry in the history of a commit's statuses.
#[derive(Deserialize)]
pub struct PastStatus {
    #[serde(default)]
    id: u64,
    #[serde(alias = "name")]
    context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

/// Oldest first. Forges list the newest first, but for Gitea, whose ids tell.
pub fn own_statuses(history: Vec<PastStatus>) -> Vec<CommitStatus> {
    let own = history
        .into_iter()
        .rev()
        .filter(|past| past.context == STATUS_NAME)
        .sorted_by_key(|past| past.id);
    own.map(|past| CommitStatus {
        state: CheckState::from_word(&past.state),
        description: past.description.unwrap_or_default(),
        link: past.target_url.filter(|link| !link.is_empty()),
    })
    .collect()
}

#[derive(Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub head: Tip,
    pub base: Tip,
    state: String,
    #[serde(default)]
    draft: bool,
    pub merged_at: Option<Timestamp>,
    merged_by: Option<Account>,
    title: String,
    body: Option<String>,
    user: Option<Account>,
    html_url: String,
    pub updated_at: Timestamp,
    created_at: Timestamp,
    labels: Option<Vec<ForgeLabel>>,
}

#[derive(Deserialize)]
struct ForgeLabel {
    name: String,
}

impl PullRequest {
    /// The time alone counts in seconds, and would hide the second of two quick changes.
    pub fn stamp(&self) -> String {
        let labels = self.labels.as_ref().map_or(0, Vec::len);
        format!(
            "{} {} {} {} {labels}",
            self.updated_at, self.head.sha, self.base.branch, self.draft
        )
    }

    pub fn into_pull(self, repo: &str) -> Pull {
        let stamp = self.stamp();
        // Gitea lets a reader push straight to a pull request's ref, with no fork and no branch.
        let has_own_branch = self.head.repo.is_some()
            && self.head.repo == self.base.repo
            && !self.head.branch.starts_with("refs/pull/");
        let state = match self.state.as_str() {
            _ if self.merged_at.is_some() => PullState::Merged {
                by: self.merged_by.map(User::from),
            },
            "open" if self.draft => PullState::Draft,
            "open" => PullState::Open,
            _ => PullState::Closed,
        };
        Pull {
            repo: repo.into(),
            number: self.number,
            state,
            title: self.title,
            description: self.body.unwrap_or_default(),
            author: or_ghost(self.user),
            has_own_branch,
            head: self.head.sha.into(),
            target: self.base.branch,
            base: self.base.sha.into(),
            url: self.html_url,
            labels: self
                .labels
                .into_iter()
                .flatten()
                .map(|label| label.name)
                .collect(),
            created_at: self.created_at,
            stamp,
        }
    }
}

#[derive(Deserialize)]
pub struct Note {
    pub id: u64,
    #[serde(alias = "author")]
    user: Option<Account>,
    body: Option<String>,
    created_at: String,
    updated_at: String,
}

/// Oldest first.
pub fn comments(notes: impl IntoIterator<Item = Note>) -> Vec<Comment> {
    let comments = notes.into_iter().map(|note| Comment {
        id: note.id,
        author: or_ghost(note.user),
        body: note.body.unwrap_or_default(),
        edits: if note.updated_at == note.created_at {
            Edits::None
        } else {
            Edits::Some
        },
    });
    comments.sorted_by_key(|comment| comment.id).collect()
}

/// Gathers notes into threads, by the id of the thread that each is in. Oldest first.
pub fn threads(notes: impl IntoIterator<Item = (String, Note)>) -> Vec<Thread> {
    let by_thread = notes.into_iter().into_group_map().into_iter();
    let threads = by_thread.map(|(id, notes)| Thread {
        id,
        comments: comments(notes),
    });
    threads
        .sorted_by_key(|thread| thread.comments.first().map(|first| first.id))
        .collect()
}

#[derive(Deserialize)]
pub struct ListedReview {
    pub id: u64,
    user: Option<Account>,
    state: String,
    body: Option<String>,
    commit_id: Option<CommitId>,
    /// Only Gitea has these two.
    #[serde(default)]
    dismissed: bool,
    #[serde(default)]
    pub comments_count: u64,
}

/// Those that have been submitted, oldest first. `edits` is what is known of their words.
pub fn reviews(listed: Vec<ListedReview>, edits: Edits) -> Vec<Review> {
    let listed = listed.into_iter().sorted_by_key(|review| review.id);
    let submitted = listed.filter_map(|review| {
        let state = match review.state.as_str() {
            "COMMENT" | "COMMENTED" => ReviewState::Commented,
            _ if review.dismissed => ReviewState::Dismissed,
            "DISMISSED" => ReviewState::Dismissed,
            "APPROVED" => ReviewState::Approved,
            "CHANGES_REQUESTED" | "REQUEST_CHANGES" => ReviewState::ChangesRequested,
            _ => return None,
        };
        let author = or_ghost(review.user);
        let comment = review.body.map(|body| Comment {
            id: review.id,
            author: author.clone(),
            body,
            edits,
        });
        Some(Review {
            author,
            state,
            commit: review.commit_id,
            comment,
        })
    });
    submitted.collect()
}

/// The state of the latest of our statuses in `history`.
pub fn latest_own_state(history: Vec<PastStatus>) -> Option<CheckState> {
    own_statuses(history).pop().map(|status| status.state)
}

#[derive(Deserialize)]
pub struct LinkedCommit {
    sha: String,
    commit: GitCommit,
    author: Option<ForgeLink>,
    committer: Option<ForgeLink>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ForgeLink {
    To(Account),
    Nobody {},
}

#[derive(Deserialize)]
struct GitCommit {
    message: String,
    author: Option<CommitPerson>,
    committer: Option<CommitPerson>,
}

#[derive(Deserialize)]
struct CommitPerson {
    name: Option<String>,
    email: Option<String>,
}

impl From<LinkedCommit> for Commit {
    fn from(
        LinkedCommit {
            sha,
            commit,
            author,
            committer,
        }: LinkedCommit,
    ) -> Self {
        let signatures = [commit.author, commit.committer].into_iter().flatten();
        let (names, emails): (Vec<_>, Vec<_>) = signatures
            .map(|signature| (signature.name, signature.email))
            .unzip();
        let users = [author, committer]
            .into_iter()
            .filter_map(|link| match link? {
                ForgeLink::To(account) if account.id != 0 => Some(account.into()),
                _ => None,
            });
        Self {
            id: sha.into(),
            message: commit.message,
            emails: emails.into_iter().flatten().dedup().collect(),
            names: names.into_iter().flatten().dedup().collect(),
            users: users.dedup().collect(),
        }
    }
}

/// The strictest state among the checks that are not ours, if there are any.
pub fn strictest(checks: impl IntoIterator<Item = (String, CheckState)>) -> Option<CheckState> {
    checks
        .into_iter()
        .filter(|(name, _)| name != STATUS_NAME)
        .map(|(_, state)| state)
        .min()
}

impl CheckState {
    /// As GitHub and Gitea spell it. Gitea takes any word, and lets a merge through on `warning`
    /// and `skipped`.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Failure => "failure",
            Self::Pending => "pending",
            Self::Success => "success",
        }
    }

    /// A word that we do not know is a failure.
    pub(super) fn from_word(word: &str) -> Self {
        match word {
            "success" | "skipped" | "neutral" => Self::Success,
            "pending" => Self::Pending,
            _ => Self::Failure,
        }
    }
}

#[derive(Deserialize)]
pub struct ListedRepo {
    #[serde(alias = "path_with_namespace")]
    full_name: String,
    #[serde(default)]
    archived: bool,
}

pub fn active_names(repos: Vec<ListedRepo>) -> Vec<String> {
    repos
        .into_iter()
        .filter(|repo| !repo.archived)
        .map(|repo| repo.full_name)
        .collect()
}

/// The pull request of a merge queue's branch: 12, from `refs/heads/gh-readonly-queue/main/pr-12-COMMIT`.
pub fn queued_number(head_ref: &str) -> Option<u64> {
    let name = head_ref.rsplit('/').next()?;
    name.strip_prefix("pr-")?.split('-').next()?.parse().ok()
}
