//! Finds what has happened in a repository without being told.

use std::{collections::HashMap, time::Duration};

use forge::ForgeError;
use jiff::{SignedDuration, Timestamp};
use ledger::View;
use rules::{
    CommitId,
    pull::{Ending, PullKey, PullRevision, Trouble},
    settings::{Mode, Settings},
};

use super::{Done, Pulls, Watched};
use crate::{
    Result,
    queue::{Again, tasks},
    stored,
};

/// How far the forge's clock may be behind ours, with no merge missed.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(10);

const POLLS_PER_DISCOVERY: u32 = 5;
/// Each is a request, so a repository with more open pull requests has them checked in turns.
const STATUSES_PER_POLL: usize = 10;

impl Pulls {
    /// Asks for a sync of each pull request that has changed, appeared or gone since the last poll.
    pub(crate) async fn poll(&self, repo: &str) -> Result<Again> {
        let settings = stored::settings(&self.ledger).await?;
        // Under another spelling it has a poll of its own, and what that finds is not for this one
        // to clear.
        if settings.watched_as(repo).is_some_and(|name| name != repo) {
            return Ok(None);
        }
        self.keeping_track(repo, None, self.look(repo, &settings).await)
            .await
    }

    async fn look(&self, repo: &str, settings: &Settings) -> Result<Done> {
        let Some((entry, _)) = settings.hosted(repo) else {
            return self.stop_polling(repo).await;
        };
        if entry.is_pattern() && entry.name == repo {
            return self.discover(repo).await;
        }
        let (now, since) = (self.ledger.now(), self.unseen_since(repo).await?);
        let Some(watched) = self.watched(repo).await? else {
            return Ok(Done::default());
        };
        let open = match watched.forge.open_pulls(repo).await {
            // Nobody named it, so nobody need be told that it has gone.
            Err(ForgeError::NotFound(_)) if entry.is_pattern() => {
                return self.stop_polling(repo).await;
            }
            open => open?,
        };
        let merged = watched.forge.merged_since(repo, since).await?;

        let mut tx = self.ledger.write().await?;
        let known = tx.watched(repo).await?;
        let key = |number| PullKey::new(repo, number);
        let mut news: Vec<_> = open
            .iter()
            .filter(|pull| !known.contains(pull))
            .cloned()
            .collect();
        for number in merged {
            if !is_known_as_merged(&mut tx, &key(number)).await? {
                news.push((number, String::new()));
            }
        }
        for (number, stamp) in news {
            tx.watch(&key(number), Some(&stamp), None).await?;
            tasks::sync(&mut tx, repo, number).await?;
        }
        for (number, _) in known {
            if !open.iter().any(|(other, _)| *other == number) {
                tasks::sync(&mut tx, repo, number).await?;
            }
        }
        tx.note_poll(repo, now).await?;
        tx.commit().await?;
        if watched.repo.mode != Mode::Observe {
            let open = Vec::from_iter(open.iter().map(|(number, _)| key(*number)));
            let turn = now.as_second() as usize / watched.host.poll_secs() as usize;
            self.check_in_turn(&watched, &open, turn).await?;
            self.checked_tips
                .lock()
                .await
                .retain(|pull, _| pull.repo != repo || open.contains(pull));
        }
        Ok(Some(Duration::from_secs(watched.host.poll_secs().into())).into())
    }

    /// Looks for what no list shows, on those of the `open` pull requests whose turn it is.
    async fn check_in_turn(&self, watched: &Watched, open: &[PullKey], turn: usize) -> Result<()> {
        let mut shares = open.chunks(STATUSES_PER_POLL);
        let share = shares.nth(turn % shares.len().max(1)).unwrap_or_default();
        let mut tips = HashMap::new();
        for key in share {
            let latest = self.ledger.read().await?.latest_run_of(key).await?;
            let Some((run, revision)) = latest.and_then(|run| Some((run.id, run.pull?))) else {
                continue;
            };
            self.look_for_a_forged_status(watched, key, &revision)
                .await?;
            if stored::report_of(&self.ledger, run).await?.may_merge() {
                self.look_for_a_moved_target(watched, key, revision, &mut tips)
                    .await?;
            }
        }
        Ok(())
    }

    /// A status changes nothing else about a pull request, so no list shows it.
    async fn look_for_a_forged_status(
        &self,
        watched: &Watched,
        key: &PullKey,
        revision: &PullRevision,
    ) -> Result<()> {
        let seen = match watched
            .forge
            .standing_status(&key.repo, key.number, &revision.head)
            .await
        {
            Ok(Some(seen)) => seen,
            Ok(None) | Err(ForgeError::NotFound(_)) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        let mut tx = self.ledger.write().await?;
        super::status::check_status(&mut tx, &key.repo, &revision.head, seen).await?;
        self.queue.commit(tx).await
    }

    /// A target that has moved can give a green head another diff, and no list shows that either.
    /// `tips` remembers each target's tip through one poll.
    async fn look_for_a_moved_target(
        &self,
        watched: &Watched,
        key: &PullKey,
        revision: PullRevision,
        tips: &mut HashMap<String, CommitId>,
    ) -> Result<()> {
        let tip = match tips.get(&revision.target) {
            Some(tip) => tip.clone(),
            None => {
                let read = async {
                    watched
                        .forge
                        .target_tip(&watched.forge.pull(&key.repo, key.number).await?)
                        .await
                };
                // Its sync tells of whatever is wrong with one pull request.
                let Ok(tip) = read.await else { return Ok(()) };
                tips.insert(revision.target, tip.clone());
                tip
            }
        };
        let checked = self
            .checked_tips
            .lock()
            .await
            .insert(key.clone(), tip.clone());
        if checked.unwrap_or(revision.base) != tip {
            let mut tx = self.ledger.write().await?;
            tasks::sync(&mut tx, &key.repo, key.number).await?;
            self.queue.commit(tx).await?;
        }
        Ok(())
    }

    /// Has each repository polled that the pattern puts on its forge.
    async fn discover(&self, pattern: &str) -> Result<Done> {
        let Some(watched) = self.watched(pattern).await? else {
            return Ok(Done::default());
        };
        let mut repos = watched.forge.repositories().await?;
        let matches_none = !repos.iter().any(|repo| watched.repo.covers(repo));
        let problem = matches_none.then(|| {
            Trouble::NoMatch.with(format!(
                "The token can see {}, and none matches.",
                repos.len()
            ))
        });
        repos.retain(|repo| {
            watched
                .stored
                .settings
                .hosted(repo)
                .is_some_and(|(entry, _)| entry.name == pattern)
        });
        let mut tx = self.ledger.write().await?;
        for repo in &repos {
            tasks::poll(&mut tx, repo).await?;
        }
        self.queue.commit(tx).await?;
        let wait = watched.host.poll_secs().saturating_mul(POLLS_PER_DISCOVERY);
        Ok(Done {
            again: Some(Duration::from_secs(wait.into())),
            problem,
        })
    }

    async fn stop_polling(&self, repo: &str) -> Result<Done> {
        let mut tx = self.ledger.write().await?;
        tx.forget_polls(repo).await?;
        tx.commit().await?;
        Ok(Done::default())
    }

    /// What was merged before the first poll was never Empanel's to gate.
    async fn unseen_since(&self, repo: &str) -> Result<Timestamp> {
        let polled = self.ledger.read().await?.polled(repo).await?;
        if let Some((began, worked)) = polled {
            return Ok(began.max(worked - CLOCK_SLACK));
        }
        // Forges count in whole seconds.
        let now = self.ledger.now();
        let began = now - SignedDuration::from_nanos(now.subsec_nanosecond().into());
        let mut tx = self.ledger.write().await?;
        tx.note_poll(repo, began).await?;
        tx.commit().await?;
        Ok(began)
    }
}

async fn is_known_as_merged(view: &mut View, pull: &PullKey) -> Result<bool> {
    let Some(run) = view.latest_run_of(pull).await? else {
        return Ok(false);
    };
    Ok(view
        .ending(run.id)
        .await?
        .is_some_and(|ending| ending != Ending::Closed))
}
