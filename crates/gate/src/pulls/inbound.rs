//! Learning that something happened: by signed webhook, or by polling.

use std::time::Duration;

use forge::hosts::webhook::Delivery;
use ledger::Task;
use reqwest::header::HeaderMap;
use rules::{people::Identity, pull::PullKey};

use crate::{
    Error, Pulls, Result, access,
    queue::{Again, tasks},
    stored,
};

impl Pulls {
    /// Returns once the delivery's work is safely queued. An event that is of no interest is not an
    /// error.
    pub async fn receive(&self, forge: &str, headers: &HeaderMap, body: &[u8]) -> Result<()> {
        let settings = stored::settings(&self.ledger).await?;
        let host = settings
            .forge(forge)
            .ok_or_else(|| Error::NotFound("such forge".to_owned()))?;
        let now = self.ledger.now().as_second();
        let delivery = access::signed_delivery(host, &self.outbound.secrets, headers, body, now)?;
        let (Delivery::Pull { repo, .. }
        | Delivery::Checks { repo }
        | Delivery::MergeGroup { repo, .. }) = &delivery
        else {
            return Ok(());
        };
        // One forge's secret says nothing about another's repositories.
        let Some((repo, _)) = settings
            .hosted(repo)
            .filter(|(_, owner)| owner.name == host.name)
        else {
            return Ok(());
        };
        let key = |number| PullKey {
            repo: repo.name.clone(),
            number,
        };

        let mut tx = self.ledger.write().await?;
        match delivery {
            Delivery::Pull { number, pusher, .. } => {
                if let Some(pusher) = pusher {
                    tx.note_pusher(&key(number), &Identity::forge(host.host(), pusher.id))
                        .await?;
                }
                tasks::sync(&mut tx, &repo.name, number).await?;
            }
            Delivery::MergeGroup { number, commit, .. } => {
                tasks::on_forge(&mut tx, &repo.name, Task::Vouch(key(number), commit)).await?
            }
            // A merge that waits for other checks has its sync queued already.
            Delivery::Checks { .. } => {
                for (number, _) in tx.watched(&repo.name).await? {
                    tx.hasten(&Task::Sync(key(number))).await?;
                }
            }
            Delivery::Ignored => {}
        }
        self.queue.commit(tx).await
    }

    /// Asks for a sync of each pull request that has changed, appeared or gone since the last poll.
    pub(crate) async fn poll(&self, repo: &str) -> Result<Again> {
        let Some(watched) = self
            .watched(repo)
            .await?
            .filter(|watched| watched.repo.name == repo)
        else {
            return Ok(None);
        };
        let open = watched.forge.open_pulls(repo).await?;

        let mut tx = self.ledger.write().await?;
        let known = tx.watched(repo).await?;
        for (number, stamp) in open.iter().filter(|pull| !known.contains(pull)) {
            tx.watch(
                &PullKey {
                    repo: repo.to_owned(),
                    number: *number,
                },
                Some(stamp),
                None,
            )
            .await?;
            tasks::sync(&mut tx, repo, *number).await?;
        }
        for (number, _) in known
            .iter()
            .filter(|(number, _)| !open.iter().any(|(other, _)| other == number))
        {
            tasks::sync(&mut tx, repo, *number).await?;
        }
        tx.commit().await?;
        Ok(Some(Duration::from_secs(watched.host.poll_secs().into())))
    }
}
