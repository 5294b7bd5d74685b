//! The JSON that models return. Evidence comes before the conclusion, because models write the keys in order.
//!
//! The schemas allow no other key, and a reply that has one is still read.

use std::{fmt::Display, str::FromStr};

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

use super::{CallKind, OpinionWord, Severity, StanceWord, Tool, Vote};
use crate::Fraction;

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct ReviewReply {
    pub path: String,
    pub quote: String,
    pub reason: String,
    pub findings: Vec<RaisedFinding>,
    #[serde(deserialize_with = "any_case")]
    pub vote: Vote,
    #[schemars(with = "f64")]
    pub confidence: Fraction,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct RaisedFinding {
    pub path: String,
    pub line: i64,
    pub quote: String,
    /// The schema requires it, and a reply without it is still read.
    #[schemars(required, with = "Vec<Quoted>")]
    pub evidence: Option<Vec<Quoted>>,
    pub claim: String,
    pub fix: String,
    #[serde(default, deserialize_with = "or_none")]
    #[schemars(required, !default, with = "OfferedPatch")]
    pub patch: Option<OfferedPatch>,
    /// Last, since some models end the whole list after an item that ends in a long field.
    #[serde(deserialize_with = "any_case")]
    pub severity: Severity,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct OfferedPatch {
    pub old: String,
    pub new: String,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct Quoted {
    pub path: String,
    pub quote: String,
    #[serde(default, deserialize_with = "or_none")]
    #[schemars(required, !default, with = "i64")]
    pub line: Option<u32>,
}

/// The first field of any reply that may ask for more. It is read apart from the rest.
#[derive(Default, Deserialize)]
pub(super) struct Asking {
    #[serde(default)]
    pub lookups: Value,
}

/// What the schema asks for. [`super::Lookup`] reads any other form too, since a bad lookup fails nothing.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code)]
struct AskedLookup {
    tool: Tool,
    path: String,
    text: String,
    line: i64,
    lines: i64,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct StancesReply {
    pub stances: Vec<TakenStance>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct TakenStance {
    pub id: String,
    pub path: String,
    pub quote: String,
    pub reason: String,
    #[serde(deserialize_with = "any_case")]
    pub stance: StanceWord,
    #[serde(deserialize_with = "any_case")]
    pub severity: Severity,
    pub fixable_here: bool,
    #[serde(default, deserialize_with = "or_none")]
    #[schemars(required, !default, with = "bool")]
    pub patch_works: Option<bool>,
    #[schemars(with = "f64")]
    pub confidence: Fraction,
    /// The schema requires it, and a reply without it is still read.
    #[schemars(required, with = "String")]
    pub same_as: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct JudgeReply {
    pub path: String,
    pub quote: String,
    pub reason: String,
    #[serde(deserialize_with = "any_case")]
    pub ruling: OpinionWord,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct AuditReply {
    pub path: String,
    pub quote: String,
    pub reason: String,
    pub findings: Vec<RaisedFinding>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct SummaryReply {
    pub summary: String,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct AskReply {
    #[serde(alias = "summary")]
    pub answer: String,
}

/// Reads a field that the schema requires, and whose wrong form must not cost the reply.
fn or_none<'de, D: Deserializer<'de>, T: serde::de::DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).ok())
}

/// Some providers enforce an enum's spelling but not its case.
fn any_case<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let word = String::deserialize(deserializer)?;
    word.parse()
        .map_err(|_| D::Error::custom(format!("`{word}` is not one of the allowed words")))
}

/// The reply's schema.
pub fn schema(kind: CallKind) -> Value {
    match kind {
        CallKind::Review => schema_of::<ReviewReply>(),
        CallKind::Debate | CallKind::Rebuttal => schema_of::<StancesReply>(),
        CallKind::Judge => schema_of::<JudgeReply>(),
        CallKind::Audit => schema_of::<AuditReply>(),
        CallKind::Summary => schema_of::<SummaryReply>(),
        CallKind::Ask => schema_of::<AskReply>(),
    }
}

/// The same with `lookups` first, so that a seat decides what to check before it concludes.
pub fn schema_with_lookups(kind: CallKind) -> Value {
    let mut schema = schema(kind);
    if let Some(fields) = schema["properties"].as_object_mut() {
        fields.shift_insert(0, "lookups".into(), schema_of::<Vec<AskedLookup>>());
    }
    if let Some(required) = schema["required"].as_array_mut() {
        required.insert(0, "lookups".into());
    }
    schema
}

/// In the subset that every provider accepts: no references, formats, bounds or titles.
fn schema_of<T: JsonSchema>() -> Value {
    let trim = RecursiveTransform(|schema: &mut Schema| {
        for keyword in ["format", "title", "description"] {
            schema.remove(keyword);
        }
    });
    let settings = SchemaSettings::default()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let generator = settings.with_transform(trim).into_generator();
    generator.into_root_schema_for::<T>().to_value()
}
