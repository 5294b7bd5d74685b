//! Whole words in a text, and what the characters beside one suggest. This is how the few files
//! that are worth parsing are chosen.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

/// How far along its line the neighbours of a word are looked for.
const REACH: usize = 200;
/// In bytes. The search takes memory for each byte of each word.
const LONGEST_WORD: usize = 200;

/// Some words, all looked for in one pass.
pub(crate) struct Words(Option<AhoCorasick>);

/// One occurrence of a word.
#[derive(Clone)]
pub(crate) struct Word<'a> {
    text: &'a str,
    pub at: Range<usize>,
}

/// Whether a word seems to be defined where it stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Defines {
    No,
    Perhaps,
    Surely,
}

pub(crate) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

pub(crate) fn is_word(text: &str) -> bool {
    (1..=LONGEST_WORD).contains(&text.len()) && text.chars().all(is_in_word)
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_in_word).len()..]
}

impl Words {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut builder = AhoCorasick::builder();
        // Code has no rare bytes to skip ahead to.
        builder
            .prefilter(false)
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::DFA));
        Self(builder.build(words).ok())
    }

    /// Each with the index of its word.
    pub fn in_text<'a>(&self, text: &'a str) -> impl Iterator<Item = (usize, Word<'a>)> {
        let found = self.0.iter().flat_map(move |words| words.find_iter(text));
        found
            .filter(move |found| {
                !text[..found.start()].ends_with(is_in_word)
                    && !text[found.end()..].starts_with(is_in_word)
            })
            .map(move |found| {
                (
                    found.pattern().as_usize(),
                    Word {
                        text,
                        at: found.range(),
                    },
                )
            })
    }
}

impl<'a> Word<'a> {
    /// Every word of the line at these offsets.
    pub fn all_in(text: &'a str, line: Range<usize>) -> impl Iterator<Item = Self> {
        let mut start = line.start;
        text[line]
            .split_inclusive(|c| !is_in_word(c))
            .filter_map(move |piece| {
                let at = start..start + piece.trim_end_matches(|c| !is_in_word(c)).len();
                start += piece.len();
                (!at.is_empty()).then_some(Self { text, at })
            })
    }

    pub fn as_str(&self) -> &'a str {
        &self.text[self.at.clone()]
    }

    fn near_before(&self) -> &'a str {
        &self.text[self
            .text
            .ceil_char_boundary(self.at.start.saturating_sub(REACH))
            ..self.at.start]
    }

    fn before(&self) -> &'a str {
        let near = self.near_before();
        near.rsplit('\n').next().unwrap_or(near)
    }

    pub fn after(&self) -> &'a str {
        let near = &self.text[self.at.end..self.text.floor_char_boundary(self.at.end + REACH)];
        near.split('\n').next().unwrap_or(near).trim()
    }

    /// What it is reached through: `a` in `a.word`, `a::word` or `a->word`, and nothing in
    /// `a().word`.
    pub fn qualifier(&self) -> Option<&'a str> {
        self.receiver().map(last_word)
    }

    /// The end of the statement so far, if the word is reached through that: `a.b()` in `x = a.b().word`.
    pub fn receiver(&self) -> Option<&'a str> {
        let before = self.near_before().trim_end_matches('#');
        let through = [".", "::", "->"]
            .iter()
            .find_map(|mark| before.strip_suffix(mark));
        let through = through.filter(|rest| !rest.ends_with('.'))?.trim_end();
        // A chain of calls may go on over several lines.
        let mut start = through.len();
        for line in through.rsplit('\n') {
            start = start.saturating_sub(line.len() + 1);
            if !line.trim_start().starts_with('.') {
                break;
            }
        }
        through[through.ceil_char_boundary(start)..]
            .rsplit(['=', ';', '{'])
            .next()
    }

    /// The variable or field that this word gives the type of: `a` in `a: &Word`, `a = m.Word()`, `Word *a` or `a *Word`.
    pub fn holder(&self) -> Option<Self> {
        let is_part_of_a_type = |c: char| is_in_word(c) || " &*'.<[".contains(c);
        let before = self.before();
        let mut lead = before.trim_end_matches(is_part_of_a_type);
        while let Some(rest) = lead.strip_suffix("::") {
            lead = rest.trim_end_matches(is_part_of_a_type);
        }
        let start = self.at.start - before.len();
        let word_ending = |text: &str| {
            let at = start + text.len() - last_word(text).len()..start + text.len();
            (!at.is_empty()).then_some(Self {
                text: self.text,
                at,
            })
        };
        if lead.ends_with([':', '=']) {
            return word_ending(lead.trim_end_matches([':', '=', ' ']));
        }
        let next = self.text[self.at.end..].trim_start_matches([' ', '*', '&']);
        let next = next.strip_prefix("const ").unwrap_or(next);
        let next_at = self.text.len() - next.len();
        match next.len() - next.trim_start_matches(is_in_word).len() {
            0 => word_ending(before.trim_end_matches([' ', '*'])),
            length => Some(Self {
                text: self.text,
                at: next_at..next_at + length,
            }),
        }
    }

    pub fn is_a_return_type(&self) -> bool {
        self.before().contains(") -> ") || self.before().contains("): ")
    }

    pub fn defines(&self) -> Defines {
        let (indented, after) = (self.before(), self.after());
        let before = indented.trim();
        let is_assigned = after.starts_with('=') && !after.starts_with("==");
        if ["//", "/*", "* ", "# ", "import ", "from ", "use "]
            .iter()
            .any(|opener| indented.trim_start().starts_with(opener))
        {
            return Defines::No;
        }
        match last_word(before.trim_end_matches('!')) {
            "class" | "const" | "def" | "define" | "enum" | "fn" | "fun" | "func" | "function"
            | "interface" | "macro_rules" | "module" | "object" | "proc" | "record" | "static"
            | "struct" | "sub" | "trait" | "type"
                if !after.starts_with(['*', ')', ',']) =>
            {
                Defines::Surely
            }
            "as" | "await" | "case" | "else" | "extends" | "for" | "if" | "in" | "new" | "not"
            | "raise" | "return" | "throw" | "yield" => Defines::No,
            _ if before == "def self."
                || (before.starts_with("func (") && before.ends_with(')')) =>
            {
                Defines::Surely
            }
            _ if indented.is_empty() && is_assigned => Defines::Surely,
            _ if before.is_empty()
                && (indented.is_empty() || is_assigned || after.ends_with('{')) =>
            {
                Defines::Perhaps
            }
            _ if before.ends_with('.') && is_assigned => Defines::Perhaps,
            // A type comes before it.
            _ if before.ends_with(|c| is_in_word(c) || "*&>]}:".contains(c))
                && !before.contains(['=', '(']) =>
            {
                Defines::Perhaps
            }
            _ => Defines::No,
        }
    }
}

/// Turns offsets in a text into line numbers, and back.
pub(crate) struct LineStarts(Vec<usize>);

impl LineStarts {
    pub fn of(text: &str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        Self([0].into_iter().chain(breaks).chain([text.len()]).collect())
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.0.partition_point(|start| *start <= offset) as u32
    }

    pub fn offsets_of(&self, line: u32) -> Option<Range<usize>> {
        let line = line as usize;
        Some(*self.0.get(line.checked_sub(1)?)?..*self.0.get(line)?)
    }
}
