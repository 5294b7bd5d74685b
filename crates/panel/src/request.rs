//! What one call asks, and what that comes to for one seat.

use std::borrow::Cow;

use rules::{
    reading::{CallKind, Charge, Prompt, wire},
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

    pub(crate) fn schema(&self) -> serde_json::Value {
        if self.prompt.offers_lookups {
            wire::schema_with_lookups(self.kind)
        } else {
            wire::schema(self.kind)
        }
    }

    /// The messages that follow the question, by their role.
    pub(crate) fn later_messages(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let turns = self.prompt.turns.iter();
        turns.flat_map(|turn| {
            [
                ("assistant", turn.reply.as_str()),
                ("user", turn.answers.as_str()),
            ]
        })
    }

    /// All that follows the pack in its message.
    pub(crate) fn question(&self, seat: &Seat) -> Cow<'_, str> {
        let (kind, question) = (self.kind, self.prompt.question.as_str());
        match seat.reply_format {
            ReplyFormat::JsonSchema => question.into(),
            ReplyFormat::JsonObject => format!(
                "Reply with one JSON object that follows the schema named {kind}:\n{}\n\n{question}",
                self.schema()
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

    pub(crate) fn texts(&self) -> Vec<&str> {
        let Prompt {
            system,
            pack,
            question,
            ..
        } = &self.prompt;
        let opening = [system, pack, question].map(rules::Text::as_str);
        opening
            .into_iter()
            .chain(self.later_messages().map(|(_, text)| text))
            .collect()
    }

    pub(crate) fn most_input(&self, seat: &Seat) -> usize {
        let opening = [
            self.prompt.system.as_str(),
            self.prompt.pack.as_str(),
            &self.question(seat),
        ]
        .map(tokens::at_most);
        opening
            .into_iter()
            .chain(self.later_messages().map(|(_, text)| tokens::at_most(text)))
            .sum()
    }
}
