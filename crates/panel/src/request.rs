//! What one call asks, and what that comes to for one seat.

use std::borrow::Cow;

use rules::{
    reading::{CallKind, Charge, Prompt, wire::schema},
    settings::{ReplyFormat, Seat},
};

use crate::{tokens, usage::Tokens};

pub struct Request {
    pub kind: CallKind,
    pub prompt: Prompt,
    /// The room that the pack leaves. A seat's own `reply_tokens` takes its place.
    pub reply_tokens: usize,
}

impl Request {
    /// The most that this call can cost.
    pub fn ceiling(&self, seat: &Seat) -> Charge {
        let (input, output) = (self.most_input(seat) as u64, self.reply_limit(seat) as u64);
        let most = Tokens {
            input,
            cache_write: input,
            output,
            ..Tokens::default()
        };
        Charge {
            tokens: input + output,
            usd: seat.price.map_or(0.0, |price| most.cost(price)),
        }
    }

    /// All that follows the pack.
    pub(crate) fn question(&self, seat: &Seat) -> Cow<'_, str> {
        let (kind, question) = (self.kind, self.prompt.question.as_str());
        match seat.reply_format {
            ReplyFormat::JsonSchema => question.into(),
            ReplyFormat::JsonObject => format!(
                "Reply with one JSON object that follows the schema named {kind}:\n{}\n\n{question}",
                schema(kind)
            )
            .into(),
        }
    }

    pub(crate) fn reply_limit(&self, seat: &Seat) -> usize {
        match (seat.reply_tokens, seat.reply_format) {
            (Some(stated), _) => stated.get() as usize,
            (None, ReplyFormat::JsonSchema) => self.reply_tokens,
            // The pack is the same for every seat, so in a full context the schema's room comes out
            // of the reply's.
            (None, ReplyFormat::JsonObject) => {
                let left = (seat.context_tokens as usize).saturating_sub(self.most_input(seat));
                left.clamp(self.reply_tokens / 2, self.reply_tokens)
            }
        }
    }

    pub(crate) fn texts(&self) -> [&str; 3] {
        [
            &self.prompt.system,
            &self.prompt.pack,
            &self.prompt.question,
        ]
        .map(rules::Text::as_str)
    }

    fn most_input(&self, seat: &Seat) -> usize {
        let [system, pack, _] = self.texts();
        [system, pack, &self.question(seat)]
            .into_iter()
            .map(tokens::at_most)
            .sum()
    }
}
