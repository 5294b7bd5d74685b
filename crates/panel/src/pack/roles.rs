//! Turns user names into roles, so that a seat weighs what was said and not who said it.
//!
//! A name can be an ordinary word, as Will and `test` are. It is then replaced only where it must
//! mean a person: a description that no longer says what the change does costs more than a first
//! name that a seat gets to see.

use std::collections::HashMap;

use pulldown_cmark::{Event, Parser, Tag};
use rules::change::Background;

/// The word after one of these is somebody.
const GREETINGS: [&str; 6] = ["thanks", "thank you", "hi", "hello", "hey", "cc"];

#[derive(Default)]
pub(super) struct Roles {
    /// By lower-case name.
    known: HashMap<String, String>,
    /// Names of several words as they are written, by their first word.
    full_names: HashMap<String, Vec<String>>,
    reviewers: usize,
}

impl Roles {
    pub fn new(background: &Background) -> Self {
        let mut roles = Self::default();
        for name in &background.author_names {
            roles.add(name, "author".to_owned());
        }
        for comment in &background.discussion {
            roles.of(&comment.author);
        }
        roles
    }

    pub fn of(&mut self, name: &str) -> String {
        self.find(name).unwrap_or_else(|| {
            self.reviewers += 1;
            let role = format!("reviewer {}", self.reviewers);
            self.add(name, role.clone());
            role
        })
    }

    fn add(&mut self, name: &str, role: String) {
        // Capitals are all that tells Test User from a test user.
        if name.contains(' ') && !name.chars().all(|c| c == ' ' || c.is_lowercase()) {
            self.full_names
                .entry(first_word(name).to_owned())
                .or_default()
                .push(name.to_owned());
        }
        self.known.insert(name.to_lowercase(), role);
    }

    fn find(&self, name: &str) -> Option<String> {
        self.known.get(&name.to_lowercase()).cloned()
    }

    /// Replaces names and `@mentions`. Code is left alone, since `@Override` is nobody.
    pub fn replace_in(&mut self, markdown: &str) -> String {
        let events = Parser::new(markdown).into_offset_iter();
        let code = events
            .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
        let (mut replaced, mut done) = (String::with_capacity(markdown.len()), 0);
        for (_, range) in code {
            let Some(prose) = markdown.get(done..range.start) else {
                continue;
            };
            self.replace_in_prose(prose, &mut replaced);
            done = range.end;
            replaced.push_str(&markdown[range]);
        }
        self.replace_in_prose(&markdown[done..], &mut replaced);
        replaced
    }

    fn replace_in_prose(&mut self, mut rest: &str, replaced: &mut String) {
        while let Some(start) = rest.find(is_in_word) {
            replaced.push_str(&rest[..start]);
            rest = &rest[start..];
            let word = first_word(rest);
            // `checkout@v4`, `@types/node` and `@cache(…)` mention nobody.
            let is_mention = replaced
                .strip_suffix('@')
                .is_some_and(|before| !before.ends_with(is_in_word))
                && !word.contains('/')
                && !rest[word.len()..].starts_with('(');
            let (name, role) = if is_mention {
                replaced.pop();
                (word, Some(self.of(word)))
            } else {
                self.name_at(rest, replaced)
                    .map_or((word, None), |name| (name, self.find(name)))
            };
            replaced.push_str(role.as_deref().unwrap_or(name));
            rest = &rest[name.len()..];
        }
        replaced.push_str(rest);
    }

    /// The start of `text`, if it could only be a name there.
    fn name_at<'a>(&self, text: &'a str, before: &str) -> Option<&'a str> {
        let word = first_word(text);
        let opens = |name: &&String| {
            text.strip_prefix(*name)
                .is_some_and(|after| !after.starts_with(is_in_word))
        };
        let full_name = self
            .full_names
            .get(word)
            .into_iter()
            .flatten()
            .filter(opens)
            .map(String::len)
            .max();
        let could_be_a_word = word.chars().all(|c| c.is_lowercase() || c.is_uppercase())
            || !word.contains(char::is_alphabetic)
            || word.len() < 3;
        let is_name = !could_be_a_word || is_greeted(before, &text[word.len()..]);
        match full_name {
            Some(length) => Some(&text[..length]),
            None if is_name => Some(word),
            None => None,
        }
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// `ana-l` and `src/ana.py` are one word each.
fn first_word(text: &str) -> &str {
    const JOINERS: [char; 3] = ['-', '.', '/'];
    text.split(|c| !is_in_word(c) && !JOINERS.contains(&c))
        .next()
        .unwrap_or_default()
        .trim_end_matches(JOINERS)
}

/// True of "Thanks, Will." and false of "Thanks, will do."
fn is_greeted(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches([' ', ',', ':']);
    let ends_with = |greeting: &&str| {
        let split = before
            .len()
            .checked_sub(greeting.len())
            .and_then(|at| before.split_at_checked(at));
        split.is_some_and(|(earlier, last)| {
            last.eq_ignore_ascii_case(greeting) && !earlier.ends_with(is_in_word)
        })
    };
    GREETINGS.iter().any(ends_with) && !after.trim_start_matches(' ').starts_with(is_in_word)
}
