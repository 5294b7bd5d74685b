//! What ties one word of a file to a changed definition, and not to a namesake. No types are known, so this reads
//! what the file declares and what stands beside the word.

use std::ops::Range;

use super::changed::{Target, Urgency};
use crate::{
    file::File,
    language::Family,
    outline::{Definition, DefinitionKind, Outline, WordRole},
    words::{LineStarts, Word, Words, is_in_word, is_word},
};

const SELF: [&str; 4] = ["self", "Self", "this", "cls"];
/// How many mentions of the target's type are read in one file.
const MOST_OWNER_MENTIONS: usize = 500;

/// From the firmest to the loosest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tie {
    /// The word is reached through the target's type or module, or through a value of that type.
    Firm,
    /// The code around it names the target's type.
    Loose,
    /// Only the name is the same.
    Name,
}

/// One parsed file, as it bears on one target.
pub(super) struct Ties<'a> {
    target: &'a Target,
    outline: &'a Outline,
    is_home: bool,
    /// Each mention of the target's type.
    owner_mentions: Vec<OwnerMention<'a>>,
    /// The file has a definition of its own that is reached as the target would be.
    has_a_rival: bool,
}

struct OwnerMention<'a> {
    line: u32,
    /// The variable, field or function that it gives the type of.
    holder: Option<&'a str>,
    /// The lines that can see the holder, if it is local to a function.
    scope: Option<Range<u32>>,
}

impl<'a> Ties<'a> {
    pub fn new(
        target: &'a Target,
        file: &'a File,
        outline: &'a Outline,
        starts: &LineStarts,
    ) -> Self {
        let owner = Words::new(target.owner.as_deref().filter(|owner| is_word(owner)));
        let mentions = owner
            .in_text(&file.text)
            .take(MOST_OWNER_MENTIONS)
            .map(|(_, word)| {
                let line = starts.line_at(word.at.start);
                let function = function_around(outline, line);
                if let Some(function) = function.filter(|_| word.is_a_return_type()) {
                    return OwnerMention {
                        line,
                        holder: Some(&function.name),
                        scope: None,
                    };
                }
                let holder = word.holder();
                let is_a_field = holder
                    .as_ref()
                    .is_some_and(|holder| holder.qualifier().is_some());
                OwnerMention {
                    line,
                    holder: holder.map(|holder| holder.as_str()),
                    scope: function
                        .filter(|_| !is_a_field)
                        .map(|function| function.lines.clone()),
                }
            });
        let is_home = file.path == target.home;
        let is_a_rival = |one: &Definition| {
            one.name == target.name && one.owner.is_none() && !declares(one, target)
        };
        Self {
            target,
            outline,
            is_home,
            owner_mentions: mentions.collect(),
            has_a_rival: !is_home
                && target.owner.is_none()
                && outline.definitions.iter().any(is_a_rival),
        }
    }

    /// Returns None if the word is surely no use of the target.
    pub fn of(&self, word: &Word, line: u32) -> Option<Tie> {
        let role = self.outline.role_of(word.at.clone());
        if self.outline.is_import(line) {
            return (role != WordRole::Comment && self.target.owner.is_none())
                .then_some(Tie::Loose);
        }
        if role != WordRole::Name || self.target.kind == DefinitionKind::Scope {
            return None;
        }
        let mut definitions = self.outline.definitions.iter();
        let defined_here = definitions.find(|one| {
            one.name_at.abs_diff(word.at.start) <= 1 && one.kind != DefinitionKind::Scope
        });
        match (defined_here, &self.target.owner) {
            (Some(definition), _) => self.of_definition(definition),
            (None, Some(owner)) => self.of_member(word, line, owner),
            (None, None) => self.of_global(word),
        }
    }

    /// A declaration or an override matters only if it must change with the target.
    fn of_definition(&self, definition: &Definition) -> Option<Tie> {
        let must_follow = self.target.urgency <= Urgency::SignatureChanged;
        let overrides =
            definition.owner != self.target.owner && self.is_in_a_subtype(definition.name_line);
        (must_follow && (overrides || declares(definition, self.target))).then_some(Tie::Firm)
    }

    fn of_global(&self, word: &Word) -> Option<Tie> {
        match word.qualifier() {
            Some(qualifier) if self.names_the_module(qualifier) => Some(Tie::Firm),
            Some(_) => Some(Tie::Name),
            None if self.has_a_rival => None,
            None => Some(Tie::Firm),
        }
    }

    fn of_member(&self, word: &Word, line: u32, owner: &str) -> Option<Tie> {
        let within = self
            .outline
            .around(line)
            .filter_map(|one| one.owner.as_deref())
            .last();
        let is_inside = within == Some(owner) || self.is_in_a_subtype(line);
        let is_a_c_field =
            self.target.family == Family::C && self.target.kind == DefinitionKind::Value;
        let Some(qualifier) = word.qualifier() else {
            let may_stand_alone =
                !self.target.family.needs_receiver() && (is_inside || !is_a_c_field);
            return may_stand_alone.then_some(if is_inside { Tie::Firm } else { Tie::Name });
        };
        if SELF.contains(&qualifier) {
            return Some(if is_inside { Tie::Firm } else { Tie::Name });
        }
        if qualifier == owner || self.holds_the_owner(qualifier, line) {
            return Some(Tie::Firm);
        }
        // Most likely another type, though it may be a subtype, a constant or an exported field.
        if qualifier.starts_with(char::is_uppercase) {
            return Some(Tie::Name);
        }
        let function = function_around(self.outline, line);
        let is_in_the_function = |mention: &OwnerMention| {
            function.is_some_and(|function| function.lines.contains(&mention.line))
        };
        let mut chain = word.receiver()?.split(|c| !is_in_word(c));
        let is_loose = self.is_home
            || self.owner_mentions.iter().any(is_in_the_function)
            || chain.any(|link| is_named_after(link, owner) || self.holds_the_owner(link, line));
        Some(if is_loose { Tie::Loose } else { Tie::Name })
    }

    fn names_the_module(&self, qualifier: &str) -> bool {
        let module = &self.target.module;
        qualifier == module || qualifier.rsplit('_').next() == Some(module)
    }

    /// Whether `value` has been given the target's type, where `line` can see that.
    fn holds_the_owner(&self, value: &str, line: u32) -> bool {
        let mut bindings = self
            .owner_mentions
            .iter()
            .filter(|mention| mention.holder == Some(value));
        bindings.any(|binding| {
            binding
                .scope
                .as_ref()
                .is_none_or(|lines| lines.contains(&line))
        })
    }

    /// Whether `line` is in a type whose heading names the target's type, as a subclass's or an implementation's does.
    fn is_in_a_subtype(&self, line: u32) -> bool {
        let mut types = self
            .outline
            .around(line)
            .filter(|one| matches!(one.kind, DefinitionKind::Type | DefinitionKind::Scope));
        types.any(|outer| {
            self.owner_mentions
                .iter()
                .any(|mention| mention.line == outer.name_line)
        })
    }
}

/// Whether it is the prototype of a C function.
fn declares(definition: &Definition, target: &Target) -> bool {
    target.family == Family::C
        && target.kind == DefinitionKind::Function
        && definition.kind == DefinitionKind::Value
}

fn function_around(outline: &Outline, line: u32) -> Option<&Definition> {
    outline
        .around(line)
        .find(|one| one.kind == DefinitionKind::Function)
}

/// A `builder` is often a `LeafBuilder`, and `accept_header` an `Accept`.
fn is_named_after(value: &str, owner: &str) -> bool {
    let [value, owner] = [value, owner].map(|name| name.replace('_', "").to_lowercase());
    value.len() > 3 && (owner.contains(&value) || value.contains(&owner))
}
