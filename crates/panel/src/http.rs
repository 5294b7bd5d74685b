//! The HTTP clients that everything outbound shares.

use std::{
    net::IpAddr,
    sync::{Arc, OnceLock},
};

use reqwest::redirect::Policy;
use url::{Host, Url};

/// One client with TLS and one without, for this machine and for others. Each is built
/// when it is first needed.
#[derive(Debug, Clone, Default)]
pub struct Http {
    clients: Arc<[OnceLock<Result<reqwest::Client, String>>; 4]>,
}

fn client(needs_tls: bool, is_local: bool) -> reqwest::Result<reqwest::Client> {
    // A redirect would carry the key and the code to an address that nobody configured.
    let mut builder = reqwest::Client::builder().redirect(Policy::none());
    // Loading the system's certificates costs more than a whole review does.
    if !needs_tls {
        builder = builder.tls_certs_only([]);
    }
    // A proxy would look for the address on its own machine, and would see code that was meant
    // to stay on this one.
    if is_local {
        builder = builder.no_proxy();
    }
    builder
        .user_agent(concat!("empanel/", env!("CARGO_PKG_VERSION")))
        .build()
}

impl Http {
    pub fn client_for(&self, url: &Url) -> Result<reqwest::Client, String> {
        let (needs_tls, is_local) = (url.scheme() == "https", is_this_machine(url));
        self.clients[2 * usize::from(needs_tls) + usize::from(is_local)]
            .get_or_init(|| client(needs_tls, is_local).map_err(Self::describe))
            .clone()
    }

    /// Whether a proxy must be left out of the way to `url`.
    pub fn is_local(url: &Url) -> bool {
        is_this_machine(url)
    }

    /// The error with its causes, and without the address, which can be a secret.
    pub fn describe(error: reqwest::Error) -> String {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
            error.source()
        });
        itertools::join(causes, ": ")
    }
}

/// Servers print `0.0.0.0` as their address, and people copy it.
fn is_this_machine(url: &Url) -> bool {
    let address = match url.host() {
        Some(Host::Ipv4(address)) => IpAddr::V4(address),
        Some(Host::Ipv6(address)) => address.to_canonical(),
        Some(Host::Domain(name)) => {
            return name.trim_end_matches('.').rsplit('.').next() == Some("localhost");
        }
        None => return false,
    };
    address.is_loopback() || address.is_unspecified()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_for_this_machine_is_known() {
        let is_local = |host: &str| {
            Url::parse(&format!("http://{host}:8080/v1")).is_ok_and(|url| is_this_machine(&url))
        };
        for host in [
            "127.0.0.1",
            "127.8.0.2",
            "0.0.0.0",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "LocalHost.",
            "llm.localhost",
        ] {
            assert!(is_local(host), "{host}");
        }
        for host in [
            "192.0.2.1",
            "[2001:db8::1]",
            "localhost.example",
            "notlocalhost",
            "127.0.0.1.example",
        ] {
            assert!(!is_local(host), "{host}");
        }
    }
}
