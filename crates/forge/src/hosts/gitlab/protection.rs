//! What GitLab's project settings and protected branches leave open.

use serde::Deserialize;

use crate::{Result, STATUS_NAME, User, hosts::rest::Resource};

#[derive(Deserialize)]
struct ProjectRules {
    default_branch: String,
    only_allow_merge_if_pipeline_succeeds: Option<bool>,
    allow_merge_on_skipped_pipeline: Option<bool>,
}

#[derive(Deserialize)]
struct GitlabProtection {
    push_access_levels: Vec<AccessLevel>,
    merge_access_levels: Vec<AccessLevel>,
}

/// A role, a person or a group.
#[derive(Deserialize)]
struct AccessLevel {
    access_level: Option<u32>,
    user_id: Option<u64>,
    group_id: Option<u64>,
}

const NOBODY: u32 = 0;
const MAINTAINER: u32 = 40;

pub async fn weaknesses(project: &Resource, me: &User) -> Result<Vec<String>> {
    let settings: ProjectRules = project.get().await?;
    let branch = settings.default_branch;
    let mut found = Vec::new();
    if settings.only_allow_merge_if_pipeline_succeeds != Some(true) {
        found.push(format!(
            "\"Pipelines must succeed\" is off, so a writer can merge without the {STATUS_NAME} status."
        ));
    } else if settings.allow_merge_on_skipped_pipeline == Some(true) {
        found.push(
            "Skipped pipelines count as successful, so a writer can merge by skipping one."
                .to_owned(),
        );
    }
    let protection = project.at("protected_branches").segment(&branch);
    let Some(protection) = protection.get_if_visible::<GitlabProtection>().await? else {
        found.push(format!(
            "{branch} is not protected by name, or the token may not read its protection."
        ));
        return Ok(found);
    };

    if protection
        .push_access_levels
        .iter()
        .any(|access| access.access_level != Some(NOBODY))
    {
        found.push(format!(
            "Some people may push to {branch} without a merge request."
        ));
    }
    // Maintainers can change the protection itself, so keeping them from merging would add nothing.
    let admits_writers = |access: &AccessLevel| match access.user_id {
        Some(id) => id != me.id,
        None => {
            access.group_id.is_some()
                || access
                    .access_level
                    .is_none_or(|level| level != NOBODY && level < MAINTAINER)
        }
    };
    if protection.merge_access_levels.iter().any(admits_writers) {
        found.push(format!(
            "A writer can overwrite the {STATUS_NAME} status and then merge. Let only Maintainers merge into {branch}."
        ));
    }
    Ok(found)
}
