//! How likely it is that a word means a changed definition, and not a namesake. No types are known,
//! so this weighs what the file and the line suggest.

use super::{
    changed::Target,
    mentions::{Mentioner, Mentions},
};
use crate::{
    language::Family,
    nearness::folder,
    outline::{DefinitionKind, Outline, Role},
    words::{Defines, Word},
};

/// The likeliest sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likelihood {
    Likely,
    Possible,
    Doubtful,
}

impl From<i32> for Likelihood {
    fn from(points: i32) -> Self {
        match points {
            2.. => Self::Likely,
            0..2 => Self::Possible,
            _ => Self::Doubtful,
        }
    }
}

/// Whether the name may mean something else: the repository defines it elsewhere too, or it is so
/// plain that a library may.
pub(super) fn has_namesakes(target: &Target, mentions: &Mentions) -> bool {
    let mut files = mentions.of(&target.name, target.family);
    let is_defined_elsewhere = files.any(|(file, mention)| {
        *file.entry.path != *target.home && mention.defines == Defines::Surely
    });
    // Ruby needs no import, so nothing would tie a use to its definition.
    let is_plain = !is_distinctive(&target.name) && target.kind != DefinitionKind::Type;
    is_defined_elsewhere || (is_plain && target.family != Family::Ruby)
}

/// Whether an import, a package or a qualifier ties `file` to the target's definition.
pub(super) fn is_tied(target: &Target, file: &Mentioner, mentions: &Mentions) -> bool {
    let path = &*file.entry.path;
    let has_packages = matches!(target.family, Family::Go | Family::Java | Family::CSharp);
    path == target.home
        || (has_packages && folder(path) == folder(&target.home))
        || mentions.has(file, &target.module)
        || target.owner.iter().any(|owner| mentions.has(file, owner))
}

/// The points that every mention in `file` starts with.
pub(super) fn of_file(target: &Target, file: &Mentioner, mentions: &Mentions) -> i32 {
    let path = &*file.entry.path;
    let knows_owner = target.owner.iter().any(|owner| mentions.has(file, owner));
    let signs = [
        (path == target.home, 3),
        (path != target.home && knows_owner, 2),
        (
            mentions.has(file, &target.module),
            if target.owner.is_some() { 1 } else { 2 },
        ),
        (
            path != target.home && folder(path) == folder(&target.home),
            1,
        ),
        (is_distinctive(&target.name), 2),
    ];
    sum(signs)
}

/// What one mention adds to its file's points. Nothing if it is no use at all.
pub(super) fn of_word(
    target: &Target,
    word: &Word,
    line: u32,
    path: &str,
    outline: &Outline,
) -> Option<i32> {
    let role = outline.role_of(word.at.clone());
    let mut namesakes = outline
        .definitions
        .iter()
        .filter(|one| one.name == target.name && one.kind != DefinitionKind::Scope);
    let defined_here = namesakes
        .clone()
        .find(|one| one.name_at.abs_diff(word.at.start) <= 1);
    let is_itself = path == target.home
        && defined_here
            .is_some_and(|one| one.owner == target.owner || one.owner.as_ref() == Some(&one.name));
    if role == Role::Comment || is_itself {
        return None;
    }
    if outline.is_import(line) {
        return Some(0);
    }
    if target.kind == DefinitionKind::Scope {
        return Some(-4);
    }
    // It may override or declare the target.
    if defined_here.is_some() {
        return Some(if target.owner.is_some() || target.family == Family::C {
            -2
        } else {
            -6
        });
    }

    let (owner, qualifier) = (target.owner.as_deref(), word.qualifier());
    let within = outline
        .around(line)
        .filter_map(|one| one.owner.as_deref())
        .last();
    let is_on_self = qualifier.is_some_and(|word| ["self", "Self", "this", "cls"].contains(&word));
    let is_named = qualifier.is_some_and(|word| {
        Some(word) == owner
            || word.rsplit('_').next() == Some(&target.module)
            || word == target.module
    });
    let is_named_alike = qualifier
        .zip(owner)
        .is_some_and(|(value, owner)| is_named_after(value, owner));
    let is_of_another_type = !is_named
        && !is_on_self
        && qualifier.is_some_and(|word| word.starts_with(char::is_uppercase));
    let is_method = owner.is_some() && target.kind == DefinitionKind::Function;
    let has_a_rival = path != target.home
        && namesakes.any(|one| one.kind == target.kind && one.owner.is_some() == owner.is_some());
    let signs = [
        (is_named || (is_on_self && within == owner), 3),
        (is_named_alike && !is_named && !is_of_another_type, 3),
        (is_of_another_type, -4),
        (has_a_rival && !is_named, -2),
        (
            is_method && qualifier.is_none() && target.family.needs_receiver(),
            -4,
        ),
        (owner.is_none() && qualifier.is_some() && !is_named, -2),
        (role == Role::Other, -4),
    ];
    Some(sum(signs))
}

/// A `builder` is often a `LeafBuilder`, and `accept_header` an `Accept`.
fn is_named_after(value: &str, owner: &str) -> bool {
    let (value, owner) = (
        value.replace('_', "").to_lowercase(),
        owner.replace('_', "").to_lowercase(),
    );
    value.len() > 3 && (owner.contains(&value) || value.contains(&owner))
}

/// `order_total` and `OrderTotal` have few namesakes, and `total` has many.
pub(super) fn is_distinctive(name: &str) -> bool {
    let name = name.trim_matches('_');
    name.len() > 5 && (name.contains('_') || name.chars().skip(1).any(char::is_uppercase))
}

fn sum(signs: impl IntoIterator<Item = (bool, i32)>) -> i32 {
    signs
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, points)| points)
        .sum()
}
