//! Takes off what servers and models put around a reply. Nothing is searched for: what is left must
//! be the JSON itself.

use std::borrow::Cow;

use serde::de::IgnoredAny;

const THINKING: [(&str, &str); 3] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
];

/// The JSON in `content`: without leading thinking or one fence, and with the raw tabs and line
/// breaks in its strings escaped.
pub(super) fn unwrapped(content: &str) -> Cow<'_, str> {
    let content = content.trim_start_matches('\u{feff}').trim();
    let whole = with_escaped_breaks(without_fence(content));
    // A reply may quote a closing tag, so only one that is no JSON as it stands can hold thinking.
    match after_thinking(content) {
        Some(answer) if serde_json::from_str::<IgnoredAny>(&whole).is_err() => {
            with_escaped_breaks(without_fence(answer))
        }
        _ => whole,
    }
}

fn without_fence(answer: &str) -> &str {
    let Some(inside) = inside_fence(answer) else {
        return answer;
    };
    // No object begins with a letter, so these name the language even where no line break follows
    // them.
    inside
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_alphanumeric())
}

/// What follows the first closing tag. A later one may be in the reply, or in prose that only
/// mentions a reply. Some chat templates put the opening tag in the prompt, so it may be missing.
fn after_thinking(text: &str) -> Option<&str> {
    let opened = THINKING.iter().find(|(open, _)| text.starts_with(open));
    let tags = opened.map_or(&THINKING[..], std::slice::from_ref);
    let ends = tags
        .iter()
        .filter_map(|(_, close)| Some(text.find(close)? + close.len()));
    Some(text[ends.min()?..].trim_start())
}

fn with_escaped_breaks(json: &str) -> Cow<'_, str> {
    const BREAKS: [char; 3] = ['\t', '\n', '\r'];
    if !json.contains(BREAKS) {
        return json.into();
    }
    let mut escaped = String::with_capacity(json.len());
    let mut is_in_string = false;
    let mut chars = json.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' if is_in_string => escaped.extend([Some(c), chars.next()].into_iter().flatten()),
            _ if is_in_string && BREAKS.contains(&c) => escaped.extend(c.escape_default()),
            _ => {
                is_in_string ^= c == '"';
                escaped.push(c);
            }
        }
    }
    escaped.into()
}

/// What lies between the marks of a Markdown fence that is the whole of `text`, the language's name
/// included.
pub(super) fn inside_fence(text: &str) -> Option<&str> {
    let mark = text
        .chars()
        .next()
        .filter(|mark| ['`', '~'].contains(mark))?;
    let rest = text.trim_start_matches(mark);
    let inside = rest.trim_end_matches(mark);
    let (opening, closing) = (text.len() - rest.len(), rest.len() - inside.len());
    if opening >= 3 && closing >= opening {
        Some(inside)
    } else {
        None
    }
}
