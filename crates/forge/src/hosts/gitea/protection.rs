//! What Gitea's branch protection leaves open.

use serde::Deserialize;

use crate::{
    Result, STATUS_NAME, User,
    hosts::{rest::Resource, wire::Repository},
};

/// What any reader may see.
#[derive(Deserialize)]
struct GiteaBranch {
    protected: bool,
    enable_status_check: bool,
    status_check_contexts: Option<Vec<String>>,
    effective_branch_protection_name: String,
}

/// What only an administrator of the repository may see.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ProtectionRule {
    enable_push: bool,
    unprotected_file_patterns: String,
    enable_merge_whitelist: bool,
    merge_whitelist_usernames: Option<Vec<String>>,
    merge_whitelist_teams: Option<Vec<String>>,
    /// Forgejo has the second name.
    #[serde(alias = "apply_to_admins")]
    block_admin_merge_override: bool,
}

pub async fn weaknesses(repo: &Resource, me: &User) -> Result<Vec<String>> {
    let Repository {
        default_branch: name,
        ..
    } = repo.get().await?;
    let branch: GiteaBranch = repo.at("branches").at(&name).get().await?;
    if !branch.protected {
        return Ok(vec![format!(
            "{name} is not protected, so a writer can push to it or merge without the status."
        )]);
    }
    let mut found = Vec::new();
    if !branch.enable_status_check
        || !branch
            .status_check_contexts
            .iter()
            .flatten()
            .any(|check| check == STATUS_NAME)
    {
        found.push(format!(
            "{name} does not require the {STATUS_NAME} status, so a writer can merge without it."
        ));
    }
    let rule: Option<ProtectionRule> = match branch.effective_branch_protection_name.as_str() {
        "" => None,
        rule => {
            repo.at("branch_protections")
                .segment(rule)
                .get_if_visible()
                .await?
        }
    };
    let Some(rule) = rule else {
        found.push(format!(
            "The token may not read who can push to {name} or merge into it."
        ));
        return Ok(found);
    };

    if rule.enable_push || !rule.unprotected_file_patterns.is_empty() {
        found.push(format!(
            "Some people may push to {name} without a pull request."
        ));
    }
    let others_merge = rule
        .merge_whitelist_usernames
        .iter()
        .flatten()
        .any(|login| *login != me.login)
        || rule
            .merge_whitelist_teams
            .is_some_and(|teams| !teams.is_empty());
    if !rule.enable_merge_whitelist || others_merge {
        found.push(format!(
            "A writer can overwrite the {STATUS_NAME} status and then merge. Let only {} merge into {name}.",
            me.login
        ));
    }
    if !rule.block_admin_merge_override {
        found.push(format!(
            "Administrators may merge into {name} around the status."
        ));
    }
    Ok(found)
}
