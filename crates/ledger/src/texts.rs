//! Moves free text out of an entry's body and into the text store, and back.

use std::collections::HashMap;

use jiff::Timestamp;
use rules::{Digest, Text};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use sqlx::{QueryBuilder, SqliteConnection};

use crate::{Error, Result, View, day};

/// The keys that [`Text`] is serialised under.
const PRESENT: &str = "$text";
const ABSENT: &str = "$ref";
/// Each size of batch is a statement of its own in the cache.
const TEXTS_PER_INSERT: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Texts {
    Load,
    /// Leaves every [`Text`] absent, which is all that counting needs.
    Omit,
}

/// Calls `visit` on every object that holds only a string under `key`.
fn each(value: &mut Value, key: &str, visit: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Object(fields) if fields.len() == 1 && fields.get(key).is_some_and(Value::is_string) => visit(value),
        Value::Object(fields) => fields.values_mut().for_each(|field| each(field, key, visit)),
        Value::Array(items) => items.iter_mut().for_each(|item| each(item, key, visit)),
        _ => {}
    }
}

/// The hashes that a stored body refers to.
pub(crate) fn references(body: &mut Value) -> Vec<String> {
    let mut hashes = Vec::new();
    each(body, ABSENT, &mut |text| hashes.extend(text[ABSENT].as_str().map(str::to_owned)));
    hashes
}

pub(crate) async fn store(
    db: &mut SqliteConnection,
    body: &mut Value,
    now: Timestamp,
    is_lasting: impl Fn(Digest) -> bool,
) -> Result<()> {
    let mut texts = HashMap::new();
    each(body, PRESENT, &mut |value| {
        if let Value::String(text) = value[PRESENT].take() {
            let digest = Digest::of(&text);
            *value = json!({ABSENT: digest});
            texts.insert(digest, text);
        }
    });
    if texts.is_empty() {
        return Ok(());
    }
    let known = sqlx::query_as(
        "SELECT lower(hex(hash)), used_on, lasting FROM text WHERE hash IN (SELECT unhex(value) FROM json_each(?))",
    );
    let known: Vec<(String, i64, bool)> =
        known.bind(json!(Vec::from_iter(texts.keys())).to_string()).fetch_all(&mut *db).await?;
    for (hash, used_on, lasting) in known {
        let digest = crate::parsed(&hash)?;
        texts.remove(&digest);
        if !lasting && (used_on < day(now) || is_lasting(digest)) {
            let refresh = sqlx::query("UPDATE text SET used_on = ?, lasting = ? WHERE hash = unhex(?)");
            refresh.bind(day(now)).bind(is_lasting(digest)).bind(hash).execute(&mut *db).await?;
        }
    }
    let mut compressor = zstd::bulk::Compressor::new(3).map_err(unusable)?;
    for batch in Vec::from_iter(texts).chunks(TEXTS_PER_INSERT) {
        let bodies = batch.iter().map(|(digest, text)| Ok((*digest, compressor.compress(text.as_bytes())?)));
        let bodies = bodies.collect::<std::io::Result<Vec<_>>>().map_err(unusable)?;
        let mut insert = QueryBuilder::new("INSERT INTO text ");
        insert.push_values(bodies, |mut row, (digest, body)| {
            row.push_bind(digest.0.to_vec()).push_bind(day(now)).push_bind(is_lasting(digest)).push_bind(body);
        });
        insert.build().execute(&mut *db).await?;
    }
    Ok(())
}

pub(crate) async fn restore(db: &mut SqliteConnection, body: &mut Value) -> Result<()> {
    let hashes = references(body);
    if hashes.is_empty() {
        return Ok(());
    }
    let stored =
        sqlx::query_as("SELECT lower(hex(hash)), body FROM text WHERE hash IN (SELECT unhex(value) FROM json_each(?))");
    let stored: Vec<(String, Vec<u8>)> = stored.bind(json!(hashes).to_string()).fetch_all(db).await?;
    let texts =
        stored.into_iter().map(|(hash, body)| Ok((hash, inflate(&body)?))).collect::<Result<HashMap<_, _>>>()?;
    each(body, ABSENT, &mut |value| {
        if let Some(text) = value[ABSENT].as_str().and_then(|hash| texts.get(hash)) {
            *value = json!({PRESENT: text});
        }
    });
    Ok(())
}

impl View {
    /// `value` with the texts that it was read without.
    pub async fn with_texts<T: Serialize + DeserializeOwned>(&mut self, value: T) -> Result<T> {
        let mut body = serde_json::to_value(value)?;
        restore(self.db(), &mut body).await?;
        Ok(serde_json::from_value(body)?)
    }
}

pub(crate) fn inflate(body: &[u8]) -> Result<String> {
    let bytes = zstd::decode_all(body).map_err(unusable)?;
    String::from_utf8(bytes).map_err(|error| Error::Damaged(error.to_string()))
}

/// The text of a row that was joined by hash, or its absence.
pub(crate) fn joined(hash: &[u8], body: Option<&[u8]>) -> Result<Text> {
    body.map_or(Ok(Text::Absent(Digest(hash.try_into().unwrap_or_default()))), |body| inflate(body).map(Text::from))
}

fn unusable(error: std::io::Error) -> Error {
    Error::Damaged(format!("a stored text is unreadable ({error})"))
}
