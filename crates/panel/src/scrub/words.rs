//! Splits a line into words, as a command is written in a shell, in a string or as a list.

use super::{run, values::QUOTES};

const IN_QUOTES: &str = "_-+/.:!@#%^*~$?&";
const BARE: &str = "_-+/.:!@#%^*~$?";

#[derive(Clone, Copy, Default)]
pub(super) struct CommandWord<'a> {
    /// What stands between it and the word before.
    pub gap: &'a str,
    pub text: &'a str,
    /// The rest of the line.
    pub after: &'a str,
}

pub(super) fn split(mut rest: &str) -> impl Iterator<Item = CommandWord<'_>> {
    std::iter::from_fn(move || {
        let start = rest.find(|c: char| !c.is_whitespace() && !"\"'`\\,=[]".contains(c))?;
        let (gap, tail) = rest.split_at(start);
        let punctuation = if gap.ends_with(QUOTES) {
            IN_QUOTES
        } else {
            BARE
        };
        let mut length = run(tail, punctuation).len();
        // Base64's padding is part of the word.
        let unpadded = tail[length..].trim_start_matches('=');
        if unpadded.is_empty() || (gap.ends_with(QUOTES) && unpadded.starts_with(QUOTES)) {
            length = tail.len() - unpadded.len();
        }
        // Any other character is a word of its own.
        let (text, after) = tail.split_at(tail.ceil_char_boundary(length.max(1)));
        rest = after;
        Some(CommandWord { gap, text, after })
    })
}

impl CommandWord<'_> {
    pub fn is_quoted(&self) -> bool {
        let closes = |quote| self.after.trim_start_matches('\\').starts_with(quote);
        self.gap.ends_with(['"', '\'']) && self.gap.chars().next_back().is_some_and(closes)
    }

    /// Whether it is a whole argument. False of a part of a string, and of the variable in
    /// `["--password", pw1]`.
    pub fn is_argument(&self) -> bool {
        let is_ended = |c: char| c.is_whitespace() || "\"'`;&|)]".contains(c);
        let is_bare = self.gap == "=" || self.gap.trim().is_empty();
        let is_listed =
            self.gap == ", " && (self.after.starts_with(']') || self.after.starts_with(", -"));
        self.is_quoted() || is_listed || (is_bare && self.after.chars().next().is_none_or(is_ended))
    }

    pub fn is_last(&self) -> bool {
        let after = self.after.trim_start_matches(['"', '\'', ',', ' ', '\t']);
        after.is_empty() || after.starts_with(['\r', '\\', '#', ';', '&', ']'])
    }
}
