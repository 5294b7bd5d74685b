//! Whether a changed definition has namesakes, and which files are the likeliest to use it.

use super::{
    changed::Target,
    mentions::{Mentioner, Mentions},
};
use crate::{language::Family, nearness::folder, outline::DefinitionKind, words::Defines};

/// A plain name with more mentions than this probably means several things.
const FEW_MENTIONS: u32 = 20;

/// Whether the name may mean something else: the repository defines it elsewhere too, or it is so plain that a library may.
pub(super) fn has_namesakes(target: &Target, mentions: &Mentions) -> bool {
    let files = || mentions.of(&target.name, target.family);
    let mut elsewhere = files().filter(|(file, _)| *file.entry.path != *target.home);
    let is_defined_elsewhere = elsewhere.any(|(_, mention)| mention.defines == Defines::Surely);
    let is_common = files().map(|(_, mention)| mention.count).sum::<u32>() > FEW_MENTIONS;
    let is_plain = !is_distinctive(&target.name) && target.kind != DefinitionKind::Type;
    // Ruby needs no import, so nothing would tie a use to its definition.
    let may_be_a_librarys = is_plain && is_common && target.family != Family::Ruby;
    is_defined_elsewhere || target.has_a_namesake_at_home || may_be_a_librarys
}

/// Whether any other file can see it. A type or a macro that a C file defines is that file's own.
pub(super) fn is_shared(target: &Target) -> bool {
    let is_a_global = target.kind == DefinitionKind::Value && target.owner.is_none();
    !target.home.ends_with(".c") || target.kind == DefinitionKind::Function || is_a_global
}

/// Whether an import, a package or a qualifier ties `file` to the target's definition.
pub(super) fn is_tied(target: &Target, file: &Mentioner, mentions: &Mentions) -> bool {
    let path = &*file.entry.path;

    path == target.home
        || (target.family.has_packages() && folder(path) == folder(&target.home))
        || mentions.has(file, &target.module)
        || target.owner.iter().any(|owner| mentions.has(file, owner))
}

/// `order_total` and `OrderTotal` have few namesakes. `total` has many, and so have `to_vec` and `toString`.
pub(super) fn is_distinctive(name: &str) -> bool {
    const USUAL_STARTS: [&str; 5] = ["to", "as", "from", "into", "get_mut"];
    let name = name.trim_matches('_');
    let is_a_break = |c: char| c == '_' || c.is_uppercase();
    let converts = USUAL_STARTS.iter().any(|start| {
        name.strip_prefix(start)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(is_a_break))
    });
    name.len() > 5 && name.chars().skip(1).any(is_a_break) && !(converts && name.len() < 12)
}
