//! Seals a CI job's memory for its comment. The seal both signs it and hides it, since it holds
//! struck findings too.

use std::{collections::BTreeSet, io::Read};

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::{Engine, engine::general_purpose::STANDARD};
use rules::{Hasher, pull::Memory};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Names the format. A later one gets another prefix, and this one is still read.
const PREFIX: &str = "v2.";
/// This format holds only a [`Memory`].
const FIRST_PREFIX: &str = "v1.";
const MOST_BYTES: u64 = 64 << 20;

/// What a job's comment keeps for the next job.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct JobNotebook {
    pub memory: Memory,
    /// Those of the jobs whose statuses `memory` accounts for.
    pub marks: BTreeSet<String>,
}

pub(super) struct Seal {
    key: RandomizedNonceKey,
    /// The pull request, so that a notebook cannot be copied from another.
    subject: String,
}

impl Seal {
    pub fn new(secret: &SecretString, repo: &str, number: u64) -> Result<Self> {
        let key = Hasher::default()
            .field("empanel notebook")
            .field(secret.expose_secret())
            .finish();
        let key = RandomizedNonceKey::new(&AES_256_GCM, &key.0).map_err(Error::internal)?;
        Ok(Self {
            key,
            subject: format!("{}#{number}", repo.to_lowercase()),
        })
    }

    /// Within `room` characters, leaving out what it must.
    pub fn close(&self, mut notebook: JobNotebook, room: usize) -> Result<String> {
        loop {
            let json = serde_json::to_vec(&notebook).map_err(Error::internal)?;
            let mut bytes = zstd::bulk::compress(&json, 12).map_err(Error::internal)?;
            let nonce = self
                .key
                .seal_in_place_append_tag(Aad::from(&self.subject), &mut bytes)
                .map_err(Error::internal)?;
            let sealed = format!(
                "{PREFIX}{}",
                STANDARD.encode([&nonce.as_ref()[..], &bytes].concat())
            );
            if sealed.len() <= room {
                return Ok(sealed);
            }
            if !notebook.memory.shrink() {
                let problem = "this pull request has more open findings than a comment can carry; review it on a server";
                return Err(Error::conflict(problem));
            }
        }
    }

    /// Nothing if it was forged, edited, or sealed with another key or for another pull request.
    pub fn open(&self, sealed: &str) -> Option<JobNotebook> {
        if let Some(sealed) = sealed.strip_prefix(FIRST_PREFIX) {
            return Some(JobNotebook {
                memory: self.unseal(sealed)?,
                marks: BTreeSet::new(),
            });
        }
        self.unseal(sealed.strip_prefix(PREFIX)?)
    }

    fn unseal<T: serde::de::DeserializeOwned>(&self, sealed: &str) -> Option<T> {
        let mut bytes = STANDARD.decode(sealed).ok()?;
        let (nonce, body) = bytes.split_at_mut_checked(NONCE_LEN)?;
        let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
        let compressed = self
            .key
            .open_in_place(nonce, Aad::from(&self.subject), body)
            .ok()?;
        serde_json::from_reader(std::io::BufReader::new(
            zstd::Decoder::new(&*compressed).ok()?.take(MOST_BYTES),
        ))
        .ok()
    }
}
