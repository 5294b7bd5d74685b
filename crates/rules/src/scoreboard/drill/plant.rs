//! The reverse drill: adds one real defect to a copy of a change.

use itertools::Itertools;
use rand::{
    SeedableRng,
    rngs::ChaCha8Rng,
    seq::{IteratorRandom, SliceRandom},
};

use super::{
    DefectKind,
    copy::{self, Insertion},
    defects::DrillLanguage,
    gaps::gaps,
    is_prose, raise,
    wording::{self, one_of},
};
use crate::{
    change::{
        ChangedFile,
        diff::{Diff, FileDiff, Hunk, LineKind, Operation},
    },
    reading::{Finding, Shown},
};

const CONFLICT: &str = "<<<<<<< HEAD";

#[derive(Debug, Clone, PartialEq)]
pub struct Planted {
    pub kind: DefectKind,
    /// The whole change, with the defect.
    pub diff: String,
    pub path: String,
    /// The faulty line, which occurs once in the file's patch.
    pub quote: String,
    pub claim: String,
}

impl Planted {
    /// The true finding, if `shown` is the part of the copy's pack that holds the faulty line.
    pub fn finding(&self, shown: &Shown) -> Option<Finding> {
        let excerpt = shown.read().find(|excerpt| excerpt.path == self.path)?;
        let line = excerpt
            .lines()
            .find(|line| line.kind == LineKind::Added && line.text.trim() == self.quote)?;
        raise(shown, excerpt, line.new, &self.quote, &self.claim)
    }
}

/// `files` is the diff as [`ChangedFile::measure`] gives it.
///
/// There is nowhere to plant in a change that only deletes whole files, renames them or changes
/// their modes.
pub fn plant(diff: &Diff, files: &[ChangedFile], seed: u64) -> Option<Planted> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let patches = files.iter().counts_by(|file| &file.path);
    let hosts = diff.files.iter().zip(files).filter(|(file, measured)| {
        measured.is_read() && patches[&measured.path] == 1 && can_take_lines(file)
    });
    let hunks = hosts.flat_map(|(file, _)| file.hunks().iter().map(move |hunk| (file, hunk)));
    let mut hunks = hunks.collect_vec();
    hunks.shuffle(&mut rng);
    // A broken document is less plainly serious than broken code or configuration.
    hunks.sort_by_key(|(file, _)| is_prose(&file.path));

    let (file, seedling) = [in_language, conflict].into_iter().find_map(|sow| {
        hunks.iter().find_map(|&(file, hunk)| {
            let seedling = sow(file, hunk, &mut rng)?;
            if file.lines().any(|line| line.text.contains(seedling.quote)) {
                return None;
            }
            Some((file, seedling))
        })
    })?;
    Some(Planted {
        kind: seedling.kind,
        diff: copy::write(diff, &seedling.insertion),
        path: file.path.clone(),
        quote: seedling.quote.into(),
        claim: wording::true_claim(seedling.kind, seedling.statement, &mut rng),
    })
}

struct Seedling<'a> {
    kind: DefectKind,
    insertion: Insertion<'a>,
    quote: &'static str,
    statement: &'static str,
}

fn in_language<'a>(file: &FileDiff, hunk: &'a Hunk, rng: &mut ChaCha8Rng) -> Option<Seedling<'a>> {
    let language = DrillLanguage::of(&file.path)?;
    let before = gaps(language, hunk).into_iter().choose(rng)?;
    let defect = language.defects.iter().choose(rng)?;
    let code = hunk.lines[before].code();
    let indent = &code[..code.len() - code.trim_start().len()];
    let lines = defect
        .lines
        .iter()
        .map(|line| format!("{indent}{line}"))
        .collect();
    let insertion = Insertion {
        hunk,
        before,
        lines,
    };
    Some(Seedling {
        kind: defect.kind,
        insertion,
        quote: defect.lines.last()?,
        statement: defect.statement,
    })
}

fn conflict<'a>(_: &FileDiff, hunk: &'a Hunk, rng: &mut ChaCha8Rng) -> Option<Seedling<'a>> {
    let (at, theirs) = hunk
        .lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.kind != LineKind::Context)
        .choose(rng)?;
    // Git prints added lines after the removed ones that they replace.
    let before = at
        + hunk.lines[at..]
            .iter()
            .take_while(|line| line.kind == LineKind::Removed)
            .count();
    let lines = [CONFLICT, "=======", theirs.code(), ">>>>>>> main"]
        .map(String::from)
        .into();
    let statement = one_of(
        [
            "Unresolved merge conflict markers are committed here",
            "This hunk adds the `<<<<<<<`, `=======` and `>>>>>>>` lines of a conflict that nobody resolved",
            "A merge conflict was left in the file, markers and all",
            "The file still contains git's conflict markers",
        ],
        rng,
    );
    let insertion = Insertion {
        hunk,
        before,
        lines,
    };
    Some(Seedling {
        kind: DefectKind::ConflictMarkers,
        insertion,
        quote: CONFLICT,
        statement,
    })
}

/// A symbolic link or a submodule has a line in the diff, but is no text file.
fn can_take_lines(file: &FileDiff) -> bool {
    let is_submodule = file
        .lines()
        .any(|line| line.text.starts_with("Subproject commit "));
    file.operation != Operation::Delete && file.new_mode != Some("120000") && !is_submodule
}
