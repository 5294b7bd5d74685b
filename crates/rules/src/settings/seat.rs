//! A model, and how to reach it.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::{EnvName, Model, WebUrl};

crate::vocabulary! {
    /// The API that an endpoint speaks.
    pub enum Provider {
        Openai,
        Anthropic,
        Ollama,
    }
}

crate::vocabulary! {
    /// Services with OpenAI's API differ in small ways that matter.
    pub enum Dialect {
        Openai,
        Azure,
        Xai,
        Gemini,
        Openrouter,
        /// vLLM, llama.cpp and the rest.
        Compatible,
    }
}

crate::vocabulary! {
    #[derive(Default)]
    pub enum SeatRole {
        #[default]
        Voter,
        Trial,
        Judge,
        Auditor,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seat {
    pub model: Model,
    pub provider: Provider,
    pub base_url: WebUrl,
    pub api_key_env: Option<EnvName>,
    #[serde(default)]
    pub role: SeatRole,
    #[serde(default = "Seat::default_context_tokens")]
    pub context_tokens: u32,
    /// For one call, its retries included.
    #[serde(default = "Seat::default_timeout_secs")]
    pub timeout_secs: u32,
    pub concurrency: Option<NonZeroU32>,
    /// Needed only behind a proxy, where the host does not tell.
    pub dialect: Option<Dialect>,
    pub reasoning_effort: Option<String>,
    pub price: Option<Price>,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cached_input: Option<f64>,
    pub cache_write: Option<f64>,
}

impl Seat {
    pub fn new(model: Model, provider: Provider, base_url: WebUrl) -> Self {
        Self {
            model,
            provider,
            base_url,
            api_key_env: None,
            role: SeatRole::Voter,
            context_tokens: Self::default_context_tokens(),
            timeout_secs: Self::default_timeout_secs(),
            concurrency: None,
            dialect: None,
            reasoning_effort: None,
            price: None,
        }
    }

    fn default_context_tokens() -> u32 {
        32_000
    }

    fn default_timeout_secs() -> u32 {
        300
    }

    pub fn concurrency(&self) -> u32 {
        self.concurrency.map_or(if self.provider == Provider::Ollama { 1 } else { 8 }, NonZeroU32::get)
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect.unwrap_or(match self.base_url.host_str().unwrap_or_default() {
            host if host.ends_with("api.openai.com") => Dialect::Openai,
            host if host.ends_with(".azure.com") => Dialect::Azure,
            "api.x.ai" => Dialect::Xai,
            "generativelanguage.googleapis.com" => Dialect::Gemini,
            "openrouter.ai" => Dialect::Openrouter,
            _ => Dialect::Compatible,
        })
    }
}
