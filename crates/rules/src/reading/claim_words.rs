//! Whether two claims describe the same defect.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;
use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};

use super::claims::is_in;
use crate::Digest;

/// The least weighted cosine similarity that counts as overlap. The `grouping` benchmark measures
/// it.
const OVERLAP: f64 = 0.33;

const WORD: u8 = 10;
/// Words that most review comments contain.
const COMMONPLACE_WORD: u8 = 5;
/// A piece of a longer identifier. At full weight, one shared `isPasskeyLoginEnabled` would make
/// any two claims alike.
const PIECE: u8 = 4;
const COMMONPLACE_PIECE: u8 = 2;
/// Bounds what a rambling claim costs to store and compare.
const MOST_WORDS: usize = 150;

const FILLER: &str = "about after all also an and any are as at be because been before being but by can could do does \
    doesn don each eg even for from had has have if in instead into is isn it its just like may might more must no non \
    not now of on one only or other rather same should so some still such than that the their them then there these \
    they this those to use used uses using via was were what when where which while who will with without would";
const COMMONPLACE_STEMS: &str = "actual allow behavior break bug call caus chang code current error exist fail file \
    function incorrect issu lead line make mean method new potenti result return risk valu";

/// A claim's weighted word stems, hashed so that they can be kept after the claim is purged.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<u32>", into = "Vec<u32>")]
pub struct ClaimWords(BTreeMap<u32, u8>);

impl ClaimWords {
    pub fn of(claim: &str) -> Self {
        static PIECES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("[A-Z]?[a-z]+|[A-Z]+|[0-9]+|[^\\x00-\\x7f]+").expect("the pattern is valid")
        });
        let stemmer = Stemmer::create(Algorithm::English);
        let mut words = Self::default();
        for word in crate::words(claim).take(MOST_WORDS) {
            let pieces: Vec<_> = PIECES
                .find_iter(word)
                .take(12)
                .map(|piece| piece.as_str().to_lowercase())
                .collect();
            let is_identifier = pieces.len() > 1;
            if is_identifier {
                words.add(&pieces.concat(), WORD);
            }
            for piece in pieces
                .iter()
                .filter(|piece| piece.len() > 1 && !is_in(FILLER, piece))
            {
                let stem = stemmer.stem(piece);
                let weight = match (is_identifier, is_in(COMMONPLACE_STEMS, &stem)) {
                    (false, false) => WORD,
                    (false, true) => COMMONPLACE_WORD,
                    (true, false) => PIECE,
                    (true, true) => COMMONPLACE_PIECE,
                };
                words.add(&stem, weight);
            }
        }
        words
    }

    fn add(&mut self, term: &str, weight: u8) {
        let [a, b, c, ..] = Digest::of(term).0;
        let heaviest = self.0.entry(u32::from_be_bytes([0, a, b, c])).or_default();
        *heaviest = weight.max(*heaviest);
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let total = |words: &Self| words.0.values().copied().map(f64::from).sum::<f64>();
        let shared: f64 = self
            .0
            .iter()
            .filter_map(|(term, weight)| Some(f64::from(*other.0.get(term)?.min(weight))))
            .sum();
        shared > 0.0 && shared >= OVERLAP * (total(self) * total(other)).sqrt()
    }
}

impl From<Vec<u32>> for ClaimWords {
    fn from(packed: Vec<u32>) -> Self {
        Self(
            packed
                .into_iter()
                .map(|term| (term >> 4, (term & 15) as u8))
                .collect(),
        )
    }
}

impl From<ClaimWords> for Vec<u32> {
    fn from(words: ClaimWords) -> Self {
        words
            .0
            .into_iter()
            .map(|(term, weight)| term << 4 | u32::from(weight))
            .collect()
    }
}
