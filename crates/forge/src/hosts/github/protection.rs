//! What GitHub's branch protection and rulesets leave open.

use serde::{Deserialize, de::IgnoredAny};

use crate::{
    Result, STATUS_NAME,
    hosts::{rest::Resource, wire::Repository},
};

#[derive(Deserialize)]
struct ProtectedBranch {
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Protection {
    required_status_checks: Option<Required>,
}

#[derive(Deserialize)]
struct Required {
    enforcement_level: Option<String>,
    #[serde(default)]
    checks: Vec<RequiredCheck>,
}

#[derive(Deserialize)]
struct RulesetRule {
    ruleset_id: Option<u64>,
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    required_status_checks: Vec<RequiredCheck>,
}

#[derive(Deserialize)]
struct RequiredCheck {
    context: String,
    /// Absent or -1 if anyone may set the status.
    #[serde(alias = "integration_id")]
    app_id: Option<i64>,
}

#[derive(Deserialize)]
struct Ruleset {
    /// Shown only to those who may edit it.
    bypass_actors: Option<Vec<IgnoredAny>>,
}

/// One place that requires our status.
struct Requirement {
    source: Option<i64>,
    /// Unknown if the token may not see.
    binds_everyone: Option<bool>,
}

pub async fn weaknesses(repo: &Resource, app_id: Option<u64>) -> Result<Vec<String>> {
    let Repository {
        default_branch: branch,
        ..
    } = repo.get().await?;
    let Some(ProtectedBranch { protection }) =
        repo.at("branches").at(&branch).get_if_visible().await?
    else {
        return Ok(vec![format!(
            "The token may not read the protection of {branch}."
        )]);
    };
    let mut requirements = from_rulesets(repo, &branch).await?;
    if let Some(required) = protection.and_then(|protection| protection.required_status_checks) {
        let binds_everyone = required.enforcement_level.map(|level| level == "everyone");
        requirements.extend(ours(required.checks).map(|source| Requirement {
            source,
            binds_everyone,
        }));
    }
    if requirements.is_empty() {
        return Ok(vec![format!(
            "{branch} does not require the {STATUS_NAME} status, so a writer can merge without it."
        )]);
    }

    let mut found = Vec::new();
    if !app_id.is_some_and(|id| {
        requirements
            .iter()
            .any(|requirement| requirement.source == Some(id.cast_signed()))
    }) {
        found.push(format!(
            "Any writer can overwrite the {STATUS_NAME} status. Run Empanel as a GitHub App, and require the status \
             from that App on {branch}."
        ));
    }
    match requirements
        .iter()
        .map(|requirement| requirement.binds_everyone)
        .max()
        .flatten()
    {
        Some(true) => {}
        Some(false) => found.push(format!(
            "Some people may bypass the rules of {branch}, and merge around the status."
        )),
        None => found.push(format!(
            "The token may not read who can bypass the rules of {branch}."
        )),
    }
    Ok(found)
}

async fn from_rulesets(repo: &Resource, branch: &str) -> Result<Vec<Requirement>> {
    let rules = repo.at("rules/branches").at(branch);
    // Not every plan has rulesets.
    if rules.get_if_visible::<IgnoredAny>().await?.is_none() {
        return Ok(Vec::new());
    }
    let mut requirements = Vec::new();
    for rule in rules.list::<RulesetRule>().await? {
        if let (Some(id), Some(source)) = (
            rule.ruleset_id,
            ours(rule.parameters.required_status_checks),
        ) {
            let ruleset: Option<Ruleset> = repo.at("rulesets").at(id).get_if_visible().await?;
            let binds_everyone = ruleset
                .and_then(|ruleset| ruleset.bypass_actors)
                .map(|actors| actors.is_empty());
            requirements.push(Requirement {
                source,
                binds_everyone,
            });
        }
    }
    Ok(requirements)
}

/// If our status is among `checks`, the App that it must come from.
fn ours(checks: Vec<RequiredCheck>) -> Option<Option<i64>> {
    checks
        .into_iter()
        .find(|check| check.context == STATUS_NAME)
        .map(|check| check.app_id)
}
