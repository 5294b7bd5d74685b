//! Where the settings send each secret, and which of those routes a page may add.

use super::{EnvName, ForgeSettings, PRESETS, Seat, Settings, WebUrl};

/// A variable with such a name was set for Empanel to send somewhere.
const OWN_PREFIX: &str = "EMPANEL_KEY_";

#[derive(Debug, Clone)]
pub struct KeyRoute {
    /// The key of the settings that names the secret.
    pub key: &'static str,
    secret: Secret,
    /// A scheme, a host and a port.
    destination: String,
}

#[derive(Debug, Clone, PartialEq)]
enum Secret {
    Variable(EnvName),
    File(std::path::PathBuf),
    /// What a program on this machine has been signed in with.
    SignIn,
}

impl KeyRoute {
    fn new(key: &'static str, secret: Secret, url: &WebUrl) -> Self {
        Self {
            key,
            secret,
            destination: url.origin().ascii_serialization(),
        }
    }

    fn is(&self, other: &Self) -> bool {
        self.secret == other.secret && self.destination == other.destination
    }

    pub fn is_among(&self, routes: &[Self]) -> bool {
        routes.iter().any(|other| self.is(other))
    }

    /// Whether a page may use it. `stored` has the routes of every version of the settings.
    pub fn is_allowed_after(&self, stored: &[Self]) -> bool {
        let Secret::Variable(name) = &self.secret else {
            return self.is_among(stored);
        };
        let presets = PRESETS
            .iter()
            .filter_map(|preset| preset.seat("".into(), None));
        let is_new_and_own =
            name.starts_with(OWN_PREFIX) && stored.iter().all(|other| other.secret != self.secret);
        is_new_and_own
            || self.is_among(stored)
            || presets
                .into_iter()
                .any(|seat| self.is_among(&seat.key_routes()))
    }

    /// What to tell someone who may not use it.
    pub fn refusal(&self) -> String {
        let import = "run `empanel settings import` on the server";
        match &self.secret {
            Secret::Variable(name) => format!(
                "a page cannot have {name} sent to {}, where it has never gone. Put the secret in a new variable whose name starts with {OWN_PREFIX}, or {import}",
                self.destination
            ),
            Secret::File(_) => format!(
                "a page cannot have a file sent to {}; {import}",
                self.destination
            ),
            Secret::SignIn => format!("a page cannot seat a program; {import}"),
        }
    }
}

impl Seat {
    pub fn key_routes(&self) -> Vec<KeyRoute> {
        let Some(url) = &self.base_url else {
            return vec![KeyRoute {
                key: "provider",
                secret: Secret::SignIn,
                destination: format!("{} {}", self.provider, self.model),
            }];
        };
        let key = self
            .api_key_env
            .iter()
            .map(|name| ("api_key_env", Secret::Variable(name.clone())));
        let file = self
            .api_key_file
            .iter()
            .map(|path| ("api_key_file", Secret::File(path.clone())));
        let headers = self
            .headers_env
            .iter()
            .map(|(_, name)| ("headers_env", Secret::Variable(name.clone())));
        key.chain(file)
            .chain(headers)
            .map(|(key, secret)| KeyRoute::new(key, secret, url))
            .collect()
    }
}

impl ForgeSettings {
    pub fn key_routes(&self) -> Vec<KeyRoute> {
        let variables = [
            ("token_env", &self.token_env),
            ("app_key_env", &self.app_key_env),
            ("oauth_secret_env", &self.oauth_secret_env),
        ];
        let urls = Vec::from_iter(self.api_url.iter().chain([&self.url]));
        itertools::iproduct!(variables, urls)
            .filter_map(|((key, name), url)| {
                Some(KeyRoute::new(key, Secret::Variable(name.clone()?), url))
            })
            .collect()
    }
}

impl Settings {
    pub fn key_routes(&self) -> Vec<KeyRoute> {
        let oidc = self.oidc.iter().filter_map(|oidc| {
            let issuer = oidc.issuer.clone().try_into().ok()?;
            Some(KeyRoute::new(
                "client_secret_env",
                Secret::Variable(oidc.client_secret_env.clone()),
                &issuer,
            ))
        });
        let seats = self.seats.iter().flat_map(Seat::key_routes);
        seats
            .chain(self.forges.iter().flat_map(ForgeSettings::key_routes))
            .chain(oidc)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(variable: &str, url: &str) -> KeyRoute {
        let secret = Secret::Variable(variable.to_owned().try_into().unwrap());
        KeyRoute::new("api_key_env", secret, &url.to_owned().try_into().unwrap())
    }

    #[test]
    fn a_page_sends_a_variable_only_where_it_is_known_to_belong() {
        let stored = [
            route("TEAM_KEY", "https://llm.example/v1"),
            route("EMPANEL_KEY_OLD", "https://old.example"),
        ];
        for (variable, url, is_allowed) in [
            ("TEAM_KEY", "https://llm.example/other", true),
            ("TEAM_KEY", "http://llm.example/v1", false),
            ("TEAM_KEY", "https://elsewhere.example", false),
            ("DATABASE_URL", "https://llm.example/v1", false),
            ("OPENAI_API_KEY", "https://api.openai.com/v1", true),
            ("OPENAI_API_KEY", "https://api.x.ai/v1", false),
            ("EMPANEL_KEY_NEW", "https://elsewhere.example", true),
            ("EMPANEL_KEY_OLD", "https://elsewhere.example", false),
        ] {
            assert_eq!(
                route(variable, url).is_allowed_after(&stored),
                is_allowed,
                "{variable} to {url}"
            );
        }
    }
}
