//! Free text, which the ledger stores apart from its record so that it can be purged.

use std::{borrow::Cow, fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use super::Digest;

/// Words from a person or a model. No verdict depends on them being present.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Text {
    #[serde(rename = "$text")]
    Present(Arc<str>),
    /// Purged, or not loaded.
    #[serde(rename = "$ref")]
    Absent(Digest),
}

impl Text {
    pub fn get(&self) -> Option<&str> {
        match self {
            Self::Present(text) => Some(text),
            Self::Absent(_) => None,
        }
    }

    pub fn as_str(&self) -> &str {
        self.get().unwrap_or("(text removed)")
    }

    pub fn digest(&self) -> Digest {
        match self {
            Self::Present(text) => Digest::of(text.as_bytes()),
            Self::Absent(digest) => *digest,
        }
    }
}

impl Default for Text {
    fn default() -> Self {
        "".into()
    }
}

impl<T: Into<Arc<str>>> From<T> for Text {
    fn from(text: T) -> Self {
        Self::Present(text.into())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Spells out the characters that would move a cursor, break a line, reorder what a reader sees, or
/// carry unseen text.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push(c),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e01ef}' => {
                shown.extend(c.escape_unicode());
            }
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// `text` as one [`visible`] line of at most `chars` characters, with an ellipsis where it was cut.
pub fn one_line(text: &str, chars: usize) -> String {
    let mut line = visible(&itertools::join(text.split_whitespace(), " "));
    if line.chars().count() > chars {
        line = line
            .chars()
            .take(chars.saturating_sub(1))
            .chain(['…'])
            .collect();
    }
    line
}

/// "1 file", "2 files".
pub fn counted(count: impl TryInto<u64> + fmt::Display + Copy, noun: &str) -> String {
    format!(
        "{count} {noun}{}",
        if count.try_into().is_ok_and(|n| n == 1) {
            ""
        } else {
            "s"
        }
    )
}

/// Bytes as text: UTF-8, unless a byte-order mark says UTF-16. An invalid byte is [`escaped`].
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match encoding_rs::UTF_8.decode(bytes) {
        (_, encoding, true) if encoding == encoding_rs::UTF_8 => escaped(bytes).into(),
        (text, ..) => text,
    }
}

/// UTF-8 with each invalid byte written as `\xNN`, so that two lines that differ in one never look
/// alike.
pub(crate) fn escaped(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// The first `most` items, and how many more there are.
pub fn shortlist(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let shown = itertools::join(items.take(most), ", ");
    if more == 0 {
        shown
    } else {
        format!("{shown}, and {more} more")
    }
}

/// `text` with the first of each pair replaced by the second, pair after pair.
pub(crate) fn replaced(text: String, pairs: &[(&str, &str)]) -> String {
    pairs
        .iter()
        .fold(text, |text, (from, to)| text.replace(from, to))
}

/// An identifier is one word, underscores and all.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// Whether `text` holds nothing but ASCII letters, digits and the given `marks`.
pub fn is_plain(text: &str, marks: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}
