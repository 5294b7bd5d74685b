//! Tells what a machine drew at random from what a person named, by how often one character follows
//! another as in a word.

/// For each letter, those that commonly follow it in English and in names in code: about half of
/// all pairs.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklorstuy",
    "abdeilorsuy",
    "abcdefglmnpqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeis",
    "adefilopstuy",
    "abeilmopsu",
    "acdefgiklnopstuvy",
    "abcdfgiklmnoprstuvwx",
    "adehiloprstuy",
    "lu",
    "acdefgiklmnorstuvy",
    "acehiklopqstuwy",
    "acehiloprstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinors",
    "aceipt",
    "elmnopst",
    "aei",
];

/// Counts of neighbouring characters. Two digits, or a character beside a separator, tell nothing
/// and are left out.
#[derive(Default)]
struct Pairs {
    all: usize,
    spoken: usize,
    /// As in `xxxx` and `abcd`.
    patterned: usize,
}

impl Pairs {
    fn of(text: &str) -> Self {
        let mut pairs = Self::default();
        for (a, b) in text.bytes().zip(text.bytes().skip(1)) {
            if b"_-./:, ".contains(&a)
                || b"_-./:, ".contains(&b)
                || (a.is_ascii_digit() && b.is_ascii_digit())
            {
                continue;
            }
            pairs.all += 1;
            if is_spoken(a, b) {
                pairs.spoken += 1;
            } else if b.wrapping_sub(a) <= 1 {
                pairs.patterned += 1;
            }
        }
        pairs
    }
}

fn is_spoken(a: u8, b: u8) -> bool {
    let is_in_word = a.is_ascii_uppercase() || (a.is_ascii_lowercase() && b.is_ascii_lowercase());
    is_in_word
        && FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')]
            .as_bytes()
            .contains(&b.to_ascii_lowercase())
}

/// Of random letters and digits a quarter of the pairs are spoken, and of random letters in one
/// case, half.
fn is_most(count: usize, pairs: &Pairs, text: &str) -> bool {
    let is_one_case = text.bytes().all(|b| b.is_ascii_lowercase())
        || text.bytes().all(|b| b.is_ascii_uppercase());
    count * 100 >= pairs.all * if is_one_case { 78 } else { 60 }
}

/// True of `Wav2Vec2Tokenizer` and `client-token-1`.
pub(super) fn is_words(text: &str) -> bool {
    let pairs = Pairs::of(text);
    pairs.all > 0 && is_most(pairs.spoken, &pairs, text)
}

/// False of words, numbers, alphabets and rows of `x`.
pub(super) fn is_random(text: &str) -> bool {
    let pairs = Pairs::of(text);
    // `x86-64-v2` has few pairs of any kind.
    pairs.all >= 6
        && longest_run(text) >= 8
        && !is_most(pairs.spoken + pairs.patterned, &pairs, text)
}

/// The most characters without a separator.
pub(super) fn longest_run(text: &str) -> usize {
    text.split(['_', '-', '.', '/', ':', ','])
        .map(str::len)
        .max()
        .unwrap_or(0)
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}
