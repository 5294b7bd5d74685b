//! The names that a changed file's new lines use.

use std::{collections::HashSet, ops::Range, sync::Arc};

use itertools::Itertools;
use rules::change::diff::LineKind;

use super::Changed;
use crate::{
    language::{Family, Language},
    nearness,
    outline::{DefinitionKind, WordRole},
    survey::MOST_CALLEES,
    words::{LineStarts, Word},
};

/// A name that an added line uses.
pub(crate) struct Callee {
    pub name: String,
    pub qualifier: Option<String>,
    /// Reached through a value, whose type is not known here.
    pub is_method: bool,
    pub home: String,
    pub family: Family,
    /// The words of its file's imports.
    pub imported: Arc<HashSet<String>>,
}

impl Callee {
    /// Whether an import, a package or a qualifier ties it to the file at `path`, which `has` some words.
    pub fn may_reach(&self, path: &str, has: impl Fn(&str) -> bool) -> bool {
        let module = nearness::module(path);
        let is_qualified =
            |word: &String| word == module || (word.starts_with(char::is_uppercase) && has(word));
        path == self.home
            || (self.family.has_packages()
                && nearness::folder(path) == nearness::folder(&self.home))
            || self.imported.contains(module)
            || self.qualifier.as_ref().is_some_and(is_qualified)
    }
}

impl Changed<'_> {
    /// Calls, types and constants.
    pub fn callees(&self) -> Vec<Callee> {
        let (Some(outline), Some(language)) = (&self.outline, Language::of(&self.patch.path))
        else {
            return Vec::new();
        };
        let (text, starts) = (&*self.file.text, LineStarts::of(&self.file.text));
        let lines = self
            .lines(LineKind::Added)
            .filter_map(|line| starts.offsets_of(line.new));
        let words = lines
            .flat_map(|line| Word::all_in(text, line))
            .filter(|word| {
                let is_called = word.after().trim_start_matches(['!', '?']).starts_with('(');
                let name = word.as_str();
                let may_be_called =
                    is_called || (language.family == Family::Ruby && name.contains('_'));
                name.len() > 2 && (may_be_called || name.starts_with(char::is_uppercase))
            });
        let added: Vec<_> = self.lines(LineKind::Added).map(|line| line.new).collect();
        let is_new = |name: &str| {
            outline.definitions.iter().any(|one| {
                one.name == name
                    && one.kind != DefinitionKind::Scope
                    && added.binary_search(&one.name_line).is_ok()
            })
        };
        let names = words
            .filter(|word| outline.role_of(word.at.clone()) == WordRole::Name)
            .unique_by(Word::as_str);
        let imports = outline
            .imports
            .iter()
            .flat_map(Range::clone)
            .filter_map(|line| starts.offsets_of(line));
        let imported = imports
            .flat_map(|line| Word::all_in(text, line))
            .map(|word| word.as_str().to_owned());
        let imported = Arc::new(imported.collect::<HashSet<_>>());
        let callees = names
            .filter(|word| !is_new(word.as_str()))
            .map(|word| Callee {
                name: word.as_str().to_owned(),
                qualifier: word
                    .qualifier()
                    .filter(|word| !word.is_empty())
                    .map(str::to_owned),
                is_method: word.qualifier().is_some_and(|word| {
                    !["self", "this"].contains(&word) && !word.starts_with(char::is_uppercase)
                }),
                home: self.patch.path.clone(),
                family: language.family,
                imported: imported.clone(),
            });
        callees.take(MOST_CALLEES).collect()
    }
}
