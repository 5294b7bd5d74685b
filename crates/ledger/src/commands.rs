//! How far each command on a pull request has got, so that it is obeyed once and answered once.

use std::collections::HashMap;

use rules::{Digest, pull::PullKey};
use serde::{Deserialize, Serialize};
use sqlx::{query, query_scalar};

use crate::{Result, Tx, View, columns::json};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandState {
    /// An appeal that waits for the verdict on this content.
    AwaitsVerdict(Digest),
    /// A question that a model is answering.
    AwaitsAnswer,
    /// It has been carried out or refused, and this is still to be told.
    AwaitsReply(String),
    Done,
}

impl View {
    /// The state of each command that has been read, by its key.
    pub async fn commands(&mut self, pull: &PullKey) -> Result<HashMap<String, CommandState>> {
        let rows = query!(
            "SELECT key, state FROM command WHERE repo = ? AND number = ?",
            pull.repo.as_str(),
            pull.number as i64
        );
        let rows = rows.fetch_all(self.db()).await?.into_iter();
        rows.map(|row| Ok((row.key, serde_json::from_str(&row.state)?)))
            .collect()
    }

    /// How many questions have been put to a model.
    pub async fn questions_asked(&mut self, pull: &PullKey) -> Result<i64> {
        let count = query_scalar!(
            "SELECT count(*) FROM command WHERE repo = ? AND number = ? AND is_question",
            pull.repo.as_str(),
            pull.number as i64
        );
        Ok(count.fetch_one(self.db()).await?)
    }
}

impl Tx {
    pub async fn set_command(
        &mut self,
        pull: &PullKey,
        key: &str,
        state: &CommandState,
    ) -> Result<()> {
        self.execute(query!(
            "INSERT INTO command VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET state = ?4",
            pull.repo.as_str(),
            pull.number as i64,
            key,
            json(state),
            *state == CommandState::AwaitsAnswer
        ))
        .await
    }
}
