//! Replaces emails and credentials with typed placeholders, so that a seat can still report that
//! one was committed.
//!
//! Only a single token is ever replaced and never a stretch of code, or the scrubber would be a
//! place to hide a defect. Every search is linear in the line, and nothing is compiled, since most
//! reviews are a process of their own.

mod addresses;
mod arguments;
mod formats;
mod names;
mod private_key;
mod shape;
mod values;
mod words;

use std::{borrow::Cow, ops::Range};

use self::private_key::Armour;

const SEARCHES: [fn(&str, &mut Vec<Found>); 7] = [
    private_key::find,
    formats::find,
    formats::find_unprefixed,
    addresses::passwords,
    values::find,
    arguments::find,
    addresses::emails,
];

/// A stretch of a line, and what its placeholder calls it.
struct Found {
    at: Range<usize>,
    kind: &'static str,
}

/// Scrubs a file line by line. It remembers being inside a private key, whose last line looks like
/// any short word.
#[derive(Default)]
pub struct Scrubber {
    armour: Armour,
    /// The flag that the line before held alone, as an item of a list.
    flag: Option<String>,
    keeps_examples: bool,
}

impl Scrubber {
    fn text(mut self, text: &str) -> String {
        itertools::join(text.split('\n').map(|line| self.line(line)), "\n")
    }
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let next_flag = arguments::lone_flag(line).map(str::to_owned);
        let flag = std::mem::replace(&mut self.flag, next_flag);
        if self.armour.is_private(line) {
            return Cow::Borrowed("[redacted private key]");
        }
        let mut found = Vec::new();
        for find in SEARCHES {
            find(line, &mut found);
        }
        if let Some(flag) = flag {
            arguments::find_listed(&flag, line, &mut found);
        }
        if self.keeps_examples {
            found.retain(|found| {
                found.kind != "email" || !addresses::is_an_example(&line[found.at.clone()])
            });
        }
        if found.is_empty() {
            return Cow::Borrowed(line);
        }
        // Of two that start together, the earlier search knows the kind better.
        found.sort_by_key(|found| found.at.start);
        let (mut scrubbed, mut done) = (String::new(), 0);
        for Found { at, kind } in found {
            if at.start >= done {
                scrubbed.extend([&line[done..at.start], "[redacted ", kind, "]"]);
            }
            done = done.max(at.end);
        }
        Cow::Owned(scrubbed + &line[done..])
    }
}

/// Keeps the number of lines.
pub fn scrub(text: &str) -> String {
    Scrubber::default().text(text)
}

/// The same for a finding's own words, which may make up an address at a domain for examples.
pub(crate) fn scrub_claim(text: &str) -> String {
    Scrubber {
        keeps_examples: true,
        ..Scrubber::default()
    }
    .text(text)
}

/// The start of `text` that is ASCII letters, digits and `others`.
fn run<'a>(text: &'a str, others: &str) -> &'a str {
    let is_in = |byte: u8| byte.is_ascii_alphanumeric() || others.as_bytes().contains(&byte);
    &text[..text
        .bytes()
        .position(|byte| !is_in(byte))
        .unwrap_or(text.len())]
}
