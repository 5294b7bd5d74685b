//! Learning that something happened: by signed webhook, or by polling.

use std::time::Duration;

use forge::hosts::webhook::{self, Delivery, Rejected};
use ledger::Task;
use reqwest::header::HeaderMap;
use rules::{people::Identity, pull::PullKey};

use super::{Again, request, request_sync};
use crate::{Error, Gate, Result};

impl Gate {
    /// Returns once the delivery's work is safely queued. An event that is of no interest is not an error.
    pub async fn receive(&self, forge: &str, headers: &HeaderMap, body: &[u8]) -> Result<()> {
        let settings = self.stored_settings().await?.settings;
        let host = settings.forge(forge).ok_or_else(|| Error::NotFound("such forge".to_owned()))?;
        let secret = host.webhook_secret_env.as_ref().and_then(|variable| self.secrets.get(variable, forge).ok());
        let secret = secret.ok_or_else(|| {
            Error::Forbidden("This forge has no webhook secret set, so its webhooks are refused.".to_owned())
        })?;
        let delivery =
            webhook::read(host.kind, &secret, headers, body, self.ledger.now().as_second()).map_err(|rejected| {
                match rejected {
                    Rejected::Signature => Error::Unauthenticated("The webhook's signature is missing or wrong."),
                    Rejected::Malformed(problem) => Error::invalid("body", problem),
                }
            })?;
        let (Delivery::Pull { repo, .. } | Delivery::Checks { repo } | Delivery::MergeGroup { repo, .. }) = &delivery
        else {
            return Ok(());
        };
        // One forge's secret says nothing about another's repositories.
        let Some((repo, _)) = settings.hosted(repo).filter(|(_, owner)| owner.name == host.name) else { return Ok(()) };
        let key = |number| PullKey { repo: repo.name.clone(), number };

        let mut tx = self.ledger.write().await?;
        match delivery {
            Delivery::Pull { number, pusher, .. } => {
                if let Some(pusher) = pusher {
                    tx.note_pusher(&key(number), &Identity::forge(host.host(), pusher.id)).await?;
                }
                request_sync(&mut tx, key(number)).await?;
            }
            Delivery::MergeGroup { number, commit, .. } => {
                request(&mut tx, &repo.name, Task::Vouch(key(number), commit)).await?
            }
            // A merge that waits for other checks has its sync queued already.
            Delivery::Checks { .. } => {
                for (number, _) in tx.watched(&repo.name).await? {
                    tx.hasten(&Task::Sync(key(number))).await?;
                }
            }
            Delivery::Ignored => {}
        }
        tx.commit().await?;
        self.leases.announce_work();
        Ok(())
    }

    /// Asks for a sync of each pull request that has changed, appeared or gone since the last poll.
    pub(crate) async fn poll(&self, repo: &str) -> Result<Again> {
        let Some(watched) = self.watched(repo).await?.filter(|watched| watched.repo.name == repo) else {
            return Ok(None);
        };
        let open = watched.forge.open_pulls(repo).await?;
        let key = |number| PullKey { repo: repo.to_owned(), number };

        let mut tx = self.ledger.write().await?;
        let known = tx.watched(repo).await?;
        for (number, stamp) in open.iter().filter(|pull| !known.contains(pull)) {
            tx.watch(&key(*number), Some(stamp), None).await?;
            request_sync(&mut tx, key(*number)).await?;
        }
        for (number, _) in known.iter().filter(|(number, _)| !open.iter().any(|(other, _)| other == number)) {
            request_sync(&mut tx, key(*number)).await?;
        }
        tx.commit().await?;
        Ok(Some(Duration::from_secs(watched.host.poll_secs().into())))
    }
}
