//! Starting points for the services that people seat. Model names retire within months, so none is
//! listed.

use std::num::NonZeroU32;

use super::{Model, Provider, Seat, WebUrl};

#[derive(Debug)]
pub struct Preset {
    pub name: &'static str,
    pub title: &'static str,
    pub provider: Provider,
    /// Absent where each customer has an address of their own.
    pub base_url: Option<&'static str>,
    pub api_key_env: Option<&'static str>,
    pub context_tokens: u32,
}

const fn hosted(
    name: &'static str,
    title: &'static str,
    base_url: &'static str,
    key: &'static str,
) -> Preset {
    Preset {
        api_key_env: Some(key),
        context_tokens: 120_000,
        ..local(name, title, base_url)
    }
}

const fn local(name: &'static str, title: &'static str, base_url: &'static str) -> Preset {
    Preset {
        name,
        title,
        provider: Provider::Openai,
        base_url: Some(base_url),
        api_key_env: None,
        context_tokens: 16_000,
    }
}

pub const PRESETS: &[Preset] = &[
    Preset {
        name: "claude-code",
        title: "Claude Code, with your own sign-in",
        provider: Provider::ClaudeCode,
        base_url: None,
        api_key_env: None,
        context_tokens: 120_000,
    },
    hosted(
        "openai",
        "OpenAI",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
    ),
    Preset {
        provider: Provider::Anthropic,
        ..hosted(
            "anthropic",
            "Anthropic",
            "https://api.anthropic.com",
            "ANTHROPIC_API_KEY",
        )
    },
    hosted("xai", "xAI", "https://api.x.ai/v1", "XAI_API_KEY"),
    hosted(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
    ),
    hosted(
        "openrouter",
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
    ),
    Preset {
        base_url: None,
        ..hosted("azure", "Azure OpenAI", "", "AZURE_OPENAI_API_KEY")
    },
    Preset {
        base_url: None,
        ..hosted("bedrock", "Amazon Bedrock", "", "AWS_BEARER_TOKEN_BEDROCK")
    },
    Preset {
        base_url: None,
        ..hosted("vertex", "Google Vertex AI", "", "VERTEX_ACCESS_TOKEN")
    },
    Preset {
        provider: Provider::Ollama,
        ..local("ollama", "Ollama", "http://127.0.0.1:11434")
    },
    local("vllm", "vLLM", "http://127.0.0.1:8000/v1"),
    local("llama.cpp", "llama.cpp", "http://127.0.0.1:8080/v1"),
];

impl Preset {
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.name == name)
    }

    /// Its address, with capitals for whatever each customer fills in.
    pub fn address_form(&self) -> &'static str {
        match self.name {
            "azure" => "https://RESOURCE.openai.azure.com/openai/v1",
            "bedrock" => "https://bedrock-runtime.REGION.amazonaws.com/openai/v1",
            "vertex" => {
                "https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global/endpoints/openapi"
            }
            _ => self.base_url.unwrap_or_default(),
        }
    }

    /// OpenAI advises this much for its reasoning models, which is more than the usual room.
    pub fn reply_tokens(&self) -> Option<NonZeroU32> {
        if matches!(self.name, "openai" | "azure") {
            NonZeroU32::new(25_000)
        } else {
            None
        }
    }

    /// A voting seat, or nothing if it needs an address and none is given.
    pub fn seat(&self, model: Model, base_url: Option<WebUrl>) -> Option<Seat> {
        let base_url = base_url.or_else(|| self.base_url?.to_owned().try_into().ok());
        (base_url.is_some() || self.provider.is_program()).then(|| Seat {
            api_key_env: self
                .api_key_env
                .and_then(|name| name.to_owned().try_into().ok()),
            context_tokens: self.context_tokens,
            reply_tokens: self.reply_tokens(),
            ..Seat::new(model, self.provider, base_url)
        })
    }
}
