//! Tells from a commit's files that checks are to be expected.

use super::rest::Resource;
use crate::Result;

/// Of the services that report to any forge.
const ANYWHERE: [&str; 7] = [
    ".buildkite/pipeline.yml",
    ".circleci/config.yml",
    ".drone.yml",
    ".travis.yml",
    ".woodpecker.yml",
    "Jenkinsfile",
    "azure-pipelines.yml",
];

/// `own` are the forge's own paths, and `address` says where a path is read.
pub async fn any(own: &[&str], address: impl Fn(&str) -> Resource) -> Result<bool> {
    for path in own.iter().chain(&ANYWHERE) {
        if address(path).exists().await? {
            return Ok(true);
        }
    }
    Ok(false)
}
