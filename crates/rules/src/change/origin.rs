//! Where the repository around a change can be read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{
    CommitId,
    settings::{ForgeSettings, MirrorRoom, Settings},
};

/// The commit whose tree is a review's source. It is no part of an answer's identity.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub commit: CommitId,
    pub store: Store,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Store {
    /// The git folder of a repository on this machine.
    Checkout(PathBuf),
    Mirror {
        forge: Box<ForgeSettings>,
        repo: String,
        room: MirrorRoom,
    },
}

impl Origin {
    pub fn on_forge(forge: &ForgeSettings, repo: &str, commit: &str) -> Self {
        Self {
            commit: commit.into(),
            store: Store::Mirror {
                forge: Box::new(forge.clone()),
                repo: repo.to_owned(),
                room: MirrorRoom::default(),
            },
        }
    }

    /// With the limits and the credential of `settings`, which may have been mended since the
    /// change was first submitted.
    pub fn under(mut self, settings: &Settings) -> Self {
        if let Store::Mirror { forge, room, .. } = &mut self.store {
            *room = settings.server.mirror_room();
            if let Some(now) = settings
                .forge(&forge.name)
                .filter(|now| now.url == forge.url)
            {
                **forge = now.clone();
            }
        }
        self
    }
}
