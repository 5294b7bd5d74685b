//! Token counts without a tokenizer. Every model has its own, so sizes are bounded from both sides
//! instead.

use itertools::Itertools;
pub use rules::tokens::{GUTTER_TOKENS, at_most, split};

/// Half of what the thriftiest tokenizer needs. A provider that reports fewer has dropped part of
/// the prompt.
pub fn at_least(text: &str) -> usize {
    let class = |c: char| {
        if c.is_whitespace() {
            None
        } else {
            Some(c.is_alphanumeric())
        }
    };
    let runs = text.chars().map(class).dedup().flatten().count();
    runs.min(text.chars().count() / 3) / 2
}

/// How one context is shared out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Room {
    pub reply: usize,
    /// For the findings and arguments of a debate.
    pub exhibits: usize,
    pub pack: usize,
}

impl Room {
    /// The system prompt, the longest question, and the pack's own headings.
    pub const INSTRUCTIONS: usize = 1_100;
    const EXHIBIT: usize = 200;

    pub fn within(context_tokens: u32) -> Self {
        let context = context_tokens.max(rules::limits::MIN_CONTEXT_TOKENS) as usize;
        let reply = (context / 4).min(rules::limits::USUAL_REPLY_TOKENS as usize);
        let exhibits = (context / 8)
            .max(context.saturating_sub(8_000) / 4)
            .min(12_000);
        Self {
            reply,
            exhibits,
            pack: context - reply - exhibits - Self::INSTRUCTIONS,
        }
    }

    /// For a change that nearly fits in one part, and the tokens that its diff may take. Seats that see
    /// all of a change judge it better than with more context around half of it.
    pub(super) fn for_a_whole_change(context_tokens: u32) -> (Self, usize) {
        let usual = Self::within(context_tokens);
        let exhibits = usual
            .exhibits
            .min(context_tokens.max(rules::limits::MIN_CONTEXT_TOKENS) as usize / 8);
        let pack = usual.pack + usual.exhibits - exhibits;
        (
            Self {
                exhibits,
                pack,
                ..usual
            },
            pack * 7 / 8,
        )
    }

    /// A fixed share, so that no description or document can move the cuts between parts and so buy
    /// new ballots.
    pub fn diff(self) -> usize {
        self.pack * 3 / 4
    }

    pub fn findings_per_call(self) -> usize {
        (self.exhibits / Self::EXHIBIT).min(30)
    }
}
