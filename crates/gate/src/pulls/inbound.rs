//! Signed webhooks.
//!
//! Invariant: strangers can make the server hold no more than [`Room`] has. A signature is checked as
//! the body goes by, so a delivery that there was no room for still counts, as a reason to poll.
//! Who pushed, and a merge queue's request, are then lost.

use std::sync::Arc;

use forge::hosts::webhook::{Delivery, Signature};
use ledger::{Task, Tx};
use reqwest::header::HeaderMap;
use rules::{
    people::Identity,
    pull::PullKey,
    settings::{ForgeSettings, Settings},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Error, Pulls, Result, access, queue::tasks, stored};

/// Nearly every delivery is smaller.
const USUAL_BYTES: usize = 128 << 10;
/// What it costs to keep a piece, besides its bytes.
const PIECE_BYTES: usize = 96;

/// For all unverified bodies together, in bytes. Large ones cannot crowd out usual ones.
pub(super) struct DeliveryRoom {
    beginnings: Arc<Semaphore>,
    rests: Arc<Semaphore>,
}

/// A delivery whose body is still arriving.
pub struct Incoming<'a> {
    room: &'a DeliveryRoom,
    settings: Settings,
    host: ForgeSettings,
    headers: &'a HeaderMap,
    signature: Signature,
    length: usize,
    /// Nothing once a piece has found no room.
    pieces: Option<Vec<(Vec<u8>, OwnedSemaphorePermit)>>,
}

impl Default for DeliveryRoom {
    fn default() -> Self {
        Self {
            beginnings: Arc::new(Semaphore::new(32 << 20)),
            rests: Arc::new(Semaphore::new(16 << 20)),
        }
    }
}

impl Incoming<'_> {
    /// Takes the next piece of the body, and gives the length so far.
    pub fn add(&mut self, piece: &[u8]) -> usize {
        self.signature.cover(piece);
        self.length += piece.len();
        self.pieces = self.pieces.take().and_then(|mut pieces| {
            let room = if self.length <= USUAL_BYTES {
                &self.room.beginnings
            } else {
                &self.room.rests
            };
            let bytes = u32::try_from(piece.len() + PIECE_BYTES).ok()?;
            let permit = room.clone().try_acquire_many_owned(bytes).ok()?;
            pieces.push((piece.to_vec(), permit));
            Some(pieces)
        });
        self.length
    }
}

impl Pulls {
    /// Begins to receive a delivery. It fails at once if the headers cannot be the forge's.
    pub async fn expect<'a>(&'a self, forge: &str, headers: &'a HeaderMap) -> Result<Incoming<'a>> {
        let settings = stored::settings(&self.ledger).await?;
        let host = settings
            .forge(forge)
            .ok_or_else(|| Error::NotFound("such forge".to_owned()))?;
        let now = self.ledger.now().as_second();
        let signature = match access::claimed_signature(host, &self.outbound.secrets, headers, now)
        {
            Ok(signature) => signature,
            Err(refusal) => return self.signatures.note(host, Err(refusal)),
        };
        Ok(Incoming {
            room: &self.room_for_deliveries,
            signature,
            host: host.clone(),
            settings,
            headers,
            length: 0,
            pieces: Some(Vec::new()),
        })
    }

    /// Queues the work of a delivery whose body is whole. An event of no interest is not an error.
    pub async fn accept(&self, incoming: Incoming<'_>) -> Result<()> {
        let Incoming {
            settings,
            host,
            headers,
            signature,
            pieces,
            ..
        } = incoming;
        let verified = self.signatures.note(&host, signature.verify())?;
        // One forge's secret says nothing about another's repositories.
        let own = settings
            .watched()
            .filter(|repo| repo.forge.as_ref() == Some(&host.name));
        let Some(pieces) = pieces else {
            let mut tx = self.ledger.write().await?;
            for repo in own {
                tasks::poll(&mut tx, &repo.name).await?;
            }
            return self.queue.commit(tx).await;
        };

        let body: Vec<u8> = pieces.into_iter().flat_map(|(piece, _)| piece).collect();
        let delivery = verified.read(host.kind, headers, &body)?;
        let is_its_own = |repo: &&str| {
            settings
                .hosted(repo)
                .is_some_and(|(_, forge)| forge.name == host.name)
        };
        let named = delivery
            .repo()
            .filter(is_its_own)
            .and_then(|repo| settings.watched_as(repo));
        let Some(repo) = named.map(str::to_owned) else {
            return Ok(());
        };
        let mut tx = self.ledger.write().await?;
        act_on(&mut tx, delivery, &repo, &host).await?;
        self.queue.commit(tx).await
    }
}

async fn act_on(tx: &mut Tx, delivery: Delivery, repo: &str, host: &ForgeSettings) -> Result<()> {
    let key = |number| PullKey::new(repo, number);
    match delivery {
        Delivery::Pull { number, pusher, .. } => {
            if let Some(pusher) = pusher {
                tx.note_pusher(&key(number), &Identity::forge(host.host(), pusher.id))
                    .await?;
            }
            tasks::sync(tx, repo, number).await?;
        }
        Delivery::MergeGroup { number, commit, .. } => {
            tasks::on_forge(tx, repo, Task::CheckMergeQueue(key(number), commit)).await?
        }
        // A merge that waits for other checks has its sync queued already.
        Delivery::Checks { .. } => {
            for (number, _) in tx.watched(repo).await? {
                tx.make_due(&Task::Sync(key(number))).await?;
            }
        }
        Delivery::OwnStatus { commit, state, .. } => {
            super::status::check_status(tx, repo, &commit, state).await?
        }
        Delivery::Pipeline { .. } => tasks::poll(tx, repo).await?,
        Delivery::Ignored => {}
    }
    Ok(())
}
