//! Credentials of no known format, told by the name that they are given.

use super::{
    Found,
    names::{self, Holds},
    run,
    shape::{has_digit, is_random},
};

pub(super) const QUOTES: [char; 3] = ['"', '\'', '`'];
const IN_QUOTES: &str = "_-+/=.:!@#%^&*~$?,|()";
const BARE: &str = "_-+/=.:!@#%^*~";
pub(super) const SYMBOLS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];

/// What stands between a name and a value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// `NAME=value`, `name: value` or `<name>value`, as configuration is written.
    Setting,
    /// `name = value` and its kin, where a bare word is usually a variable.
    Assignment,
    /// A space, a comma or a bracket, which may join nothing.
    Loose,
}

struct Value<'a> {
    text: &'a str,
    is_quoted: bool,
    /// False of a string that goes on, and of a name that is called or indexed.
    is_whole: bool,
    link: Link,
}

pub(super) fn find(line: &str, found: &mut Vec<Found>) {
    if !names::is_cued(&line.to_ascii_lowercase()) {
        return;
    }
    let mut rest = line;
    while let Some(start) = rest.find(|c: char| c.is_ascii_alphabetic()) {
        let name = run(&rest[start..], "_-.");
        let before = &line[..line.len() - rest.len() + start];
        rest = &rest[start + name.len()..];
        // One piece of a fingerprint, as `PW` in `A7:O7PW:C4`.
        if before.ends_with(':') && rest.starts_with(':') && !rest.starts_with(": ") {
            continue;
        }
        let Some((link, after_link)) = link(rest) else {
            continue;
        };
        let (value, after) = value(after_link, link);
        if value.is_whole
            && value.text.len() >= 6
            && let Some(holds) = names::holds(name).or(signed_address(name, before))
            && value.is_credential(holds, name, before)
        {
            let end = line.len() - after.len();
            let kind = if holds == Holds::Authorisation {
                "credential"
            } else {
                "secret"
            };
            found.push(Found {
                at: end - value.text.len()..end,
                kind,
            });
            rest = after;
        } else if value.text.len() > 200 {
            // Reading a long value again from each name in it would take the square of its length.
            rest = after;
        }
    }
}

/// Whoever has a signed address, as Azure makes them, has its rights.
fn signed_address(name: &str, before: &str) -> Option<Holds> {
    if name != "sig" || !before.ends_with(['?', '&']) {
        return None;
    }
    Some(Holds::Hint)
}

fn link(after_name: &str) -> Option<(Link, &str)> {
    let closed = ["\\\"", "\"", "'"]
        .iter()
        .find_map(|quote| after_name.strip_prefix(quote));
    let text = closed.map_or(after_name, |text| text.strip_prefix(']').unwrap_or(text));
    let spaced = text.trim_start_matches([' ', '\t']);
    if let Some(rest) = after_type(spaced).or(spaced.strip_prefix("value=")) {
        return Some((Link::Assignment, rest.trim_start()));
    }
    let operators = [
        "===", "!==", "==", "!=", ":=", "=>", "?=", "<-", "=", ":", ">", ",", "(",
    ];
    match operators
        .iter()
        .find_map(|operator| Some((*operator, spaced.strip_prefix(operator)?)))
    {
        Some((":", rest)) if rest.starts_with(':') => None,
        Some(("=" | ":" | ">", rest)) if spaced.len() == text.len() => {
            Some((Link::Setting, rest.trim_start()))
        }
        Some((",", _)) if closed.is_none() => None,
        Some(("," | "(" | ">", rest)) => Some((Link::Loose, rest.trim_start())),
        Some((_, rest)) => Some((Link::Assignment, rest.trim_start())),
        None if spaced.len() < text.len() => Some((Link::Loose, spaced)),
        None => None,
    }
}

/// What follows `: &str =`, `[] =` or ` string =`.
fn after_type(text: &str) -> Option<&str> {
    let text = text.strip_prefix(": ").unwrap_or(text);
    let text = text.strip_prefix("&'static ").unwrap_or(text);
    let kind = run(text, "&[]?");
    text[kind.len()..]
        .strip_prefix(" = ")
        .filter(|_| !kind.is_empty())
}

/// The value at the start of `text`, and the rest of the line.
fn value(text: &str, link: Link) -> (Value<'_>, &str) {
    let literal = text
        .strip_prefix(['b', 'r', 'u', '@', '\\'])
        .unwrap_or(text);
    if let Some(inside) = literal.strip_prefix(QUOTES) {
        let text = run(inside, IN_QUOTES);
        let after = &inside[text.len()..];
        let is_whole = after.trim_start_matches('\\').starts_with(&literal[..1]);
        return (
            Value {
                text,
                is_quoted: true,
                is_whole,
                link,
            },
            after,
        );
    }
    let bare = run(text, BARE).trim_end_matches(['.', ':']);
    let after = &text[bare.len()..];
    (
        Value {
            text: bare,
            is_quoted: false,
            is_whole: !after.starts_with(['(', '[']),
            link,
        },
        after,
    )
}

impl Value<'_> {
    fn is_credential(&self, holds: Holds, name: &str, before: &str) -> bool {
        let text = self.text;
        if self.may_be_code(before)
            || text.contains("://")
            || text.starts_with("./")
            || text.starts_with("~/")
        {
            return false;
        }
        let least = match holds {
            Holds::Hint => 20,
            _ if self.link == Link::Loose || (!self.is_quoted && self.link == Link::Assignment) => {
                16
            }
            _ => 10,
        };
        if text.len() >= least && is_random(text) && (self.is_quoted || self.is_no_expression()) {
            return true;
        }
        // `define('DB_PASSWORD', …)` sets one, and `["password", "password2"]` does not.
        let is_set =
            self.link != Link::Loose || (self.is_quoted && !name.contains(char::is_lowercase));
        is_set && !is_template(text) && self.is_chosen(holds, name)
    }

    /// In `"password=" + f(x) + "&"` without its spaces, what stands between two quotation marks is
    /// no string.
    fn may_be_code(&self, before: &str) -> bool {
        const JOINERS: [char; 6] = ['+', '.', ',', '&', '|', '%'];
        let is_joined = self.text.starts_with(JOINERS) && self.text.ends_with(JOINERS);
        // Django puts brackets in its keys. They pass only in a long one that is plainly a whole
        // setting.
        let is_plain_setting =
            self.text.len() >= 40 && before.len() < 40 && !before.contains(QUOTES);
        let runs_command = self.text.contains("$(") && !self.text.contains(['!', '^', '@']);
        is_joined || (self.text.contains(['(', ')']) && (!is_plain_setting || runs_command))
    }

    /// `a1.b2*c3` and `x.Kty` are as little like words as a key is.
    fn is_no_expression(&self) -> bool {
        let is_long = self.text.len() >= 32;
        (has_digit(self.text) || is_long || self.link == Link::Setting)
            && (is_long || !self.text.contains(['.', '*', ':']))
    }

    /// Whether it is what a person picks for a password, as `Summer2024!` is and `user_password` is
    /// not.
    fn is_chosen(&self, holds: Holds, name: &str) -> bool {
        let text = self.text;
        let is_one_piece = !text.contains(['_', '-', '.', '/', ':']);
        let has_symbol = text.trim_start_matches(SYMBOLS).contains(SYMBOLS);
        let is_constant = text.contains('_') && !text.contains(char::is_lowercase);
        let may_be_chosen = match holds {
            Holds::Password => !is_constant && !text.starts_with('/'),
            Holds::Secret => is_one_piece || has_symbol,
            Holds::Token => {
                is_one_piece && self.is_quoted && text.len() >= 8 && has_digit(text) && has_symbol
            }
            Holds::Authorisation | Holds::Hint => false,
        };
        if !may_be_chosen || !text.contains(char::is_alphanumeric) {
            return false;
        }
        if self.is_quoted {
            return has_digit(text) || has_symbol || (is_one_piece && text.len() >= 20);
        }
        // `password=password2` and `password: Base64Text` are code.
        let is_environment = !name.contains(char::is_lowercase);
        let is_variable = names::is_cued(&text.to_ascii_lowercase())
            || !text.ends_with(|c: char| c.is_ascii_digit());
        let is_unlike_code =
            is_environment || has_symbol || text.contains('-') || (is_one_piece && !is_variable);
        self.link == Link::Setting
            && text.len() >= 8
            && has_digit(text)
            && !text.contains('.')
            && is_unlike_code
    }
}

/// `$PASSWORD`, `%s` or `%TOKEN%`, which something else fills in.
pub(super) fn is_template(text: &str) -> bool {
    let is_variable = text.strip_prefix(['$', '%', '@']).is_some_and(|name| {
        run(name, "_:.").len() == name.trim_end_matches(['%', '@']).len()
            && !name.starts_with(|c: char| c.is_ascii_digit())
    });
    is_variable || text.contains("%s") || text.starts_with('^')
}
