//! Path patterns, read as `.gitignore` reads them.

use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// A pattern with no `/` matches a name in any folder, `*` stops at `/`, and a trailing `/` takes a whole folder.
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

    /// Whether `path` or a folder above it matches. Too wide for skipping: code could hide in a folder named `x.png`.
    pub fn covers(&self, path: &str) -> bool {
        self.matches(path) || path.match_indices('/').any(|(end, _)| self.matches(&path[..end]))
    }
}

impl TryFrom<Vec<String>> for PathSet {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        let mut globs = GlobSetBuilder::new();
        for pattern in &patterns {
            if pattern.starts_with('!') {
                return Err(format!("`{pattern}`: a pattern cannot be negated"));
            }
            let folders = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
            let contents = if pattern.ends_with('/') { "**" } else { "" };
            let glob = format!("{folders}{}{contents}", pattern.trim_start_matches("./").trim_start_matches('/'));
            globs.add(
                GlobBuilder::new(&glob.to_lowercase()).literal_separator(true).build().map_err(|e| e.to_string())?,
            );
        }
        Ok(Self { patterns, globs: Arc::new(globs.build().map_err(|error| error.to_string())?) })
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
