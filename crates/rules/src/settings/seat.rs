//! A model, and how to reach it.

use std::{num::NonZeroU32, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{EnvName, HeadersEnv, Model, WebUrl, is_default};
use crate::limits::{MIN_CONTEXT_TOKENS, USUAL_REPLY_TOKENS};

crate::vocabulary! {
    /// The API that an endpoint speaks, or the program that stands in for one.
    pub enum Provider {
        Openai,
        Anthropic,
        Ollama,
        #[serde(rename = "claude-code")]
        #[strum(serialize = "claude-code")]
        ClaudeCode,
    }
}

impl Provider {
    /// Whether its seats are reached through a coding agent's program, with its user's own sign-in.
    pub fn is_program(self) -> bool {
        self == Self::ClaudeCode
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

crate::vocabulary! {
    /// How a server is told what form the reply must have.
    #[derive(Default)]
    pub enum ReplyFormat {
        /// It enforces the schema.
        #[default]
        JsonSchema,
        /// It promises JSON at most, so the schema goes in the prompt.
        JsonObject,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seat {
    pub model: Model,
    pub provider: Provider,
    /// A program has none, and every other provider has one.
    pub base_url: Option<WebUrl>,
    pub api_key_env: Option<EnvName>,
    /// Read at each call, for a key that rotates.
    #[serde(default, skip_serializing_if = "is_default")]
    pub api_key_file: Option<PathBuf>,
    /// It sits only where a repository lists it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reserved: bool,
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
    /// Room for the reply, reasoning included.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reply_tokens: Option<NonZeroU32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reply_format: ReplyFormat,
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers_env: HeadersEnv,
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
    pub fn new(model: Model, provider: Provider, base_url: Option<WebUrl>) -> Self {
        Self {
            model,
            provider,
            base_url,
            api_key_env: None,
            api_key_file: None,
            reserved: false,
            role: SeatRole::Voter,
            context_tokens: Self::default_context_tokens(),
            timeout_secs: Self::default_timeout_secs(),
            concurrency: None,
            dialect: None,
            reasoning_effort: None,
            reply_tokens: None,
            reply_format: ReplyFormat::default(),
            headers_env: HeadersEnv::default(),
            price: None,
        }
    }

    fn default_context_tokens() -> u32 {
        32_000
    }

    fn default_timeout_secs() -> u32 {
        300
    }

    /// The largest context whose prompts, packed with the usual room for a reply, leave this seat
    /// its `reply_tokens`.
    pub fn context_to_pack_for(&self) -> u32 {
        let Some(reply) = self.reply_tokens else {
            return self.context_tokens;
        };
        let prompt = self.context_tokens.saturating_sub(reply.get());
        let context = prompt.saturating_add((prompt / 3).min(USUAL_REPLY_TOKENS));
        // A reply that would leave no room for a prompt cannot be meant to share the context, so it
        // comes on top.
        if context < MIN_CONTEXT_TOKENS {
            self.context_tokens
        } else {
            context.min(self.context_tokens)
        }
    }

    /// Where its calls go: an endpoint, or a program's name.
    pub fn address(&self) -> String {
        match &self.base_url {
            Some(url) => url.to_string(),
            None => self.provider.to_string(),
        }
    }

    pub fn concurrency(&self) -> u32 {
        let usual = match self.provider {
            Provider::Ollama => 1,
            Provider::ClaudeCode => 4,
            Provider::Openai | Provider::Anthropic => 8,
        };
        self.concurrency.map_or(usual, NonZeroU32::get)
    }

    pub fn dialect(&self) -> Dialect {
        let host = self.base_url.as_ref().and_then(|url| url.host_str());
        self.dialect.unwrap_or(match host.unwrap_or_default() {
            host if host.ends_with("api.openai.com") => Dialect::Openai,
            host if host.ends_with(".azure.com") => Dialect::Azure,
            "api.x.ai" => Dialect::Xai,
            "generativelanguage.googleapis.com" => Dialect::Gemini,
            "openrouter.ai" => Dialect::Openrouter,
            _ => Dialect::Compatible,
        })
    }
}
