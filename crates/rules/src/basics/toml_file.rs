//! Reads a file that a person wrote in TOML.

use serde::de::DeserializeOwned;

/// An error is where, as in `rule.quorum (line 3)`, and what. The line itself is never given: it
/// may hold a pasted key.
pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, (String, String)> {
    let line = |error: &toml::de::Error| {
        let before = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        format!("line {}", before.matches('\n').count() + 1)
    };
    let document = toml::Deserializer::parse(text)
        .map_err(|error| (line(&error), error.message().to_owned()))?;
    serde_path_to_error::deserialize(document).map_err(|error| {
        let place = match error.path().iter().next() {
            Some(_) => format!("{} ({})", error.path(), line(error.inner())),
            None => line(error.inner()),
        };
        (place, super::plain_complaint(error.inner().message()))
    })
}
