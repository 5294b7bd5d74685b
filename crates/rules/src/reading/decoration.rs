//! What a decorated quote or path may stand for. Code has backticks and entities too, so each list
//! begins with the text as written, and no step takes away a letter or digit that could be code.

use std::sync::LazyLock;

use html_escape::decode_html_entities;
use itertools::Itertools;
use regex::Regex;

use super::wrapping::inside_fence;

/// What may stand around a quote or a path.
const PAIRS: [(&str, &str); 8] = [
    ("`", "`"),
    ("\"", "\""),
    ("'", "'"),
    ("“", "”"),
    ("‘", "’"),
    ("«", "»"),
    ("**", "**"),
    ("<code>", "</code>"),
];
const MOST_LAYERS: usize = 6;

/// A model may escape these, and copy the entities that the code already has.
const MARKUP: [(&str, &str); 7] = [
    ("&quot;", "\""),
    ("&#34;", "\""),
    ("&apos;", "'"),
    ("&#39;", "'"),
    ("&#x27;", "'"),
    ("&lt;", "<"),
    ("&gt;", ">"),
];

/// `:12`, `:12:5`, `:12-14`, `#L12-L14`, `(12,5)`, ` (line 12)` or `, lines 12-14`.
static LINE_SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[:#] ?L?|[,:]? \(?[Ll]ines? | ?\(L?)([0-9]+)(?: ?[-–:,C] ?L?[0-9]+)*[):]?$")
        .expect("the pattern is valid")
});

/// From the quote as written to its barest form.
pub(super) fn spellings(quote: &str) -> Vec<String> {
    let once = decode_html_entities(quote).into_owned();
    let twice = decode_html_entities(&once).into_owned();
    let markup = crate::replaced(quote.to_owned(), &MARKUP);
    let mut spellings = Vec::new();
    for text in [quote, &once, &markup, &twice].into_iter().unique() {
        let layers = layers(text);
        let lines = layers
            .last()
            .into_iter()
            .flat_map(|innermost| innermost.lines());
        let line_by_line = lines.map(|line| line.trim().trim_matches('`')).join("\n");
        spellings.extend(layers.into_iter().map(str::to_owned).chain([line_by_line]));
    }
    spellings.into_iter().unique().collect()
}

/// Each with the line that followed it, or 0.
pub(super) fn paths(path: &str) -> Vec<(String, u32)> {
    let mut paths = Vec::new();
    for layer in layers(&decode_html_entities(path)) {
        paths.push((layer.to_owned(), 0));
        if let Some(suffix) = LINE_SUFFIX.captures(layer) {
            let line = suffix[1].parse().unwrap_or_default();
            let name = &layer[..layer.len() - suffix[0].len()];
            paths.extend(layers(name).into_iter().map(|name| (name.to_owned(), line)));
        }
    }
    let from_windows = paths
        .iter()
        .map(|(name, line)| (name.replace('\\', "/"), *line))
        .collect_vec();
    paths.into_iter().chain(from_windows).unique().collect()
}

/// `text`, and then what is inside each thing around it.
fn layers(text: &str) -> Vec<&str> {
    std::iter::successors(Some(text.trim()), |text| inside(text).map(str::trim))
        .take(MOST_LAYERS)
        .collect()
}

fn inside(text: &str) -> Option<&str> {
    if let Some((language, code)) = inside_fence(text).and_then(|inside| inside.split_once('\n'))
        && crate::is_plain(language.trim(), "+#-")
    {
        return Some(code);
    }
    PAIRS
        .iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
}

/// `text` with a keyboard's marks in place of a typesetter's.
pub(super) fn straightened(text: &str) -> String {
    let mut straight = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '“' | '”' | '„' | '‟' | '″' | '«' | '»' => straight.push('"'),
            '‘' | '’' | '‚' | '‛' | '′' => straight.push('\''),
            '\u{2010}' | '\u{2011}' => straight.push('-'),
            '…' | '⋯' | '⋮' => straight.push_str("..."),
            _ => straight.push(c),
        }
    }
    straight
}
