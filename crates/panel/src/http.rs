//! The HTTP clients that everything outbound shares.

use std::sync::{Arc, OnceLock};

use reqwest::redirect::Policy;
use url::Url;

#[derive(Debug, Clone, Default)]
pub struct Http {
    plain: Arc<OnceLock<Result<reqwest::Client, String>>>,
    tls: Arc<OnceLock<Result<reqwest::Client, String>>>,
}

impl Http {
    /// Loading the system's certificates costs more than a whole review does, so plain HTTP goes without.
    pub fn client_for(&self, url: &Url) -> Result<reqwest::Client, String> {
        let needs_tls = url.scheme() == "https";
        let client = if needs_tls { &self.tls } else { &self.plain }.get_or_init(|| {
            // A redirect would carry the key and the code to an address that nobody configured.
            let builder = reqwest::Client::builder().redirect(Policy::none());
            let builder = builder.user_agent(concat!("empanel/", env!("CARGO_PKG_VERSION")));
            if needs_tls { builder } else { builder.tls_certs_only([]) }.build().map_err(Self::describe)
        });
        client.clone()
    }

    /// The error with its causes, and without the address, which can be a secret.
    pub fn describe(error: reqwest::Error) -> String {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        itertools::join(causes, ": ")
    }
}
