//! Reads everything that a review of a pull request needs.

use forge::{Commit, Forge, Pull, publish::Publisher};
use futures_util::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use rules::{
    Digest,
    change::{
        Background, BaseFacts, Comment, Document, Origin,
        diff::{Diff, DiffError, Operation},
    },
    decode,
    limits::{DIFF_BYTES, NAME_CHARS, PROSE_CHARS, WHOLE_FILE_BYTES},
    people::{Identity, credited_address},
    pull::{PullKey, PullRevision},
    settings::ForgeSettings,
};

use crate::{Result, Submission, system::blocking};

/// Each is a request, and no pack has room for more.
const WHOLE_FILES: usize = 40;
const LATEST_COMMENTS: usize = 100;

/// A pull request's diff. One that cannot be reviewed becomes a change that holds, so that a person
/// can decide it.
pub(super) struct Fetched {
    bytes: Vec<u8>,
    pub diff: Diff,
}

impl Fetched {
    pub async fn from(forge: &dyn Forge, pull: &Pull) -> Result<Self> {
        let bytes = forge.diff(pull).await?;
        let pull = pull.clone();
        blocking(move || Self::parse(bytes, &pull)).await?
    }

    fn parse(bytes: Vec<u8>, pull: &Pull) -> Result<Self> {
        let name = match Diff::parse(&bytes) {
            Ok(diff) => return Ok(Self { bytes, diff }),
            Err(DiffError::Empty) => "(the diff is empty)",
            Err(DiffError::TooLarge) => "(the diff is over the size limit)",
            Err(_) => "(the diff cannot be parsed)",
        };
        let bytes = stand_in(name, pull);
        Ok(Self {
            diff: Diff::parse(&bytes)?,
            bytes,
        })
    }
}

/// A diff of one withheld file, whose `name` says why there is no other.
fn stand_in(name: &str, pull: &Pull) -> Vec<u8> {
    let version = Digest::of(format!("{} {}", pull.head, pull.target));
    let withheld = rules::change::diff::withheld(&version.to_string());
    format!("diff --git a/{name} b/{name}\n{withheld}").into_bytes()
}

/// What a submission says of the pull request itself, with the opener as its only contributor.
pub(super) fn unread(host: &ForgeSettings, pull: &Pull) -> Submission {
    let key = PullKey::new(&pull.repo, pull.number);
    Submission {
        change: Some(key.change().to_string()),
        repo: key.repo.to_string(),
        diff: stand_in("(the diff was not read)", pull),
        background: Background {
            title: rules::one_line(&pull.title, NAME_CHARS).into(),
            ..Background::default()
        },
        author: Some(pull.author.login.clone()),
        contributors: vec![Identity::forge(host.host(), pull.author.id)],
        ..Submission::default()
    }
}

/// Whoever the commits name, by address and by account.
pub(super) fn credited<'a>(
    host: &str,
    commits: impl IntoIterator<Item = &'a Commit>,
) -> Vec<Identity> {
    let named = commits.into_iter().flat_map(|commit| {
        let emails = commit
            .emails
            .iter()
            .cloned()
            .chain(commit.message.lines().filter_map(credited_address));
        let emails = emails
            .filter(|email| !email.trim().is_empty())
            .map(|email| Identity::email(&email));
        emails.chain(
            commit
                .users
                .iter()
                .map(|user| Identity::forge(host, user.id)),
        )
    });
    named.unique().collect()
}

/// With the opener as its only contributor so far.
pub(super) async fn submission(
    forge: &dyn Forge,
    host: &ForgeSettings,
    pull: &Pull,
    fetched: &Fetched,
    commits: &[Commit],
    publisher: &Publisher<'_>,
) -> Result<Submission> {
    let edited = fetched
        .diff
        .files
        .iter()
        .filter(|file| !matches!(file.operation, Operation::Add | Operation::Delete));
    let edited = edited
        .filter(|file| !file.hunks().is_empty())
        .map(|file| file.path.clone())
        .take(WHOLE_FILES);
    let clipped = |text: &str| text.chars().take(PROSE_CHARS).collect::<String>().into();
    let discussion = publisher
        .discussion()
        .filter(|comment| forge::command::parse(&comment.body).is_empty())
        .tail(LATEST_COMMENTS)
        .map(|said| Comment {
            author: rules::one_line(&said.author.login, NAME_CHARS),
            body: clipped(&said.body),
        })
        .collect();
    let names = commits
        .iter()
        .flat_map(|commit| &commit.names)
        .chain([&pull.author.login]);
    let known = unread(host, pull);
    let tip = forge.target_tip(pull).await?;
    let diff = &fetched.diff;
    let telling = files(forge, pull, &tip, BaseFacts::paths_for(diff), DIFF_BYTES).await?;
    let mut documents = files(
        forge,
        pull,
        &tip,
        Background::documents_for(diff),
        WHOLE_FILE_BYTES,
    )
    .await?;
    let linked = documents.iter().filter_map(Document::link_target).collect();
    documents.extend(files(forge, pull, &tip, linked, WHOLE_FILE_BYTES).await?);
    // Only a writer can fill a branch of the repository itself, whoever proposes it.
    let is_writers_code = pull.has_own_branch || forge.can_write(&pull.repo, &pull.author).await?;
    let background = Background {
        description: clipped(&pull.description),
        discussion,
        author_names: names.unique().cloned().collect(),
        files: files(forge, pull, &pull.head, edited.collect(), WHOLE_FILE_BYTES).await?,
        documents,
        base: BaseFacts::read(diff, &telling),
        ..known.background
    };
    Ok(Submission {
        diff: fetched.bytes.clone(),
        background,
        is_outsider: !is_writers_code,
        source: Some(Origin::on_forge(host, &pull.repo, &pull.head)),
        ..known
    })
}

pub(super) fn revision(pull: &Pull) -> PullRevision {
    PullRevision {
        number: pull.number,
        url: pull.url.clone(),
        head: pull.head.clone(),
        target: pull.target.clone(),
        base: pull.base.clone(),
        last_comment: 0,
        idle_commits: Vec::new(),
        bystanders: Vec::new(),
        hearing: 0,
    }
}

/// Those of `paths` that are files of at most `limit` bytes in `commit`.
async fn files(
    forge: &dyn Forge,
    pull: &Pull,
    commit: &str,
    paths: Vec<String>,
    limit: usize,
) -> Result<Vec<Document>> {
    let fetches = paths.into_iter().map(|path| async move {
        let bytes = forge.file(&pull.repo, commit, &path, limit).await?;
        Ok::<_, crate::Error>(bytes.map(|bytes| Document {
            text: decode(&bytes).into(),
            path,
        }))
    });
    let files: Vec<_> = stream::iter(fetches.collect::<Vec<_>>())
        .buffered(4)
        .try_collect()
        .await?;
    Ok(files.into_iter().flatten().collect())
}
