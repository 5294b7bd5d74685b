//! Takes off what servers and models put around a reply. Nothing is searched for: what is left must
//! be the JSON itself.

const THINKING: [(&str, &str); 3] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
];

/// `content` without one leading block of thinking, and then without one fence.
pub(super) fn unwrapped(content: &str) -> &str {
    let answer = after_thinking(content.trim_start_matches('\u{feff}').trim());
    let Some(inside) = inside_fence(answer) else {
        return answer;
    };
    // No object begins with a letter, so these name the language even where no line break follows
    // them.
    inside
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_alphanumeric())
}

/// The block ends at its first closing tag. A later one may be in the reply, or in prose that only
/// mentions a reply.
fn after_thinking(text: &str) -> &str {
    for (open, close) in THINKING {
        if let Some((_, answer)) = text
            .strip_prefix(open)
            .and_then(|rest| rest.split_once(close))
        {
            return answer.trim_start();
        }
    }
    text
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
