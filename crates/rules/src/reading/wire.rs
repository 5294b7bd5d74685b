//! The JSON that models return. Evidence comes before the conclusion, because models write the keys in order.

use std::{fmt::Display, str::FromStr};

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::{Deserialize, Deserializer, de::Error};

use super::{CallKind, OpinionWord, Severity, StanceWord, Vote};
use crate::Fraction;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
#[serde(deny_unknown_fields)]
pub(super) struct RaisedFinding {
    pub path: String,
    pub line: i64,
    pub quote: String,
    pub claim: String,
    #[serde(deserialize_with = "any_case")]
    pub severity: Severity,
    pub fix: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StancesReply {
    pub stances: Vec<TakenStance>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
    #[schemars(with = "f64")]
    pub confidence: Fraction,
    /// The schema requires it, and a reply without it is still read.
    #[schemars(required, with = "String")]
    pub same_as: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct JudgeReply {
    pub path: String,
    pub quote: String,
    pub reason: String,
    #[serde(deserialize_with = "any_case")]
    pub ruling: OpinionWord,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AuditReply {
    pub path: String,
    pub quote: String,
    pub reason: String,
    pub findings: Vec<RaisedFinding>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SummaryReply {
    pub summary: String,
}

/// Some providers enforce an enum's spelling but not its case.
fn any_case<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let word = String::deserialize(deserializer)?;
    word.parse()
        .map_err(|_| D::Error::custom(format!("`{word}` is not one of the allowed words")))
}

/// The reply's schema, in the subset that every provider accepts: no references, formats, bounds or titles.
pub fn schema(kind: CallKind) -> serde_json::Value {
    let trim = RecursiveTransform(|schema: &mut Schema| {
        for keyword in ["format", "title", "description"] {
            schema.remove(keyword);
        }
    });
    let settings = SchemaSettings::default()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let generator = settings.with_transform(trim).into_generator();
    let schema = match kind {
        CallKind::Review => generator.into_root_schema_for::<ReviewReply>(),
        CallKind::Debate | CallKind::Rebuttal => generator.into_root_schema_for::<StancesReply>(),
        CallKind::Judge => generator.into_root_schema_for::<JudgeReply>(),
        CallKind::Audit => generator.into_root_schema_for::<AuditReply>(),
        CallKind::Summary => generator.into_root_schema_for::<SummaryReply>(),
    };
    schema.to_value()
}
