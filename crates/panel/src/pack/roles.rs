//! Turns user names into roles, so that a seat weighs what was said and not who said it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rules::Background;

pub(super) struct Roles {
    /// Lower-case names, and the role of each.
    known: Vec<(String, String)>,
    reviewers: usize,
}

impl Roles {
    pub fn new(background: &Background) -> Self {
        let known = background.author_names.iter().map(|name| (name.to_lowercase(), "author".to_owned())).collect();
        let mut roles = Self { known, reviewers: 0 };
        for comment in &background.discussion {
            roles.of(&comment.author);
        }
        roles
    }

    pub fn of(&mut self, name: &str) -> String {
        self.find(name).unwrap_or_else(|| {
            self.reviewers += 1;
            let role = format!("reviewer {}", self.reviewers);
            self.known.push((name.to_lowercase(), role.clone()));
            role
        })
    }

    fn find(&self, name: &str) -> Option<String> {
        let name = name.to_lowercase();
        self.known.iter().find(|(known, _)| *known == name).map(|(_, role)| role.clone())
    }

    /// Replaces known names and every `@mention`. Code in backticks is left alone, since `@Override` is nobody.
    pub fn replace_in(&mut self, prose: &str) -> String {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"```(?s:.*?)```|`[^`\n]*`|(?<at>@)?(?<name>\w+(?:[-./]\w+)*)").expect("the pattern is valid")
        });
        if self.known.is_empty() && !prose.contains('@') {
            return prose.to_owned();
        }
        let mut prose = prose.to_owned();
        for (name, role) in self.known.iter().filter(|(name, _)| name.contains(' ')) {
            if let Ok(full_name) = Regex::new(&format!(r"(?i)\b{}\b", regex::escape(name))) {
                prose = full_name.replace_all(&prose, role).into_owned();
            }
        }
        let replaced = WORDS.replace_all(&prose, |found: &Captures| match (found.name("at"), found.name("name")) {
            (Some(_), Some(name)) if !name.as_str().contains('/') => self.of(name.as_str()),
            (None, Some(name)) if name.len() > 2 => {
                self.find(name.as_str()).unwrap_or_else(|| name.as_str().to_owned())
            }
            _ => found[0].to_owned(),
        });
        replaced.into_owned()
    }
}
