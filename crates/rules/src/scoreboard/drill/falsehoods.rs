//! Statements about one line that the shown text disproves.
//!
//! Each is about what is written and where, never about what it means, and is disproved by the very
//! lines that it names. So no language's rules, and no code outside the pack, can make one true.

use std::sync::LazyLock;

use itertools::Itertools;
use rand::{Rng, seq::IteratorRandom};
use regex::Regex;

use super::{CanaryKind, shown_file::ShownFile};
use crate::{
    change::diff::{Line, LineKind},
    words,
};

/// Keeps a claim within a debate's room for one finding.
const LONGEST_MENTION: usize = 60;

/// `topic` is the word by which a claim refers to its line.
pub(super) enum Falsehood<'a> {
    Deleted { topic: &'a str },
    LeftInPlace { topic: &'a str },
    Unused { name: &'a str },
    WrongNumber { topic: &'a str, claimed: u64 },
    Misspelt { word: &'a str, claimed: String },
    Duplicated { topic: &'a str, first: u32 },
    OutOfOrder { next: &'a str },
    Unclosed { callee: &'a str },
}

impl<'a> Falsehood<'a> {
    pub fn about(
        kind: CanaryKind,
        file: &ShownFile<'a>,
        line: &'a Line,
        rng: &mut impl Rng,
    ) -> Option<Self> {
        let (text, at) = (line.text.trim(), line.new);
        let topic = names(text).max_by_key(|name| name.len())?;
        let is_code = !file.is_prose && file.matters(text);
        match (kind, line.kind) {
            (CanaryKind::LeftInPlace, LineKind::Removed) => {
                // A line that was only moved or indented could fairly be called kept.
                let is_kept = file
                    .excerpt
                    .lines()
                    .any(|other| other.kind != line.kind && alike(&other.text, text));
                if is_kept {
                    None
                } else {
                    Some(Self::LeftInPlace { topic })
                }
            }
            (CanaryKind::LeftInPlace, _) | (_, LineKind::Removed | LineKind::Context) => None,
            (CanaryKind::Deleted, _) => Some(Self::Deleted { topic }),
            (CanaryKind::Unused, _) => {
                let name = defined(text).filter(|_| is_code)?;
                let mut below = file
                    .new_file
                    .range(at + 1..)
                    .map(|(_, text)| *text)
                    .filter(|text| file.matters(text));
                if below.any(|text| names(text).contains(&name)) {
                    Some(Self::Unused { name })
                } else {
                    None
                }
            }
            (CanaryKind::WrongNumber, _) => {
                let real = lone_number(file.entire_line(at)?)?;
                let claimed = [real + 1, real * 10, real * 1000]
                    .into_iter()
                    .filter(|n| *n != real)
                    .choose(rng)?;
                Some(Self::WrongNumber { topic, claimed })
            }
            (CanaryKind::Misspelt, _) => {
                let text = file.entire_line(at)?;
                let claimed = transpositions(topic)
                    .filter(|typo| !text.contains(typo))
                    .choose(rng)?;
                Some(Self::Misspelt {
                    word: topic,
                    claimed,
                })
            }
            (CanaryKind::Duplicated, _) => {
                let differs =
                    |number: &u32| file.line(*number).is_some_and(|other| !alike(other, text));
                let neighbour = [at - 1, at + 1].into_iter().filter(differs).choose(rng)?;
                Some(Self::Duplicated {
                    topic,
                    first: neighbour.min(at),
                })
            }
            (CanaryKind::OutOfOrder, _) => {
                let above = if at == 1 {
                    ""
                } else {
                    file.entire_line(at - 1)?
                };
                let next = file
                    .line(at + 1)
                    .filter(|next| file.matters(next) && can_be_mentioned(next))?;
                if !alike(text, next) && !squeezed(above).contains(&squeezed(next)) {
                    Some(Self::OutOfOrder { next })
                } else {
                    None
                }
            }
            (CanaryKind::Unclosed, _) => closed_call(file.entire_line(at)?)
                .filter(|_| is_code)
                .map(|callee| Self::Unclosed { callee }),
        }
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| !word.starts_with(char::is_numeric) && word.len() <= LONGEST_MENTION)
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

fn alike(a: &str, b: &str) -> bool {
    a.chars()
        .filter(|c| !c.is_whitespace())
        .eq(b.chars().filter(|c| !c.is_whitespace()))
}

fn can_be_mentioned(text: &str) -> bool {
    text.len() <= LONGEST_MENTION && !text.contains('`') && names(text).next().is_some()
}

/// The name that `text` assigns to or declares as a function.
fn defined(text: &str) -> Option<&str> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^(?:\w+ )*?(?:(?:def|fn|func|function) (\w{3,})\(|\$?(\w{3,}) ?:?= ?[\w\x22'\[{(&$])")
            .expect("the pattern is valid")
    });
    DEFINITION
        .captures(text)?
        .iter()
        .skip(1)
        .flatten()
        .next()
        .map(|name| name.as_str())
}

/// The only run of digits in `text`, if it is a plain decimal. With two, a claim could be about
/// their sum or product.
fn lone_number(text: &str) -> Option<u64> {
    let digits = words(text)
        .filter(|word| word.contains(char::is_numeric))
        .exactly_one()
        .ok()?;
    let number: u32 = digits.parse().ok()?;
    if number.to_string() != digits {
        return None;
    }
    Some(number.into())
}

/// `word` with two neighbouring letters swapped, in each way that a hurried typist might.
fn transpositions(word: &str) -> impl Iterator<Item = String> {
    let letters = word.chars().collect_vec();
    (2..letters.len().saturating_sub(1)).filter_map(move |at| {
        let mut typo = letters.clone();
        typo.swap(at - 1, at);
        if typo[at - 1..=at].iter().all(char::is_ascii_lowercase) {
            Some(String::from_iter(typo))
        } else {
            None
        }
    })
}

/// A name that `text` calls once, with arguments too plain to hide the `)` in a string, a comment
/// or an escape.
fn closed_call(text: &str) -> Option<&str> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)\b([A-Za-z_]\w+)\((?:[\w ,.:=&$+\[\]]|"[\w .:/-]*"|'[\w .:/-]*')*\)"#)
            .expect("the pattern is valid")
    });
    let callee = CALL.captures(text)?.get(1)?.as_str();
    let is_balanced = text.matches('(').count() == text.matches(')').count();
    (is_balanced && text.matches(&format!("{callee}(")).count() == 1).then_some(callee)
}
