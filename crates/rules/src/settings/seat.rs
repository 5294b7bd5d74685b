//! A model, and how to reach it.

use std::{fmt, num::NonZeroU32, ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};
use url::Url;

/// A model's name, which is also its seat's identity: answers and scores follow the name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Model(Arc<str>);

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

/// An HTTP address with no password in it, since settings are stored and shown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct WebUrl(Url);

impl WebUrl {
    /// This address with `path` added to its own.
    pub fn at(&self, path: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{path}", self.0.path().trim_end_matches('/')));
        url
    }
}

impl TryFrom<String> for WebUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected an address that starts with http:// or https://")?;
        let has_secret = !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(name, _)| name.contains("key") || name.contains("token"));
        if has_secret { Err("an address must not hold a credential; name its variable instead") } else { Ok(Self(url)) }
    }
}

/// The name of an environment variable. Its narrow form keeps a pasted key out of the ledger.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct EnvName(String);

impl TryFrom<String> for EnvName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let has = |test: fn(&u8) -> bool| name.as_bytes().iter().any(test);
        let is_name = has(u8::is_ascii_alphabetic) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let looks_random = name.len() >= 24 && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
        if is_name && !looks_random {
            Ok(Self(name))
        } else {
            Err("expected the name of an environment variable, such as MY_KEY, and not the secret itself")
        }
    }
}

impl From<&str> for Model {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

macro_rules! transparent {
    ($($name:ty => $target:ty),*) => {$(
        impl Deref for $name {
            type Target = $target;

            fn deref(&self) -> &$target {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
transparent!(Model => str, EnvName => str, WebUrl => Url);
