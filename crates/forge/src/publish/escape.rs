//! Makes outside text inert in Markdown: it mentions nobody, links and loads nothing, and closes
//! none of our markup.
//!
//! The result is one line, and templates never start a line with it, so it cannot be a GitLab quick
//! action either.

use itertools::Itertools;

/// Forges find mentions and links after unescaping, so a backslash does not stop them. This does,
/// and is invisible.
const BREAK: char = '\u{200b}';
const MOST_CHARS: usize = 1_500;

/// Prose, keeping the `code spans` that are plainly harmless.
pub fn text(text: &str) -> String {
    let line = rules::one_line(text, MOST_CHARS);
    let pieces: Vec<_> = line.split('`').collect();
    if pieces.len() % 2 == 0 || line.contains("``") {
        return escaped(&line);
    }
    let pieces = pieces
        .iter()
        .enumerate()
        .map(|(index, piece)| match index % 2 {
            0 => escaped(piece),
            _ if is_harmless(piece) => format!("`{piece}`"),
            // The backticks stay, or the piece would join its neighbours into a reference or a
            // link.
            _ => escaped(&format!("`{piece}`")),
        });
    pieces.collect()
}

/// A path, name or line of code.
pub fn code(code: &str) -> String {
    let line = rules::one_line(code, MOST_CHARS);
    if is_harmless(&line) {
        format!("`{line}`")
    } else {
        escaped(&line)
    }
}

/// Renderers disagree at the edges of code spans, so nothing that would matter outside one is put
/// inside one.
fn is_harmless(code: &str) -> bool {
    !code.trim().is_empty()
        && !code.contains(['`', '<', '@'])
        && !code.contains("](")
        && !code.contains("![")
}

fn escaped(line: &str) -> String {
    let mut inert = String::with_capacity(line.len());
    for (before, c, after) in std::iter::once(' ')
        .chain(line.chars())
        .chain([' '])
        .tuple_windows()
    {
        match c {
            '<' => inert.push_str("&lt;"),
            '>' => inert.push_str("&gt;"),
            '&' => inert.push_str("&amp;"),
            '_' if before.is_alphanumeric() && after.is_alphanumeric() => inert.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '{' | '}' => {
                inert.extend(['\\', c])
            }
            _ => inert.push(c),
        }
        let starts_reference = c == '@'
            || ("#!%&~$/".contains(c) && after.is_alphanumeric() && (c != '/' || before == ' '));
        let starts_link = (c == ':' && after == '/')
            || (c == '.' && inert.to_ascii_lowercase().ends_with("www."));
        if starts_reference || starts_link {
            inert.push(BREAK);
        }
    }
    inert
}

/// `lines` as a code block that none of them can close. Returns None if one could pass for a marker
/// of ours.
pub fn block(
    language: &str,
    lines: impl IntoIterator<Item = String>,
    indent: &str,
) -> Option<String> {
    let lines = lines
        .into_iter()
        .map(|line| format!("{indent}{}\n", rules::visible(&line)))
        .join("");
    let longest_run = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    (!lines.contains("<!-- empanel:"))
        .then(|| format!("{indent}{fence}{language}\n{lines}{indent}{fence}"))
}
