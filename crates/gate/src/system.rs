//! What the services take from the machine: the network, keys, threads and randomness.

use panel::{Http, Secrets};
use url::Url;

use crate::{Error, Result};

/// What it takes to reach another server.
#[derive(Clone)]
pub(crate) struct Outbound {
    pub secrets: Secrets,
    pub http: Http,
}

impl Outbound {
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
