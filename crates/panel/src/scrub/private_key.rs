//! Private keys in PEM, OpenSSH or PGP armour, over many lines or in one string.

use super::{
    Found, run,
    shape::{has_digit, is_random, is_words},
};

const HEADERS: [&str; 5] = [
    "Proc-Type:",
    "DEK-Info:",
    "Version:",
    "Comment:",
    "Charset:",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Armour {
    #[default]
    Outside,
    /// A certificate, a public key or a signature.
    Public,
    /// Code that looks for a key also holds its first line, and what follows that is more code.
    Announced,
    Private,
}

impl Armour {
    /// Whether the next line of a file is all part of a private key.
    pub fn is_private(&mut self, line: &str) -> bool {
        let body = unquoted(line);
        if body.is_empty() || !is_base64(body) {
            if let Some((_, label)) = line
                .rsplit_once("-----BEGIN")
                .filter(|(_, rest)| !rest.contains("-----END"))
            {
                *self = if label.contains("PRIVATE KEY") {
                    Self::Announced
                } else {
                    Self::Public
                };
            } else if *self == Self::Private
                || !(body.is_empty() || HEADERS.iter().any(|h| body.starts_with(h)))
            {
                *self = Self::Outside;
            }
            return false;
        }
        let is_private = match self {
            Self::Public => return false,
            // A hunk can begin in the middle of a key, whose full lines are 64 or 70 characters
            // long.
            Self::Outside => [64, 70].contains(&body.len()) && is_mixed(body) && is_random(body),
            Self::Announced => body.len() >= 16 && !is_words(body),
            Self::Private => body.ends_with('=') || !is_words(body),
        };
        // A short line is the key's last.
        *self = if is_private && body.len() >= 16 {
            Self::Private
        } else {
            Self::Outside
        };
        is_private
    }
}

fn is_base64(text: &str) -> bool {
    run(text, "+/").len() == text.trim_end_matches('=').len()
}

/// A digest in hex is as long as a line of a key.
fn is_mixed(text: &str) -> bool {
    let has =
        |letters: std::ops::RangeInclusive<u8>| text.bytes().any(|byte| letters.contains(&byte));
    has_digit(text) && has(b'g'..=b'z') && has(b'G'..=b'Z')
}

/// A line without what makes it a string or a comment in source code.
fn unquoted(line: &str) -> &str {
    let line = line.trim().trim_end_matches(" +");
    let line = ["+ ", "# ", "// ", "b\"", "b'"]
        .iter()
        .find_map(|opening| line.strip_prefix(opening))
        .unwrap_or(line);
    line.trim_matches([' ', '"', '\'', '`', ',', ';', '\\'])
        .trim_end_matches("\\n")
        .trim_end_matches("\\r")
}

/// A key whose lines are joined by spaces or by escaped line endings.
pub(super) fn find(line: &str, found: &mut Vec<Found>) {
    if !line.contains("PRIVATE KEY") {
        return;
    }
    for (at, label) in line.match_indices("PRIVATE KEY") {
        let rest = &line[at + label.len()..];
        let Some(rest) = rest.trim_start_matches(" BLOCK").strip_prefix("-----") else {
            continue;
        };
        let mut rest = after_breaks(rest);
        let start = line.len() - rest.len();
        let mut end = start;
        loop {
            let piece = run(rest, "+/=");
            let after = after_breaks(&rest[piece.len()..]);
            let is_last = end > start && (piece.ends_with('=') || after.starts_with("-----END"));
            if piece.is_empty()
                || !is_base64(piece)
                || !(is_last || (piece.len() >= 16 && !is_words(piece)))
            {
                break;
            }
            end = line.len() - rest.len() + piece.len();
            rest = after;
        }
        if end > start {
            found.push(Found {
                at: start..end,
                kind: "private key",
            });
        }
    }
}

fn after_breaks(mut text: &str) -> &str {
    while let Some(rest) = [" ", "\\n", "\\r", "\\\\n", "\\\\r"]
        .iter()
        .find_map(|gap| text.strip_prefix(gap))
    {
        text = rest;
    }
    text
}
