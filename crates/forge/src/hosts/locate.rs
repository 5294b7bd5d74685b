//! Finds a pull request from its address, or from the variables of a CI job.

use std::cmp::Reverse;

use itertools::Itertools;
use rules::settings::{ForgeKind, ForgeSettings, WebUrl};
use strum::VariantArray;
use url::Url;

use super::platform;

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
    // The longest marker first, since a name in its path may be another forge's marker.
    let kinds = ForgeKind::VARIANTS.iter().copied();
    kinds
        .sorted_by_key(|kind| Reverse(platform(*kind).pull_marker().len()))
        .find_map(|kind| {
            let (before, number) = split(kind, &path)?;
            // Where groups nest, a folder that the forge is served from cannot be told from one.

            let (folder, repo) = before.split_at(if platform(kind).nests_groups() {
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
    let marker = platform(kind).pull_marker();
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

/// Finds the pull request of the CI job that has these variables.
pub fn from_ci(variable: &dyn Fn(&str) -> Option<String>) -> Result<Located, String> {
    let job = CiJob(variable);
    let found = ForgeKind::VARIANTS
        .iter()
        .find_map(|kind| platform(*kind).locate_job(&job));
    found.unwrap_or_else(|| {
        Err("this is not a CI job: none of GITLAB_CI, GITHUB_ACTIONS, GITEA_ACTIONS and FORGEJO_ACTIONS is set".into())
    })
}

/// The variables of a CI job.
pub struct CiJob<'a>(&'a dyn Fn(&str) -> Option<String>);

impl CiJob<'_> {
    /// The forge whose addresses are in the variables `url` and `api_url`.
    pub(super) fn settings(
        &self,
        kind: ForgeKind,
        url: &str,
        api_url: &str,
    ) -> Result<ForgeSettings, String> {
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

    pub(super) fn get(&self, name: &str) -> Option<String> {
        (self.0)(name).filter(|value| !value.is_empty())
    }

    pub(super) fn need(&self, name: &str) -> Result<String, String> {
        self.get(name).ok_or_else(|| format!("{name} is not set"))
    }
}
