//! Path patterns, read as `.gitignore` reads them.

use std::sync::Arc;

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};
use serde::{Deserialize, Serialize};

/// A list of patterns in which a later one outranks an earlier one. Case is ignored, as some file
/// systems ignore it.
///
/// Unlike git, it lets `!secrets/public.txt` take a file back out of a folder that is matched whole.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct PathSet {
    /// Each was compiled once, so that adding one list to another compiles nothing.
    lists: Vec<Arc<CompiledList>>,
}

#[derive(Debug)]
struct CompiledList {
    patterns: Vec<String>,
    matcher: Gitignore,
}

impl PathSet {
    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        let patterns = self.lists.iter().flat_map(|list| &list.patterns);
        patterns.map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.patterns().next().is_none()
    }

    /// These patterns, and then those of `later`.
    pub fn followed_by(mut self, later: &Self) -> Self {
        self.lists.extend(later.lists.iter().cloned());
        self
    }

    /// Whether the file at `path` is in the set.
    pub fn covers(&self, path: &str) -> bool {
        self.pattern_for(path).is_some()
    }

    /// The last pattern that matches the file at `path` or a folder above it, unless a `!` pattern
    /// takes the file back out.
    pub fn pattern_for(&self, path: &str) -> Option<&str> {
        let path = path.trim_start_matches('/').to_lowercase();
        let folders = path.match_indices('/').map(|(end, _)| (&path[..end], true));
        let mut covering = None;
        for (name, is_folder) in folders.chain([(path.as_str(), false)]) {
            match self.last_match(name, is_folder) {
                Match::Ignore(position) => covering = covering.max(Some(position)),
                Match::Whitelist(position) if Some(position) > covering => covering = None,
                Match::Whitelist(_) | Match::None => {}
            }
        }
        covering.map(|(list, index)| self.lists[list].patterns[index].as_str())
    }

    /// The last pattern that matches this very name, as the index of its list and its index there.
    fn last_match(&self, name: &str, is_folder: bool) -> Match<(usize, usize)> {
        for (list_index, list) in self.lists.iter().enumerate().rev() {
            let found = list.matcher.matched(name, is_folder);
            if !found.is_none() {
                return found.map(|glob| (list_index, list.index_of(glob.original())));
            }
        }
        Match::None
    }
}

impl CompiledList {
    fn index_of(&self, line: &str) -> usize {
        let mut patterns = self.patterns.iter();
        let index = patterns.rposition(|pattern| gitignore_line(pattern) == line);
        index.unwrap_or_default()
    }
}

impl TryFrom<Vec<String>> for PathSet {
    type Error = String;

    fn try_from(lines: Vec<String>) -> Result<Self, String> {
        let patterns: Vec<_> = lines.iter().flat_map(|line| listed_in(line)).collect();
        let mut matcher = GitignoreBuilder::new(".");
        matcher.allow_unclosed_class(false);
        for pattern in &patterns {
            if let Some(problem) = mistake(pattern) {
                return Err(format!("`{pattern}`: {problem}"));
            }
            matcher
                .add_line(None, &gitignore_line(pattern))
                .map_err(|error| error.to_string())?;
        }
        let matcher = matcher.build().map_err(|error| error.to_string())?;
        Ok(Self {
            lists: vec![Arc::new(CompiledList { patterns, matcher })],
        })
    }
}

/// The pattern in lower case, as a line of `.gitignore`. There `./docs` and `#notes` would match
/// nothing.
fn gitignore_line(pattern: &str) -> String {
    let (negation, glob) = pattern.split_at(usize::from(pattern.starts_with('!')));
    let glob = glob.to_lowercase();
    match glob.strip_prefix("./") {
        Some(rest) => format!("{negation}/{rest}"),
        None if glob.starts_with('#') => format!("{negation}\\{glob}"),
        None => format!("{negation}{glob}"),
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
    let pattern = pattern.strip_prefix('!').unwrap_or(pattern);
    let has_windows_separator = pattern
        .split('\\')
        .skip(1)
        .any(|rest| !rest.starts_with(['[', ']', '{', '}', '?', ' ', '!', '#']));
    if pattern.trim() != pattern {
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
        set.patterns().map(str::to_owned).collect()
    }
}

impl PartialEq for PathSet {
    fn eq(&self, other: &Self) -> bool {
        self.patterns().eq(other.patterns())
    }
}
