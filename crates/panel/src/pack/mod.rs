//! The context pack: what the seats read, in as many parts as the smallest context needs.

mod context;
mod documents;

pub(crate) mod passages;
mod related;
mod roles;
mod rows;
mod space;
mod split;

use rules::{
    Hasher, PartId, Text,
    change::{Background, ChangedFile, Part, diff::Diff},
    count::Case,
    notebook::Fingerprint,
    reading::{Excerpt, Row, Shown},
};

use self::context::Context;
use crate::{scrub::scrub, tokens::Room};

#[derive(Debug)]
pub struct Pack {
    pub parts: Vec<PackedPart>,
    pub room: Room,
}

#[derive(Debug)]
pub struct PackedPart {
    pub part: Part,
    pub shown: Shown,
    /// Rendered once, so that every round sends the same bytes.
    pub text: Text,
    /// The diff and its description alone, for the summary. Only the first part has it.
    pub brief: Option<Text>,
    /// For a debate in which the seat can look up the rest.
    pub(crate) lean: context::LeanPack,
}

impl Pack {
    /// `files` is the diff as [`ChangedFile::measure`] gives it.
    pub fn build(
        diff: &Diff,
        files: &[ChangedFile],
        background: &Background,
        context_tokens: u32,
    ) -> Self {
        let mut room = Room::within(context_tokens);
        let readable = diff
            .files
            .iter()
            .zip(files)
            .filter(|(_, file)| file.is_read())
            .map(|(file, _)| file);
        let mut cuts = split::split(readable.clone().collect(), room.diff());
        if cuts.len() == 2 {
            let (tight, most) = Room::for_a_whole_change(context_tokens);
            let whole = split::split(readable.collect(), most);
            if whole.len() == 1 {
                (room, cuts) = (tight, whole);
            }
        }
        let context = Context::new(files, background, cuts.len());

        let parts = cuts.into_iter().enumerate().map(|(index, cut)| {
            let id = identify(diff, index, &cut.excerpts);
            context.fill(id, index, cut, room.pack)
        });
        Self {
            parts: parts.collect(),
            room,
        }
    }

    /// The facts that the count needs, with an empty notebook.
    pub fn case(&self, files: Vec<ChangedFile>) -> Case {
        let parts = self
            .parts
            .iter()
            .map(|packed| packed.part.clone())
            .collect();
        Case {
            approval: None,
            was_denied: false,
            is_notebook_lost: false,
            files,
            parts,
            findings_per_call: self.room.findings_per_call(),
            notebook: Default::default(),
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(self.parts.iter().map(|packed| &packed.shown))
    }

    pub fn part(&self, id: PartId) -> Option<&PackedPart> {
        self.parts.iter().find(|packed| packed.part.id == id)
    }
}

/// Depends on the lines of the diff alone: not on their numbers, nor on any context around them.
fn identify(diff: &Diff, index: usize, excerpts: &[Excerpt]) -> PartId {
    let mut hasher = Hasher::default();
    hasher.field(diff.content.0).field(index.to_string());
    for excerpt in excerpts {
        hasher.field(&excerpt.path);
        for line in excerpt.rows.iter().filter_map(Row::line) {
            hasher.field(&line.text);
        }
    }
    PartId(hasher.finish().tag())
}

/// A name or header, fit to leave the machine and to stay on one line.
pub(crate) fn sendable(text: &str) -> String {
    scrub(&rules::visible(text))
}
