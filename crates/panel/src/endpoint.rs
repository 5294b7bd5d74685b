//! A seat with its secrets: they go into its requests, and are taken out of whatever comes back.

use std::borrow::Cow;

use rules::settings::{EnvName, Seat};
use secrecy::{ExposeSecret, SecretString};

use crate::{MissingKey, Secrets};

/// Anything shorter turns up in honest replies by chance.
const DISTINCT_BYTES: usize = 8;
const KEY_MARK: &str = "[redacted key]";
const HEADER_MARK: &str = "[redacted header]";

/// A seat whose key and headers have been found.
#[derive(Clone)]
pub struct Endpoint {
    pub seat: Seat,
    pub(crate) key: Option<SecretString>,
    pub(crate) headers: Vec<Header>,
    /// From which a program's environment is picked.
    pub(crate) environment: Secrets,
}

#[derive(Clone)]
pub(crate) struct Header {
    pub name: String,
    pub variable: EnvName,
    pub value: SecretString,
}

impl Endpoint {
    pub fn new(seat: &Seat, secrets: &Secrets) -> Result<Self, MissingKey> {
        let key = seat
            .api_key_env
            .as_ref()
            .map(|name| secrets.get(name, format!("the seat {}", seat.model)));
        let (key, mut headers) = (key.transpose()?, Vec::new());
        for (name, variable) in seat.headers_env.iter() {
            let value = secrets.get(
                variable,
                format!("the header {name} of the seat {}", seat.model),
            )?;
            headers.push(Header {
                name: name.to_owned(),
                variable: variable.clone(),
                value,
            });
        }
        Ok(Self {
            seat: seat.clone(),
            key,
            headers,
            environment: secrets.clone(),
        })
    }

    /// This endpoint, with whatever its `api_key_file` holds now.
    pub(crate) async fn with_current_key(&self) -> Result<Cow<'_, Self>, String> {
        let Some(file) = &self.seat.api_key_file else {
            return Ok(Cow::Borrowed(self));
        };
        let fault = |cause: String| format!("api_key_file {} {cause}", file.display());
        let bytes = tokio::fs::read(file)
            .await
            .map_err(|error| fault(format!("cannot be read: {error}")))?;
        match rules::decode(&bytes).trim_start_matches('\u{feff}').trim() {
            "" => Err(fault("is empty".to_owned())),
            key => Ok(Cow::Owned(Self {
                key: Some(key.into()),
                ..self.clone()
            })),
        }
    }

    /// For any response. A value that `prompt` holds too, such as a team's name, stays: a quote or
    /// a path may need it.
    pub(crate) fn conceal_in_reply(&self, mut text: String, prompt: &[&str]) -> String {
        for (secret, mark) in self.secrets() {
            if secret.len() >= DISTINCT_BYTES
                && text.contains(&secret)
                && !prompt.iter().any(|sent| sent.contains(&secret))
            {
                text = text.replace(&secret, mark);
            }
        }
        text
    }

    /// For an error, where providers echo what they did not like, however short.
    pub(crate) fn conceal_in_error(&self, text: &str) -> String {
        let mut text = self.conceal_in_reply(text.to_owned(), &[]);
        for header in &self.headers {
            text = replace_word(&text, header.value.expose_secret(), HEADER_MARK);
        }
        text
    }

    /// Each as it is, as JSON spells it, and without a scheme such as `Bearer`.
    fn secrets(&self) -> Vec<(String, &'static str)> {
        let key = self.key.iter().map(|key| (key, KEY_MARK));
        let mut secrets = Vec::new();
        for (secret, mark) in key.chain(
            self.headers
                .iter()
                .map(|header| (&header.value, HEADER_MARK)),
        ) {
            let secret = secret.expose_secret();
            for text in
                std::iter::once(secret).chain(secret.split_once(' ').map(|(_, token)| token))
            {
                let escaped = text.replace('\\', r"\\").replace('"', r#"\""#);
                secrets.extend(
                    [escaped.replace('/', r"\/"), escaped, text.to_owned()]
                        .map(|text| (text, mark)),
                );
            }
        }
        secrets
    }
}

fn replace_word(text: &str, word: &str, mark: &str) -> String {
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            replaced.extend([&text[copied..start], mark]);
            copied = end;
        }
    }
    replaced + &text[copied..]
}
