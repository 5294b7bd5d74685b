//! Checks a forge, its repositories, and whether anyone can decide there.

use forge::{Forge, ForgeError, Pitfall};
use rules::{
    people::Role,
    settings::{ForgeSettings, Mode, Repo, Settings},
};

use super::{Broken, Check, Doctor, Doubtful, Good, check};
use crate::{Actor, Result, pulls::Signed};

impl Doctor {
    pub async fn examine_forge(
        &self,
        actor: &Actor,
        settings: &Settings,
        host: &ForgeSettings,
    ) -> Result<Vec<Check>> {
        self.require_known_routes(actor, host.key_routes()).await?;
        let forge = match self.outbound.forge(host) {
            Ok(forge) => forge,
            Err(error) => return Ok(vec![check("token", Broken, error)]),
        };
        let mut checks = vec![self.examine_webhook(host)];
        let repos: Vec<_> = settings
            .repos
            .iter()
            .filter(|repo| repo.forge.as_ref() == Some(&host.name))
            .collect();
        if repos.is_empty() {
            checks.push(match forge.repositories().await {
                Ok(seen) => check(
                    "repository",
                    Doubtful,
                    format!(
                        "none is on this forge yet. The token can see {}",
                        seen.len()
                    ),
                ),
                Err(error @ ForgeError::Unavailable { .. }) => check("address", Broken, error),
                Err(error) => check("token", Broken, error),
            });
        }
        if settings.server.public_url.is_none()
            && repos.iter().any(|repo| repo.mode != Mode::Observe)
        {
            let problem =
                "without server.public_url, statuses and comments do not link to their runs";
            checks.push(check("links", Doubtful, problem));
        }
        let mut named = Vec::new();
        for entry in repos {
            match matching(&*forge, entry).await {
                Ok(found) if !entry.is_pattern() => named.extend(found),
                Ok(found) => {
                    let health = if found.is_empty() { Broken } else { Good };
                    let detail = format!(
                        "{}: matches {} that the token can see. The first {EXAMINED} are examined",
                        entry.name,
                        found.len()
                    );
                    checks.push(check("pattern", health, detail));
                    named.extend(found.into_iter().take(EXAMINED));
                }
                Err(error) => {
                    checks.push(check("pattern", Broken, format!("{}: {error}", entry.name)))
                }
            }
        }
        for repo in &named {
            let examined = examine_repo(&*forge, host, repo).await;
            for found in examined.unwrap_or_else(|error| vec![check("repository", Broken, error)]) {
                checks.push(Check {
                    detail: format!("{}: {}", repo.name, found.detail),
                    ..found
                });
            }
        }
        Ok(checks)
    }

    fn examine_webhook(&self, host: &ForgeSettings) -> Check {
        let Some(variable) = &host.webhook_secret_env else {
            return check(
                "webhook",
                Good,
                format!("none; polled every {} s", host.poll_secs()),
            );
        };
        if let Err(missing) = self.outbound.secrets.get(variable, "its webhook") {
            return check("webhook", Broken, missing);
        }
        let path = format!("/webhooks/{}", host.name);
        match self.signatures.of(host) {
            Signed::Rightly => check("webhook", Good, "a delivery has come with this secret"),
            Signed::Wrongly => check(
                "webhook",
                Broken,
                format!(
                    "no delivery to {path} was signed with the secret in {variable}; give the forge that secret"
                ),
            ),
            Signed::RightlyThenWrongly => check(
                "webhook",
                Doubtful,
                format!(
                    "the latest delivery to {path} was not signed with the secret in {variable}, though an earlier one was"
                ),
            ),
            Signed::NoDelivery => check(
                "webhook",
                Doubtful,
                format!(
                    "nothing shows yet that the forge has this secret. Have it send a delivery to {path}, and test again on the settings page"
                ),
            ),
        }
    }

    /// Whether anyone could decide an appeal or a hold on this forge, which would otherwise show
    /// only at the first.
    pub async fn examine_deciders(&self, actor: &Actor, forge: &ForgeSettings) -> Result<Check> {
        let accounts = self
            .access
            .read(actor, Role::Admin)
            .await?
            .accounts()
            .await?;
        let operators = accounts
            .iter()
            .filter(|account| account.role >= Role::Operator && !account.disabled);
        let linked = operators.filter(|account| account.identity_on(forge.host()).is_some());
        let names: Vec<_> = linked.map(|account| account.name.as_str()).collect();
        if !names.is_empty() {
            return Ok(check(
                "appeals",
                Good,
                format!("decided by {}", names.join(", ")),
            ));
        }
        let how = format!(
            "under Settings, People, or with `empanel user add-identity NAME {} ID`",
            forge.name
        );
        let problem =
            format!("nobody can decide one until an operator has an identity here; add it {how}");
        Ok(check("appeals", Doubtful, problem))
    }
}

/// Of the repositories that one pattern matches.
const EXAMINED: usize = 5;

async fn matching(forge: &dyn Forge, entry: &Repo) -> std::result::Result<Vec<Repo>, ForgeError> {
    if !entry.is_pattern() {
        return Ok(vec![entry.clone()]);
    }
    let names = forge
        .repositories()
        .await?
        .into_iter()
        .filter(|name| entry.covers(name));
    Ok(names
        .map(|name| Repo {
            name,
            ..entry.clone()
        })
        .collect())
}

async fn examine_repo(
    forge: &dyn Forge,
    host: &ForgeSettings,
    Repo { name, mode, .. }: &Repo,
) -> std::result::Result<Vec<Check>, ForgeError> {
    let me = forge.me(name).await?;
    let open = forge.open_pulls(name).await?.len();
    let mut checks = vec![check(
        "repository",
        Good,
        format!("{open} open, read as {}, in {mode} mode", me.login),
    )];
    checks.push(match (forge.may_set_statuses(name).await?, mode) {
        (true, _) => check("write", Good, format!("{} may set a status", me.login)),
        (false, Mode::Observe) => check("write", Doubtful, "the token may not set a status, which gate mode will need"),
        (false, _) => check("write", Broken, "the token may not set a status, so nothing is gated. Give it, and its account, the right to write"),
    });
    if *mode != Mode::Observe {
        match forge.weaknesses(name).await {
            Ok(none) if none.is_empty() => checks.push(check(
                "protection",
                Good,
                "no way around the status was found",
            )),
            Ok(found) => checks.extend(
                found
                    .iter()
                    .map(|weakness| check("protection", Doubtful, weakness)),
            ),
            Err(error) => checks.push(check(
                "protection",
                Doubtful,
                format!("it could not be read: {error}"),
            )),
        }
        let (has_webhook, pitfalls) = (
            host.webhook_secret_env.is_some(),
            forge.pitfalls(name).await?,
        );
        checks.extend(
            pitfalls
                .into_iter()
                .filter_map(|pitfall| weigh(pitfall, *mode, has_webhook)),
        );
    }
    Ok(checks)
}

/// Nothing if it cannot matter to a repository that is set up so.
fn weigh(pitfall: Pitfall, mode: Mode, has_webhook: bool) -> Option<Check> {
    let (subject, health, words) = match pitfall {
        Pitfall::MergeQueue if !has_webhook => (
            "queue",
            Broken,
            "its merge queue asks for the status only by webhook; set webhook_secret_env, and send merge group events",
        ),
        Pitfall::UnreadableChecks if mode == Mode::Merge => (
            "checks",
            Broken,
            "the token cannot read checks, so nothing will be merged. No fine-grained token can; use an App or a classic token",
        ),
        Pitfall::UnreadableWorkflowRuns if mode == Mode::Merge => (
            "checks",
            Doubtful,
            "without read access to Actions, a workflow that was cancelled and run again keeps a merge waiting",
        ),
        Pitfall::UnreadableIssues => (
            "appeals",
            Doubtful,
            "the App needs read access to issues to be told of comments; until then an appeal waits for the next poll",
        ),
        Pitfall::Public => (
            "public",
            Good,
            "this server needs no more, but a CI job on pull_request_target would need an event policy that allows it",
        ),
        Pitfall::Pipelines if !has_webhook => (
            "pipelines",
            Doubtful,
            "a new pipeline lacks the status until the next poll, and could pass first; add a webhook for pipeline events",
        ),
        _ => return None,
    };
    Some(check(subject, health, words))
}
