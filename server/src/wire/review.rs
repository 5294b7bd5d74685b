//! A submission, as the API takes it.

use gate::Submission;
use rules::{
    change::{Background, BaseFacts, Comment, Document},
    limits::{NAME_CHARS, WHOLE_FILE_BYTES},
    people::Identity,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MOST_IDENTITIES: usize = 1_000;
/// Each is stored while the ledger is locked.
const MOST_FILES: usize = 1_000;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewRequest {
    #[schema(min_length = 1, max_length = 300, example = "team/app")]
    repo: String,
    /// Runs with the same `repo` and `change` are revisions of one change. Without it, the diff is a change of its own.
    #[schema(min_length = 1, max_length = 300)]
    change: Option<String>,
    #[serde(default)]
    #[schema(max_length = 300)]
    title: String,
    /// A unified diff against the merge base, of at most 16 MiB.
    #[schema(
        min_length = 1,
        example = "--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-RETRIES = 2\n+RETRIES = 3\n"
    )]
    diff: String,
    /// Of the commits' authors, committers and co-authors. None of them may decide on this change.
    #[serde(default)]
    #[schema(max_items = 1000)]
    author_emails: Vec<String>,
    /// Contributors' identities on a forge, each as HOST/ID. A decider then needs an identity on that host.
    #[serde(default)]
    #[schema(max_items = 1000)]
    forge_identities: Vec<String>,
    /// Names that the seats see as "author".
    #[serde(default)]
    author_names: Vec<String>,
    #[serde(default)]
    #[schema(max_length = 100_000)]
    description: String,
    #[serde(default)]
    #[schema(max_items = 1000)]
    discussion: Vec<CommentRequest>,
    /// Changed files as they are after the change. Small ones among the first 1,000 are shown whole.
    #[serde(default)]
    files: Vec<FileRequest>,
    /// AGENTS.md, CONTRIBUTING.md, README.md and any folder's REVIEW.md, from the base revision. One above 256 KiB is left out.
    #[serde(default)]
    documents: Vec<FileRequest>,
    /// What the base revision says of the changed files. Without it, a lock file's known hosts are those in the diff.
    #[serde(default, skip_serializing_if = "BaseFacts::is_empty")]
    base: BaseFacts,
    /// Its author cannot write to the repository, so it is paid for from the outsiders' budget.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_outsider: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CommentRequest {
    #[schema(max_length = 300)]
    author: String,
    #[schema(max_length = 100_000)]
    body: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct FileRequest {
    path: String,
    text: String,
}

impl TryFrom<ReviewRequest> for Submission {
    type Error = gate::Error;

    fn try_from(request: ReviewRequest) -> Result<Self, gate::Error> {
        if request.forge_identities.len() > MOST_IDENTITIES {
            let problem = format!("has more than the limit of {MOST_IDENTITIES} identities");
            return Err(gate::Error::invalid("forge_identities", problem));
        }
        let contributors = request.forge_identities.iter().map(|identity| {
            let parts = identity
                .rsplit_once('/')
                .filter(|(host, _)| (1..=NAME_CHARS).contains(&host.len()));
            let identity =
                parts.and_then(|(host, id)| Some(Identity::forge(host, id.parse().ok()?)));
            identity.ok_or_else(|| {
                gate::Error::invalid(
                    "forge_identities",
                    "expected HOST/ID, such as github.com/123",
                )
            })
        });
        let documents = |files: Vec<FileRequest>| {
            let small = files
                .into_iter()
                .take(MOST_FILES)
                .filter(|file| file.text.len() <= WHOLE_FILE_BYTES);
            small
                .map(|file| Document {
                    path: file.path,
                    text: file.text.into(),
                })
                .collect()
        };
        let background = Background {
            title: request.title.into(),
            description: request.description.into(),
            discussion: request
                .discussion
                .into_iter()
                .map(|c| Comment {
                    author: c.author,
                    body: c.body.into(),
                })
                .collect(),
            files: documents(request.files),
            documents: documents(request.documents),
            author_names: request.author_names,
            base: request.base,
            ..Background::default()
        };
        Ok(Self {
            repo: request.repo,
            change: request.change,
            diff: request.diff.into(),
            background,
            author_emails: request.author_emails,
            contributors: contributors.collect::<Result<_, _>>()?,
            is_outsider: request.is_outsider,
            ..Self::default()
        })
    }
}

impl From<Submission> for ReviewRequest {
    fn from(submission: Submission) -> Self {
        let background = submission.background;
        let (mut author_emails, mut forge_identities) = (submission.author_emails, Vec::new());
        for identity in submission.contributors {
            let label = identity.label().to_owned();
            if identity.is_email() {
                author_emails.push(label);
            } else {
                forge_identities.push(label);
            }
        }
        let files = |files: Vec<Document>| {
            files
                .into_iter()
                .map(|f| FileRequest {
                    path: f.path,
                    text: f.text.to_string(),
                })
                .collect()
        };
        Self {
            repo: submission.repo,
            change: submission.change,
            title: background.title.to_string(),
            diff: rules::decode(&submission.diff).into_owned(),
            author_emails,
            forge_identities,
            author_names: background.author_names,
            description: background.description.to_string(),
            discussion: background
                .discussion
                .into_iter()
                .map(|c| CommentRequest {
                    author: c.author,
                    body: c.body.to_string(),
                })
                .collect(),
            files: files(background.files),
            documents: files(background.documents),
            base: background.base,
            is_outsider: submission.is_outsider,
        }
    }
}
