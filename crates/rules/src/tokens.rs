//! An upper bound on a text's tokens, without a tokenizer. Every model has its own.

/// A line's number and marker, as the seats see them.
pub const GUTTER_TOKENS: usize = 6;

/// More than most tokenizers need: a third of a token for a letter or space, and two thirds for any
/// other byte.
pub fn at_most(text: &str) -> usize {
    // A sum that fits in a byte is added many bytes at a time.
    let sums = text.as_bytes().chunks(64).map(|chunk| {
        let sum: u8 = chunk.iter().copied().map(thirds).sum();
        usize::from(sum)
    });
    sums.sum::<usize>().div_ceil(3)
}

/// Splits `text` after as much as fits in `tokens`.
pub fn split(text: &str, tokens: usize) -> (&str, &str) {
    let mut used = 0;
    let end = text.bytes().position(|byte| {
        used += usize::from(thirds(byte));
        used > tokens * 3
    });
    text.split_at(end.map_or(text.len(), |end| text.floor_char_boundary(end)))
}

fn thirds(byte: u8) -> u8 {
    if byte.is_ascii_alphabetic() || byte == b' ' {
        1
    } else {
        2
    }
}
