//! Choices that look random and follow from a seed.

use crate::Hasher;

pub(super) struct Dice {
    seed: u64,
    rolls: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, rolls: 0 }
    }

    fn roll(&mut self) -> u32 {
        self.rolls += 1;
        let [a, b, c, d, ..] =
            Hasher::default().field(self.seed.to_le_bytes()).field(self.rolls.to_le_bytes()).finish().0;
        u32::from_le_bytes([a, b, c, d])
    }

    pub fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items = Vec::from_iter(items);
        items.sort_by_cached_key(|_| self.roll());
        items
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        items.into_iter().min_by_key(|_| self.roll())
    }

    pub fn one_of<T>(&mut self, mut items: [T; 4]) -> T {
        items.rotate_left(self.roll() as usize % 4);
        let [chosen, ..] = items;
        chosen
    }
}
