//! What the services take from the machine: the network, keys, threads and randomness.

use std::sync::Arc;

use forge::{Forge, hosts::Credential};
use panel::{Http, Secrets};
use rules::settings::ForgeSettings;
use url::Url;

use crate::{Error, Result};

/// What it takes to reach another server.
#[derive(Clone)]
pub(crate) struct Outbound {
    pub secrets: Secrets,
    pub http: Http,
}

impl Outbound {
    /// Sends nothing yet.
    pub fn forge(&self, settings: &ForgeSettings) -> Result<Arc<dyn Forge>> {
        let secret = |variable| {
            self.secrets
                .get(variable, format!("the forge {}", settings.name))
        };
        let credential = match (settings.app_id, &settings.app_key_env, &settings.token_env) {
            (Some(id), Some(key), _) => Credential::App {
                id,
                key: secret(key)?,
            },
            (_, _, Some(token)) => Credential::Token(secret(token)?),
            _ => return Err(Error::invalid("token_env", "is required")),
        };
        let http = self.client_for(settings.api_url.as_ref().unwrap_or(&settings.url))?;
        Ok(forge::hosts::connect(settings, credential, http)?)
    }

    pub fn client_for(&self, url: &Url) -> Result<reqwest::Client> {
        self.http.client_for(url).map_err(Error::Internal)
    }
}

/// For parsing, packing and compressing, which would stall every other task on an async worker.
/// Call it before taking the ledger's writer.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Error::internal)
}

/// 192 bits from the operating system.
pub(crate) fn random_hex() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(hex::encode(bytes))
}
