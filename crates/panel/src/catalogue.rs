//! What an endpoint says about itself, for `init` and `doctor`.

use std::time::Duration;

use rules::settings::{Dialect, Provider};
use serde_json::Value;

use crate::{Client, Endpoint, providers, transport::claude_code};

/// Words in the names of models that are not for chat. Most listings tell nothing else about them.
const NOT_FOR_CHAT: [&str; 13] = [
    "embed",
    "rerank",
    "moderation",
    "tts",
    "whisper",
    "transcribe",
    "audio",
    "realtime",
    "dall-e",
    "image",
    "sora",
    "davinci",
    "babbage",
];
/// OpenAI's models that answer only its Responses API.
const RESPONSES_ONLY: [&str; 4] = ["-pro", "-codex", "deep-research", "computer-use"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offered {
    pub model: String,
    /// Only some servers tell.
    pub context_tokens: Option<u64>,
    /// False if the listing shows that it cannot be seated.
    pub can_review: bool,
}

impl Offered {
    /// Ollama lists `name` as `name:latest`.
    pub fn is(&self, model: &str) -> bool {
        self.model.trim_end_matches(":latest") == model.trim_end_matches(":latest")
    }
}

impl Client {
    pub async fn models(&self, endpoint: &Endpoint) -> Result<Vec<Offered>, String> {
        if endpoint.seat.provider.is_program() {
            claude_code::version(endpoint).await?;
            let offer = |model: &str| Offered {
                model: model.to_owned(),
                context_tokens: None,
                can_review: true,
            };
            return Ok(claude_code::MODELS.map(offer).into());
        }
        if endpoint.seat.dialect() == Dialect::Azure {
            return Err(
                "Azure does not list your deployments, so give their names as the models"
                    .to_owned(),
            );
        }
        let path = if endpoint.seat.provider == Provider::Ollama {
            "tags"
        } else {
            "models"
        };
        Ok(offered(
            &self.describe(endpoint, path).await?,
            endpoint.seat.dialect(),
        ))
    }

    /// Returns None unless the seat is reached through a program that is installed.
    pub async fn program_version(&self, endpoint: &Endpoint) -> Option<String> {
        if !endpoint.seat.provider.is_program() {
            return None;
        }
        claude_code::version(endpoint).await.ok()
    }

    /// The context that the server really gives this seat's model. Ollama tells only once the model
    /// is loaded.
    pub async fn context_tokens(&self, endpoint: &Endpoint) -> Option<u64> {
        let path = if endpoint.seat.provider == Provider::Ollama {
            "ps"
        } else {
            "models"
        };
        let models = offered(
            &self.describe(endpoint, path).await.ok()?,
            endpoint.seat.dialect(),
        );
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
        let endpoint = &*endpoint.with_current_key().await?;
        let base = endpoint.seat.base_url.as_ref().ok_or("is required")?;
        let mut url = providers::url(base, endpoint.seat.provider, path);
        if endpoint.seat.provider == Provider::Anthropic {
            // It lists 20 unless it is asked for more.
            url.query_pairs_mut().append_pair("limit", "1000");
        }
        let response = crate::transport::fetch(
            &self.http,
            base,
            endpoint,
            &[&endpoint.seat.model],
            |http| http.get(url).timeout(Duration::from_secs(20)),
        )
        .await;
        response
            .and_then(|response| providers::envelope(&response))
            .map_err(|rejection| endpoint.conceal_in_error(rejection.failure.detail.as_str()))
    }
}

fn can_review(model: &str, entry: &Value, dialect: Dialect) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| model.contains(word));
    let takes_a_schema = entry["supported_parameters"]
        .as_array()
        .is_none_or(|taken| taken.iter().any(|one| one == "structured_outputs"));
    let needs_responses = dialect == Dialect::Openai && has_any(&RESPONSES_ONLY);
    takes_a_schema && !needs_responses && !has_any(&NOT_FOR_CHAT)
}

fn offered(listing: &Value, dialect: Dialect) -> Vec<Offered> {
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
            can_review: can_review(&model, entry, dialect),
            model,
            context_tokens: contexts.into_iter().find_map(Value::as_u64),
        })
    });
    offered.collect()
}
