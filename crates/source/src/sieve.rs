//! Remembers enough of a file to know that a text is not in it, so that a search of a large tree
//! reads only the few files that may match.

/// How many bytes in a row set one bit.
const RUN: usize = 4;

/// Its length is a power of two.
pub(crate) struct Sieve(Box<[u8]>);

impl Sieve {
    /// About a bit for each byte of `text`, within `most_bytes`.
    pub fn of(text: &str, most_bytes: usize) -> Self {
        let wanted = (text.len() / 8).next_power_of_two();
        let mut bytes = vec![0; wanted.min(1 << most_bytes.max(1).ilog2())];
        for (index, bit) in bits(text, bytes.len()) {
            bytes[index] |= bit;
        }
        Self(bytes.into())
    }

    /// Never false for a text that is there.
    pub fn may_hold(&self, text: &str) -> bool {
        bits(text, self.0.len()).all(|(index, bit)| self.0[index] & bit != 0)
    }
}

fn bits(text: &str, bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    text.as_bytes().array_windows::<RUN>().map(move |run| {
        let hash = u64::from(u32::from_le_bytes(*run)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((hash >> 32) as usize & (bytes - 1), 1 << (hash >> 61))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_piece_of_a_text_passes_at_any_size_and_another_text_does_not() {
        let text = "def price_of(basket):\n    return sum(línea.total for línea in basket)\n";
        for most_bytes in [0, 3, 1 << 20] {
            let sieve = Sieve::of(text, most_bytes);
            for (start, _) in text.char_indices() {
                assert!(sieve.may_hold(&text[start..]) && sieve.may_hold(&text[..start]));
            }
        }
        assert!(!Sieve::of(&text.repeat(20), 1 << 20).may_hold("shipping_cost"));
    }
}
