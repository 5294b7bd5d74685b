//! The tokens left in a part, and what has had to be shortened to fit.

use crate::tokens;

pub(super) const CUT_MARK: &str = "\n[the rest is left out for lack of room]";

pub(super) struct Space {
    pub tokens: usize,
    pub shortened: Vec<String>,
}

impl Space {
    pub fn of(tokens: usize) -> Self {
        Self {
            tokens,
            shortened: Vec::new(),
        }
    }

    pub fn take(&mut self, tokens: usize) -> bool {
        self.tokens
            .checked_sub(tokens)
            .inspect(|left| self.tokens = *left)
            .is_some()
    }

    pub fn prose(&mut self, name: &str, text: &str, most: usize) -> String {
        let (kept, lost) = tokens::split(text, most);
        self.take(tokens::at_most(kept));
        if lost.is_empty() {
            return kept.to_owned();
        }
        self.shortened.push(name.to_owned());
        format!("{kept}{CUT_MARK}")
    }
}
