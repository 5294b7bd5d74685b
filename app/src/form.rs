//! What a form holds: as typed, so that it can be shown again, and as the value that it describes.

use std::{collections::HashMap, str::FromStr};

use axum::{
    extract::{FromRequest, Request},
    http::StatusCode,
};
use gate::Error;
use itertools::Itertools;
use secrecy::SecretString;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::Refusal;

/// The query of a GET, or the body of a POST.
#[derive(Debug, Clone, Default)]
pub struct Form {
    values: HashMap<String, String>,
    pub refusal: Option<Refusal>,
}

/// One input. A dotted name reaches into a table, as in `price.input`.
#[derive(Debug, Clone, Copy)]
pub struct Input {
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub kind: Kind,
    pub is_required: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Date,
    /// With its `autocomplete` hint.
    Password(&'static str),
    Number,
    /// From 0 to 1, with a slider.
    Fraction,
    Switch,
    /// The labels for not stated, yes and no.
    Maybe([&'static str; 3]),
    /// Values and their labels.
    Choice(&'static [(&'static str, &'static str)]),
    Prose,
    Code,
    /// A list, one item to a line.
    Lines,
}

impl Input {
    pub const fn new(name: &'static str, label: &'static str, kind: Kind) -> Self {
        Self {
            name,
            label,
            help: "",
            kind,
            is_required: false,
        }
    }

    pub const fn text(name: &'static str, label: &'static str) -> Self {
        Self::new(name, label, Kind::Text)
    }

    pub const fn number(name: &'static str, label: &'static str) -> Self {
        Self::new(name, label, Kind::Number)
    }

    pub const fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }

    pub const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }
}

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let read = axum::Form::<HashMap<String, String>>::from_request(request, state).await;
        let axum::Form(values) =
            read.map_err(|rejection| Refusal::of_body(rejection.status(), rejection.body_text()))?;
        // A browser sends every line break as CRLF, which would make a pasted diff differ from the
        // same diff in a file.
        let values = values
            .into_iter()
            .map(|(name, value)| (name, value.replace("\r\n", "\n")))
            .collect();
        Ok(Self {
            values,
            refusal: None,
        })
    }
}

impl Form {
    pub fn get(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    pub fn given(&self, name: &str) -> Option<&str> {
        Some(self.get(name).trim()).filter(|value| !value.is_empty())
    }

    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .sorted()
    }

    pub fn secret(&self, name: &str) -> SecretString {
        self.get(name).into()
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Result<T, Error> {
        self.get(name)
            .trim()
            .parse()
            .map_err(|_| Error::invalid(name, "is missing, or not one of the choices"))
    }

    /// Items separated by commas or spaces.
    pub fn list(&self, name: &str) -> Vec<String> {
        self.get(name)
            .split([',', ';', ' ', '\n', '\r'])
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect()
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.values.insert(name.to_owned(), value.to_string());
        self
    }

    pub fn refused(self, error: Error) -> Self {
        Self {
            refusal: Some(error.into()),
            ..self
        }
    }

    pub fn status(&self) -> StatusCode {
        self.refusal
            .as_ref()
            .map_or(StatusCode::OK, |refusal| refusal.status)
    }

    /// Settings errors name a key in full, as in `rule.quorum` or `seat m: timeout_secs`.
    pub fn is_at_fault(&self, name: &str) -> bool {
        let field = self
            .refusal
            .as_ref()
            .and_then(|refusal| refusal.field.as_deref());
        field
            .and_then(|field| field.strip_suffix(name))
            .is_some_and(|table| table.is_empty() || table.ends_with(['.', ' ']))
    }

    /// What is wrong with this input, without the key that its label stands for.
    pub fn fault(&self, name: &str) -> Option<&str> {
        let refusal = self.refusal.as_ref().filter(|_| self.is_at_fault(name))?;
        let key = format!("{}: ", refusal.field.as_ref()?);
        Some(
            refusal
                .message
                .strip_prefix(&key)
                .unwrap_or(&refusal.message),
        )
    }

    /// The refusal's words, with the label of one of `inputs` in place of its key.
    pub fn refusal_naming(&self, inputs: &[Input]) -> Option<String> {
        let refusal = self.refusal.as_ref()?;
        let labelled = inputs
            .iter()
            .find_map(|input| Some(format!("{}: {}", input.label, self.fault(input.name)?)));
        Some(labelled.unwrap_or_else(|| refusal.message.clone()))
    }

    /// Fills `inputs` from the fields of `value`.
    pub fn showing(self, value: &impl Serialize, inputs: &[Input]) -> Self {
        let value = json!(value);
        inputs.iter().fold(self, |form, input| {
            match input.name.split('.').fold(&value, |table, key| &table[key]) {
                Value::Null => form,
                Value::String(text) => form.with(input.name, text),
                Value::Array(items) => form.with(
                    input.name,
                    items.iter().filter_map(Value::as_str).join("\n"),
                ),
                other => form.with(input.name, other),
            }
        })
    }

    /// Reads `inputs` through the same checks as a settings file. What is left blank is left out.
    pub fn read<T: DeserializeOwned>(&self, inputs: &[Input]) -> Result<T, Error> {
        let mut table = json!({});
        for input in inputs {
            let value = match (input.kind, self.given(input.name)) {
                (Kind::Switch, given) => json!(given == Some("true")),
                (Kind::Lines, given) => given
                    .unwrap_or_default()
                    .lines()
                    .map(str::trim)
                    .filter(|line| !line.is_empty())
                    .collect(),
                (_, None) if input.is_required => {
                    return Err(Error::invalid(input.name, "is required"));
                }
                (_, None) => continue,
                (Kind::Maybe(_), Some(text)) => json!(text == "true"),
                (Kind::Number | Kind::Fraction, Some(text)) => {
                    match (text.parse::<i64>(), text.parse::<f64>()) {
                        (Ok(whole), _) => json!(whole),
                        (_, Ok(number)) if number.is_finite() => json!(number),
                        _ => {
                            return Err(Error::invalid(
                                input.name,
                                "is not a number; write it like 12 or 0.75",
                            ));
                        }
                    }
                }
                (_, Some(text)) => json!(text),
            };
            *input
                .name
                .split('.')
                .fold(&mut table, |table, key| &mut table[key]) = value;
        }
        serde_path_to_error::deserialize(table).map_err(|error| {
            let (path, complaint) = (error.path().to_string(), error.inner().to_string());
            match rules::missing_field(&complaint) {
                Some(name) => Error::invalid(
                    format!("{path}.{name}").trim_start_matches('.'),
                    "is required",
                ),
                None => Error::invalid(path, rules::plain_complaint(&complaint)),
            }
        })
    }
}
