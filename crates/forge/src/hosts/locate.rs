//! Finds a pull request from its address, or from the variables of a CI job.

use rules::settings::{ForgeKind, ForgeSettings, WebUrl};
use serde::Deserialize;
use url::Url;

use super::wire::{Object, queued_number};

#[derive(Debug, Clone, PartialEq)]
pub struct Located {
    pub settings: ForgeSettings,
    pub repo: String,
    pub number: u64,
    /// The commit that a CI job was started for.
    pub head: Option<String>,
    /// The commit that a merge queue made of the pull request, and wants a status on.
    pub queue_commit: Option<String>,
}

pub fn from_url(url: &Url, known: &[ForgeSettings]) -> Option<Located> {
    let path = segments(url);
    let serves = |forge: &&ForgeSettings| {
        forge.url.origin() == url.origin() && path.starts_with(&segments(&forge.url))
    };
    if let Some(forge) = known
        .iter()
        .filter(serves)
        .max_by_key(|forge| segments(&forge.url).len())
    {
        let (repo, number) = split(forge.kind, &path[segments(&forge.url).len()..])?;
        return Some(Located {
            settings: forge.clone(),
            repo: repo.join("/"),
            number,
            head: None,
            queue_commit: None,
        });
    }
    [ForgeKind::Gitlab, ForgeKind::Github, ForgeKind::Gitea]
        .into_iter()
        .find_map(|kind| {
            let (before, number) = split(kind, &path)?;
            // GitLab nests groups, so a folder that it is served from cannot be told from one.
            let (folder, repo) = before.split_at(if kind == ForgeKind::Gitlab {
                0
            } else {
                before.len() - 2
            });
            let root = format!(
                "{}/{}",
                url.origin().ascii_serialization(),
                folder.join("/")
            );
            Some(Located {
                settings: unnamed(kind, root.try_into().ok()?),
                repo: repo.join("/"),
                number,
                head: None,
                queue_commit: None,
            })
        })
}

fn segments(url: &Url) -> Vec<&str> {
    url.path()
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect()
}

/// The two or more segments before a pull request's number and its marker, and that number.
fn split<'a>(kind: ForgeKind, path: &'a [&'a str]) -> Option<(&'a [&'a str], u64)> {
    let marker: &[&str] = match kind {
        ForgeKind::Github => &["pull"],
        ForgeKind::Gitlab => &["-", "merge_requests"],
        ForgeKind::Gitea => &["pulls"],
    };
    (2..path.len()).find_map(|at| {
        Some((
            &path[..at],
            path[at..].strip_prefix(marker)?.first()?.parse().ok()?,
        ))
    })
}

fn unnamed(kind: ForgeKind, url: WebUrl) -> ForgeSettings {
    ForgeSettings::new(&kind.to_string(), kind, url)
}

/// Knows GitLab CI, and the Actions of GitHub, Gitea and Forgejo.
pub fn from_ci(variable: &dyn Fn(&str) -> Option<String>) -> Result<Located, String> {
    let job = Job(variable);
    let is_set = |name| job.get(name).is_some();
    if is_set("GITLAB_CI") {
        job.gitlab()
    } else if is_set("GITEA_ACTIONS") || is_set("FORGEJO_ACTIONS") {
        // These set GitHub's variables too.
        job.actions(ForgeKind::Gitea)
    } else if is_set("GITHUB_ACTIONS") {
        job.actions(ForgeKind::Github)
    } else {
        Err("this is not a CI job: none of GITLAB_CI, GITHUB_ACTIONS, GITEA_ACTIONS and FORGEJO_ACTIONS is set".into())
    }
}

struct Job<'a>(&'a dyn Fn(&str) -> Option<String>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Event {
    Pull { pull_request: EventPull },
    Queue { merge_group: MergeGroup },
}

#[derive(Deserialize)]
struct EventPull {
    number: u64,
    head: Object,
}

#[derive(Deserialize)]
struct MergeGroup {
    head_ref: String,
    head_sha: String,
}

impl Job<'_> {
    fn gitlab(&self) -> Result<Located, String> {
        let number = self
            .need("CI_MERGE_REQUEST_IID")
            .map_err(|problem| problem + "; use a merge request pipeline")?;
        // In a merged-results pipeline, the job's own commit is a temporary merge.
        let head = self
            .need("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
            .or_else(|_| self.need("CI_COMMIT_SHA"))?;
        Ok(Located {
            settings: self.settings(ForgeKind::Gitlab, "CI_SERVER_URL", "CI_API_V4_URL")?,
            repo: self.need("CI_MERGE_REQUEST_PROJECT_PATH")?,
            number: number
                .parse()
                .map_err(|_| "CI_MERGE_REQUEST_IID is not a number")?,
            head: Some(head),
            queue_commit: None,
        })
    }

    fn actions(&self, kind: ForgeKind) -> Result<Located, String> {
        // `GITHUB_SHA` is a temporary merge, or the target's tip. Only the event has the head.
        let event = std::fs::read(self.need("GITHUB_EVENT_PATH")?).map_err(|error| {
            format!("the file that GITHUB_EVENT_PATH names cannot be read: {error}")
        })?;
        let no_pull = "the event in GITHUB_EVENT_PATH has no pull request; run the job on pull_request, pull_request_target or merge_group";
        let (number, head, queue_commit) =
            match serde_json::from_slice(&event).map_err(|_| no_pull)? {
                Event::Pull { pull_request } => {
                    (pull_request.number, Some(pull_request.head.sha), None)
                }
                Event::Queue { merge_group } => (
                    queued_number(&merge_group.head_ref).ok_or(no_pull)?,
                    None,
                    Some(merge_group.head_sha),
                ),
            };
        Ok(Located {
            settings: self.settings(kind, "GITHUB_SERVER_URL", "GITHUB_API_URL")?,
            repo: self.need("GITHUB_REPOSITORY")?,
            number,
            head,
            queue_commit,
        })
    }

    fn settings(&self, kind: ForgeKind, url: &str, api_url: &str) -> Result<ForgeSettings, String> {
        let parse =
            |name, value| WebUrl::try_from(value).map_err(|problem| format!("{name}: {problem}"));
        let api_url = self
            .get(api_url)
            .map(|value| parse(api_url, value))
            .transpose()?;
        Ok(ForgeSettings {
            api_url,
            ..unnamed(kind, parse(url, self.need(url)?)?)
        })
    }

    fn get(&self, name: &str) -> Option<String> {
        (self.0)(name).filter(|value| !value.is_empty())
    }

    fn need(&self, name: &str) -> Result<String, String> {
        self.get(name).ok_or_else(|| format!("{name} is not set"))
    }
}
