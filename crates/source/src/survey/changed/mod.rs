//! One changed file: the definitions around its hunks, and those that it alters.

mod callee;

use std::ops::Range;

pub(super) use callee::Callee;
use itertools::Itertools;
use rules::change::{
    Bearing, Related,
    diff::{FileDiff, Line, LineKind, Operation},
};

use crate::{
    file::{File, widened},
    language::Family,
    nearness,
    outline::{Definition, DefinitionKind, Outline, WordRole},
    words::{LineStarts, is_word},
};

/// Around a hunk in a language with no grammar.
const FALLBACK_LINES: u32 = 30;
/// Around a hunk whose definition may not fit.
const CORE_LINES: u32 = 10;
/// A larger type is shown only around its hunks.
const TYPE_LINES: usize = 80;
const PASSAGE_BYTES: usize = 48 << 10;
const MOST_EDITS: usize = 60;
const MOST_IMPORTS: usize = 40;
const CONSTRUCTORS: [&str; 4] = ["__init__", "__new__", "constructor", "initialize"];

pub(super) struct Changed<'a> {
    patch: &'a FileDiff,
    file: &'a File<'a>,
    outline: Option<Outline>,
}

/// A definition whose users the change may break.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub name: String,
    pub kind: DefinitionKind,
    pub owner: Option<String>,
    /// The changed file.
    pub home: String,
    /// The word that it was imported by before the change.
    pub module: String,
    pub family: Family,
    pub urgency: Urgency,
    /// Another type in its file has a member of that name.
    pub has_a_namesake_at_home: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Urgency {
    Gone,
    SignatureChanged,
    BodyChanged,
    InTest,
}

impl<'a> Changed<'a> {
    pub fn new(patch: &'a FileDiff, file: &'a File<'a>, may_parse: bool) -> Self {
        let outline = if may_parse { Outline::of(file) } else { None };
        Self {
            patch,
            file,
            outline,
        }
    }

    fn lines(&self, kind: LineKind) -> impl Iterator<Item = &'a Line> + use<'a> {
        self.patch.lines().filter(move |line| line.kind == kind)
    }

    /// The definition around each edit, and the file's imports.
    pub fn surroundings(&self) -> Vec<Related> {
        if matches!(self.patch.operation, Operation::Add | Operation::Delete) {
            return Vec::new();
        }
        let edits = self
            .edits()
            .map(|run| run[0].new..run[run.len() - 1].new + 1);
        let enclosing = edits
            .take(MOST_EDITS)
            .flat_map(|edit| self.enclosing(&edit))
            .unique();

        let imports = self.outline.iter().flat_map(|outline| {
            let is_global = |lines: &&Range<u32>| {
                outline
                    .around(lines.start)
                    .all(|outer| outer.kind == DefinitionKind::Value)
            };
            outline
                .imports
                .iter()
                .filter(is_global)
                .take(MOST_IMPORTS)
                .cloned()
        });
        let imports = imports.coalesce(|a, b| {
            if b.start <= a.end + 1 {
                Ok(a.start..b.end)
            } else {
                Err((a, b))
            }
        });
        let imports = imports.map(|lines| (Bearing::Imports, lines.clone(), lines));

        let related = enclosing
            .map(|(core, lines)| (Bearing::Encloses, core, lines))
            .chain(imports);
        let related = related.map(|(bearing, core, lines)| Related {
            about: self.patch.path.clone(),
            bearing,
            core,
            passage: self.file.passage(lines),
        });
        related
            .filter(|related| related.passage.text.as_str().len() <= PASSAGE_BYTES)
            .collect()
    }

    /// The core and the whole of each passage.
    fn enclosing(&self, edit: &Range<u32>) -> Vec<(Range<u32>, Range<u32>)> {
        let near = widened(edit, CORE_LINES);
        let Some(outline) = &self.outline else {
            return vec![(near, widened(edit, FALLBACK_LINES))];
        };
        let mut passages = Vec::new();
        for line in [edit.start, edit.end - 1] {
            let fits = |outer: &&Definition| {
                outer.kind == DefinitionKind::Function || outer.lines.len() <= TYPE_LINES
            };
            let function = outline
                .around(line)
                .find(|outer| outer.kind == DefinitionKind::Function);
            let Some(Definition {
                lines, name_line, ..
            }) = function.or_else(|| outline.around(line).find(fits))
            else {
                passages.push((near.clone(), near.clone()));
                continue;
            };
            let (core, signature) = (
                near.start.max(lines.start)..near.end.min(lines.end),
                *name_line..name_line + 1,
            );
            // The first two are what is left of a definition that is too long to show.
            passages.extend([
                (core.clone(), core),
                (signature.clone(), signature),
                (0..0, lines.clone()),
            ]);
        }
        passages
    }

    /// What was defined before the change, and is altered, removed or renamed by it.
    pub fn targets(&self) -> Vec<Target> {
        let old_path = self.patch.old_path().unwrap_or(&self.patch.path);
        let old_file = File::new(old_path, crate::before::undo(self.patch, &self.file.text));
        let (Some(new), Some(old)) = (
            &self.outline,
            self.outline.as_ref().and_then(|_| Outline::of(&old_file)),
        ) else {
            return Vec::new();
        };
        let has = |outline: &Outline, one: &Definition| {
            outline
                .definitions
                .iter()
                .any(|other| (&other.name, &other.owner) == (&one.name, &one.owner))
        };
        let [removed, added] = self.lines_of_new_code([(&old, &old_file), (new, self.file)]);
        let added = altered(new, self.file, added.into_iter()).filter(|(one, _)| has(&old, one));
        let removed = altered(&old, &old_file, removed.into_iter());

        let mut targets = Vec::new();
        let mut add = |name: &str, kind, owner: Option<&String>, urgency| {
            targets.push(Target {
                name: name.to_owned(),
                kind,
                owner: owner.cloned(),
                home: self.patch.path.clone(),
                module: nearness::module(old_path).to_owned(),
                family: old.family,
                has_a_namesake_at_home: new
                    .definitions
                    .iter()
                    .any(|one| one.name == name && one.owner.as_ref() != owner && one.kind == kind),
                urgency: if nearness::is_test(old_path) {
                    Urgency::InTest
                } else {
                    urgency
                },
            });
        };
        let has_left = match self.patch.operation {
            Operation::Delete => old.family != Family::Go,
            Operation::Rename { .. } => {
                nearness::module(old_path) != nearness::module(&self.patch.path)
            }
            _ => false,
        };
        if has_left {
            add(
                nearness::module(old_path),
                DefinitionKind::Scope,
                None,
                Urgency::Gone,
            );
        }
        for (one, line) in removed.chain(added) {
            let urgency = match one.name_line {
                _ if !has(new, one) => Urgency::Gone,
                signature if line <= signature => Urgency::SignatureChanged,
                _ => Urgency::BodyChanged,
            };
            match &one.owner {
                Some(owner) if CONSTRUCTORS.contains(&&*one.name) || *owner == one.name => {
                    add(owner, DefinitionKind::Type, None, urgency)
                }
                owner => add(&one.name, one.kind, owner.as_ref(), urgency),
            }
        }
        targets.sort_by_key(|target| target.urgency);
        let named = targets.into_iter().filter(|target| is_word(&target.name));
        named
            .unique_by(|target| (target.name.clone(), target.owner.clone()))
            .collect()
    }

    /// The removed and the added lines, less those pairs that differ only in a comment at their end.
    fn lines_of_new_code(&self, versions: [(&Outline, &File); 2]) -> [Vec<&'a Line>; 2] {
        let starts = versions.map(|(_, file)| LineStarts::of(&file.text));
        let code = |side: usize, line: &Line| {
            let (outline, file) = versions[side];
            let offsets = starts[side].offsets_of(line.number())?;
            let end = offsets.start + file.text[offsets.clone()].trim_end().len();
            Some(
                file.text
                    .get(outline.without_comment(offsets.start..end))?
                    .trim_end(),
            )
        };
        let mut kept = [Vec::new(), Vec::new()];
        for edit in self.edits() {
            let (removed, added): (Vec<_>, Vec<_>) =
                edit.iter().partition(|line| line.kind == LineKind::Removed);
            if removed.len() != added.len() {
                kept[0].extend(removed);
                kept[1].extend(added);
                continue;
            }
            for (old, new) in removed
                .into_iter()
                .zip(added)
                .filter(|(old, new)| code(0, old) != code(1, new))
            {
                kept[0].push(old);
                kept[1].push(new);
            }
        }
        kept
    }

    /// Each run of removed and added lines.
    fn edits(&self) -> impl Iterator<Item = &'a [Line]> + use<'a> {
        let runs = self
            .patch
            .hunks()
            .iter()
            .flat_map(|hunk| hunk.lines.chunk_by(|a, b| is_edit(a) == is_edit(b)));
        runs.filter(|run| is_edit(&run[0]))
    }
}

fn is_edit(line: &Line) -> bool {
    line.kind != LineKind::Context
}

/// The definitions whose code is in `lines`, each with the first such line.
fn altered<'a>(
    outline: &'a Outline,
    file: &File,
    lines: impl Iterator<Item = &'a Line>,
) -> impl Iterator<Item = (&'a Definition, u32)> {
    let starts = LineStarts::of(&file.text);
    let mut altered = Vec::new();
    for line in lines.map(Line::number) {
        let Some(offsets) = starts.offsets_of(line) else {
            continue;
        };
        let code = file.text[offsets.clone()].trim_start();
        let start = offsets.end - code.len();
        if code.is_empty() || outline.role_of(start..start + 1) == WordRole::Comment {
            continue;
        }
        let around = outline
            .around(line)
            .filter(|one| one.kind != DefinitionKind::Scope)
            .collect_vec();
        // A method is its own matter. A field is its type's too, and an inner function its outer's.
        let outermost = match around
            .iter()
            .position(|one| one.kind == DefinitionKind::Function)
        {
            Some(function) => function,
            None => around
                .iter()
                .rposition(|one| one.kind == DefinitionKind::Type)
                .unwrap_or(0),
        };
        altered.extend(around[outermost..].iter().rev().map(|one| (*one, line)));
    }
    altered.into_iter().unique_by(|(one, _)| one.name_at)
}
