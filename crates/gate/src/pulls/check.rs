//! Checks a forge and its repositories, for `doctor` and the settings page.

use rules::{
    Settings,
    people::Role,
    settings::{ForgeSettings, Mode},
};

use crate::{Actor, Check, Gate, Health, Result, doctor::check};

impl Gate {
    pub async fn examine_forge(&self, actor: &Actor, settings: &Settings, host: &ForgeSettings) -> Result<Vec<Check>> {
        actor.require(Role::Admin)?;
        let forge = match super::connect(host, &self.secrets, &self.client.http) {
            Ok(forge) => forge,
            Err(error) => return Ok(vec![check("token", Health::Broken, error)]),
        };
        let mut checks =
            vec![match host.webhook_secret_env.as_ref().map(|variable| self.secrets.get(variable, "its webhook")) {
                Some(Ok(_)) => {
                    check("webhook", Health::Good, format!("signed deliveries are taken at /webhooks/{}", host.name))
                }
                Some(Err(missing)) => check("webhook", Health::Broken, missing),
                None => check("webhook", Health::Good, format!("none; polled every {} s", host.poll_secs())),
            }];
        let repos: Vec<_> = settings.repos.iter().filter(|repo| repo.forge.as_ref() == Some(&host.name)).collect();
        if repos.is_empty() {
            checks.push(check("repository", Health::Doubtful, "none is on this forge yet, so the token was not tried"));
        }
        if settings.server.public_url.is_none() && repos.iter().any(|repo| repo.mode != Mode::Observe) {
            checks.push(check(
                "links",
                Health::Doubtful,
                "without server.public_url, statuses and comments do not link to their runs",
            ));
        }
        for repo in repos {
            let about = |subject, health, detail: String| check(subject, health, format!("{}: {detail}", repo.name));
            match async {
                Ok::<_, forge::ForgeError>((forge.me(&repo.name).await?, forge.open_pulls(&repo.name).await?))
            }
            .await
            {
                Ok((me, open)) => checks.push(about(
                    "repository",
                    Health::Good,
                    format!("{} open, read as {}, in {} mode", open.len(), me.login, repo.mode),
                )),
                Err(error) => {
                    checks.push(about("repository", Health::Broken, error.to_string()));
                    continue;
                }
            }
            if repo.mode != Mode::Observe {
                let weaknesses = forge
                    .weaknesses(&repo.name)
                    .await
                    .unwrap_or_else(|error| vec![format!("it could not be read: {error}")]);
                checks.extend(
                    weaknesses
                        .is_empty()
                        .then(|| about("protection", Health::Good, "no way around the status was found".to_owned())),
                );
                checks.extend(weaknesses.into_iter().map(|weakness| about("protection", Health::Doubtful, weakness)));
            }
        }
        Ok(checks)
    }
}
