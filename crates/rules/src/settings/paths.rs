//! Path patterns, read as `.gitignore` reads them.

use std::{collections::BTreeSet, sync::Arc};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// A pattern with no `/` matches a name in any folder, `*` stops at `/`, and a trailing `/` takes a
/// whole folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct PathSet {
    patterns: Vec<String>,
    globs: Arc<GlobSet>,
}

impl PathSet {
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// Ignores case, as some file systems do.
    pub fn matches(&self, path: &str) -> bool {
        self.globs.is_match(path.to_lowercase())
    }

    /// The indices of the patterns that match `path` or, `by_folder`, a folder above it.
    pub fn matching(&self, path: &str, by_folder: bool) -> BTreeSet<usize> {
        let path = path.to_lowercase();
        let folders = path
            .match_indices('/')
            .filter(|_| by_folder)
            .map(|(end, _)| &path[..end]);
        folders
            .chain([&*path])
            .flat_map(|name| self.globs.matches(name))
            .collect()
    }

    /// Whether `path` or a folder above it matches. Too wide for skipping: code could hide in a
    /// folder named `x.png`.
    pub fn covers(&self, path: &str) -> bool {
        self.matches(path)
            || path
                .match_indices('/')
                .any(|(end, _)| self.matches(&path[..end]))
    }
}

impl TryFrom<Vec<String>> for PathSet {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let patterns: Vec<_> = patterns.iter().flat_map(|line| listed_in(line)).collect();
        let mut globs = GlobSetBuilder::new();
        for pattern in &patterns {
            if let Some(problem) = mistake(pattern) {
                return Err(format!("`{pattern}`: {problem}"));
            }
            let folders = if pattern.trim_end_matches('/').contains('/') {
                ""
            } else {
                "**/"
            };
            let contents = if pattern.ends_with('/') { "**" } else { "" };
            let glob = format!(
                "{folders}{}{contents}",
                pattern.trim_start_matches("./").trim_start_matches('/')
            );
            globs.add(
                GlobBuilder::new(&glob.to_lowercase())
                    .literal_separator(true)
                    .build()
                    .map_err(|e| e.to_string())?,
            );
        }
        Ok(Self {
            patterns,
            globs: Arc::new(globs.build().map_err(|error| error.to_string())?),
        })
    }
}

/// `billing/, auth/` and `*.pem *.key` are each two patterns. `*.{a,b}` and `old notes/` are each one.
fn listed_in(line: &str) -> Vec<String> {
    let has_extension = |piece: &str| {
        piece
            .rsplit_once('.')
            .is_some_and(|(_, end)| end.starts_with(char::is_alphabetic))
    };
    let is_whole = |piece: &&str| piece.ends_with(['/', '*']) || has_extension(piece);
    let by_commas = Vec::from_iter(
        line.split([',', ';'])
            .map(str::trim)
            .filter(|piece| !piece.is_empty()),
    );
    let by_spaces = Vec::from_iter(line.split_whitespace());
    let pieces = match &by_spaces[..] {
        _ if line.contains(['{', '[']) || line.trim() != line => Vec::new(),
        _ if line.contains(", ") || line.contains("; ") => by_commas,
        _ if line.contains([',', ';']) && by_commas.iter().all(is_whole) => by_commas,
        // `Node.js docs/` is one folder.
        [first, last] if last.ends_with('/') && !first.contains(['/', '*']) => Vec::new(),
        [first @ .., _] if first.iter().all(is_whole) => by_spaces,
        _ => Vec::new(),
    };
    // A piece that matches everything, or is no pattern, shows that the line is one name.
    let is_pattern =
        |piece: &&str| mistake(piece).is_none() && piece.contains(|c| !"*/?".contains(c));
    if pieces.is_empty() || !pieces.iter().all(is_pattern) {
        return vec![line.to_owned()];
    }
    pieces.into_iter().map(str::to_owned).collect()
}

/// Each of these is a valid glob that matches nothing, or everything, and so would silently change
/// what is guarded.
fn mistake(pattern: &str) -> Option<&'static str> {
    let has_windows_separator = pattern
        .split('\\')
        .skip(1)
        .any(|rest| !rest.starts_with(['[', ']', '{', '}', '?', ' ']));
    if pattern.starts_with('!') {
        Some("a pattern cannot be negated")
    } else if pattern.trim() != pattern {
        Some("a pattern has no space around it")
    } else if pattern.trim_matches(['.', '/']).is_empty() {
        Some("a pattern must name something; `**` is every file")
    } else if has_windows_separator {
        Some("folders are separated by `/`")
    } else {
        None
    }
}

impl From<PathSet> for Vec<String> {
    fn from(set: PathSet) -> Self {
        set.patterns
    }
}

impl PartialEq for PathSet {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}
