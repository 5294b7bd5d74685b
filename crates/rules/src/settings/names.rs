//! What settings name things by: models, addresses and environment variables.

use std::{fmt, ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};
use url::Url;

/// A model's name, which is also its seat's identity: answers and scores follow the name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Model(Arc<str>);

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
        let url = Url::parse(&text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected an address that starts with http:// or https://")?;
        let has_secret = !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(name, _)| {
                ["key", "token"]
                    .iter()
                    .any(|word| name.to_lowercase().contains(word))
            });
        if has_secret {
            Err("an address must not hold a credential; name its variable instead")
        } else {
            Ok(Self(url))
        }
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
        let is_name = has(u8::is_ascii_alphabetic) && crate::is_plain(&name, "_");
        let looks_random =
            name.len() >= 24 && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
        if is_name && !looks_random {
            Ok(Self(name))
        } else {
            Err(
                "expected the name of an environment variable, such as MY_KEY, and not the secret itself",
            )
        }
    }
}

impl From<String> for Model {
    fn from(name: String) -> Self {
        Self(name.into())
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
