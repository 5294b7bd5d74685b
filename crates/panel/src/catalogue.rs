//! What an endpoint says about itself, for `init` and `doctor`.

use std::time::Duration;

use rules::settings::Provider;
use serde_json::Value;

use crate::{Client, Endpoint, providers};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offered {
    pub model: String,
    /// Only some servers tell.
    pub context_tokens: Option<u64>,
}

impl Offered {
    /// Ollama lists `name` as `name:latest`.
    pub fn is(&self, model: &str) -> bool {
        self.model.trim_end_matches(":latest") == model.trim_end_matches(":latest")
    }
}

impl Client {
    pub async fn models(&self, endpoint: &Endpoint) -> Result<Vec<Offered>, String> {
        let path = if endpoint.seat.provider == Provider::Ollama {
            "tags"
        } else {
            "models"
        };
        Ok(offered(&self.describe(endpoint, path).await?))
    }

    /// The context that the server really gives this seat's model. Ollama tells only once the model
    /// is loaded.
    pub async fn context_tokens(&self, endpoint: &Endpoint) -> Option<u64> {
        let path = if endpoint.seat.provider == Provider::Ollama {
            "ps"
        } else {
            "models"
        };
        let models = offered(&self.describe(endpoint, path).await.ok()?);
        models
            .iter()
            .find(|offered| offered.is(&endpoint.seat.model))?
            .context_tokens
    }

    /// Ollama's version, if it is one that ignores the request not to truncate.
    pub async fn truncating_version(&self, endpoint: &Endpoint) -> Option<String> {
        if endpoint.seat.provider != Provider::Ollama {
            return None;
        }
        let version = self.describe(endpoint, "version").await.ok()?["version"]
            .as_str()?
            .to_owned();
        let numbers: Vec<u32> = version
            .split(['.', '-'])
            .map_while(|number| number.parse().ok())
            .collect();
        if numbers <= vec![0, 0, 0] || numbers >= vec![0, 12, 6] {
            return None;
        }
        Some(version)
    }

    async fn describe(&self, endpoint: &Endpoint, path: &str) -> Result<Value, String> {
        let mut url = providers::url(&endpoint.seat, path);
        if endpoint.seat.provider == Provider::Anthropic {
            // It lists 20 unless it is asked for more.
            url.query_pairs_mut().append_pair("limit", "1000");
        }
        let response =
            crate::transport::fetch(&self.http, endpoint, &[&endpoint.seat.model], |http| {
                http.get(url).timeout(Duration::from_secs(20))
            })
            .await;
        response
            .and_then(|response| providers::envelope(&response))
            .map_err(|rejection| endpoint.conceal_in_error(rejection.failure.detail.as_str()))
    }
}

fn offered(listing: &Value) -> Vec<Offered> {
    let entries = listing["data"]
        .as_array()
        .or(listing["models"].as_array())
        .into_iter()
        .flatten();
    let offered = entries.filter_map(|entry| {
        let contexts = [
            &entry["max_model_len"],
            &entry["context_length"],
            &entry["max_input_tokens"],
            &entry["meta"]["n_ctx"],
        ];
        let model = entry["id"].as_str().or(entry["name"].as_str())?.to_owned();
        Some(Offered {
            model,
            context_tokens: contexts.into_iter().find_map(Value::as_u64),
        })
    });
    offered.collect()
}
