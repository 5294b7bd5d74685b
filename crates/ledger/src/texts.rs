//! Moves free text out of an entry's body and into the text store, and back.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use jiff::Timestamp;
use rules::{Digest, Text};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use sqlx::{QueryBuilder, SqliteConnection, query, query_as};

use crate::{
    Error, Reader, Result,
    columns::{day, json, parsed},
};

/// The keys that [`Text`] is serialised under.
const PRESENT: &str = "$text";
const ABSENT: &str = "$ref";
/// Each size of batch is a statement of its own in the cache.
const TEXTS_PER_INSERT: usize = 16;
/// Less than this is compressed sooner than a thread can be asked to.
const LARGE_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Texts {
    Load,
    /// Leaves every [`Text`] absent, which is all that counting needs.
    Omit,
}

/// Calls `visit` on every object that holds only a string under `key`.
fn each(value: &mut Value, key: &str, visit: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Object(fields)
            if fields.len() == 1 && fields.get(key).is_some_and(Value::is_string) =>
        {
            visit(value)
        }
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| each(field, key, visit)),
        Value::Array(items) => items.iter_mut().for_each(|item| each(item, key, visit)),
        _ => {}
    }
}

/// The hashes that a stored body refers to.
pub(crate) fn references(body: &mut Value) -> Vec<String> {
    let mut hashes = Vec::new();
    each(body, ABSENT, &mut |text| {
        hashes.extend(text[ABSENT].as_str().map(str::to_owned))
    });
    hashes
}

/// The texts of an entry that is about to be appended.
pub(crate) struct NewTexts {
    plain: HashMap<Digest, String>,
    compressed: HashMap<Digest, Vec<u8>>,
}

/// A row of `text`, without its body.
struct Known {
    hash: String,
    used_on: i64,
    lasting: bool,
}

impl NewTexts {
    /// Leaves a reference in the place of each.
    pub fn take_from(body: &mut Value) -> Self {
        let mut plain = HashMap::new();
        each(body, PRESENT, &mut |value| {
            if let Value::String(text) = value[PRESENT].take() {
                let digest = Digest::of(&text);
                *value = json!({ABSENT: digest});
                plain.insert(digest, text);
            }
        });
        Self {
            plain,
            compressed: HashMap::new(),
        }
    }

    pub fn are_large(&self) -> bool {
        self.plain.values().map(String::len).sum::<usize>() > LARGE_BYTES
    }

    pub async fn missing_from(&self, db: &mut SqliteConnection) -> Result<Vec<Digest>> {
        let known: HashSet<_> = self
            .known(db)
            .await?
            .into_iter()
            .map(|known| known.hash)
            .collect();
        Ok(self
            .plain
            .keys()
            .filter(|digest| !known.contains(&digest.to_string()))
            .copied()
            .collect())
    }

    pub fn compress(&mut self, digests: &[Digest]) -> Result<()> {
        let mut compressor = zstd::bulk::Compressor::new(3).map_err(unusable)?;
        for digest in digests {
            if let (Some(text), Entry::Vacant(slot)) =
                (self.plain.get(digest), self.compressed.entry(*digest))
            {
                slot.insert(compressor.compress(text.as_bytes()).map_err(unusable)?);
            }
        }
        Ok(())
    }

    pub async fn store(
        mut self,
        db: &mut SqliteConnection,
        now: Timestamp,
        is_lasting: impl Fn(Digest) -> bool,
    ) -> Result<()> {
        if self.plain.is_empty() {
            return Ok(());
        }
        let today = day(now);
        for Known {
            hash,
            used_on,
            lasting,
        } in self.known(db).await?
        {
            let digest = parsed(&hash)?;
            self.plain.remove(&digest);
            if !lasting && (used_on < today || is_lasting(digest)) {
                query!(
                    "UPDATE text SET used_on = ?, lasting = ? WHERE hash = unhex(?)",
                    today,
                    is_lasting(digest),
                    hash
                )
                .execute(&mut *db)
                .await?;
            }
        }
        let missing = Vec::from_iter(self.plain.keys().copied());
        self.compress(&missing)?;
        for batch in missing.chunks(TEXTS_PER_INSERT) {
            let mut insert = QueryBuilder::new("INSERT INTO text ");
            insert.push_values(batch, |mut row, digest| {
                let body = self.compressed.remove(digest);
                row.push_bind(digest.0.to_vec())
                    .push_bind(today)
                    .push_bind(is_lasting(*digest))
                    .push_bind(body);
            });
            insert.build().execute(&mut *db).await?;
        }
        Ok(())
    }

    async fn known(&self, db: &mut SqliteConnection) -> Result<Vec<Known>> {
        let known = query_as!(
            Known,
            r#"SELECT lower(hex(hash)) AS "hash!: String", used_on, lasting AS "lasting: bool"
               FROM text WHERE hash IN (SELECT unhex(value) FROM json_each(?))"#,
            json(Vec::from_iter(self.plain.keys()))
        );
        Ok(known.fetch_all(db).await?)
    }
}

pub(crate) async fn restore(db: &mut SqliteConnection, body: &mut Value) -> Result<()> {
    let hashes = references(body);
    if hashes.is_empty() {
        return Ok(());
    }
    let stored = query!(
        r#"SELECT lower(hex(hash)) AS "hash!: String", body FROM text WHERE hash IN (SELECT unhex(value) FROM json_each(?))"#,
        json(hashes)
    );
    let mut texts = HashMap::new();
    for text in stored.fetch_all(db).await? {
        texts.insert(text.hash, inflate(&text.body)?);
    }
    each(body, ABSENT, &mut |value| {
        if let Some(text) = value[ABSENT].as_str().and_then(|hash| texts.get(hash)) {
            *value = json!({PRESENT: text});
        }
    });
    Ok(())
}

impl Reader {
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
    body.map_or(
        Ok(Text::Absent(Digest(hash.try_into().unwrap_or_default()))),
        |body| inflate(body).map(Text::from),
    )
}

fn unusable(error: std::io::Error) -> Error {
    Error::Damaged(format!("a stored text is unreadable ({error})"))
}
