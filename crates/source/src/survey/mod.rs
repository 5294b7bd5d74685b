//! Finds the code that bears on a change: what encloses each hunk, who uses what it alters, and
//! what its new lines use.

mod callees;
mod changed;
mod likelihood;
mod mentions;
mod ties;
mod uses;

use itertools::Itertools;
use rules::change::{
    Bearing, ChangedFile, Document, Related,
    diff::{Diff, FileDiff, Operation},
};

use self::{changed::Changed, mentions::Mentions};
use crate::{Tree, file::File, git::Result, words::is_word};

/// No pack has room for the surroundings of more.
const MOST_FILES: usize = 100;
const SURROUNDING_BYTES: usize = 4 << 20;
const MOST_TARGETS: usize = 100;
const MOST_CALLEES: usize = 100;
/// Once this much of the changed files has been parsed, the rest get the lines around their hunks.
const PARSED_BYTES: usize = 8 << 20;

/// `files` is the diff as measured, and `wholes` are changed files that came with it. Without a
/// `tree`, only those are looked in.
pub fn survey(
    diff: &Diff,
    files: &[ChangedFile],
    wholes: &[Document],
    tree: Option<&Tree>,
) -> Result<Vec<Related>> {
    // In a series, only the last patch of a file has the numbers of its final text.
    let patches = files.iter().counts_by(|file| &file.path);
    let patches = diff
        .files
        .iter()
        .zip(files)
        .filter(|(_, file)| file.has_surroundings() && patches[&file.path] == 1);

    let mut parsed_bytes = 0;
    let mut bytes = 0;
    let (mut related, mut targets, mut callees) = (Vec::new(), Vec::new(), Vec::new());
    for (patch, _) in patches.take(MOST_FILES) {
        tree.map(Tree::require_wanted).transpose()?;
        let Some(file) = after(patch, wholes, tree)? else {
            continue;
        };
        let changed = Changed::new(patch, &file, parsed_bytes < PARSED_BYTES);
        parsed_bytes += file.text.len();
        if bytes < SURROUNDING_BYTES {
            let around = changed.surroundings();
            bytes += around
                .iter()
                .map(|one| one.passage.text.as_str().len())
                .sum::<usize>();
            related.extend(around);
        }
        if tree.is_some() {
            targets.extend(changed.targets());
            callees.extend(changed.callees());
        }
    }
    let Some(tree) = tree else { return Ok(related) };

    if tree.absent_files > 0 {
        related.push(Related::without_code(
            "",
            Bearing::Absent {
                files: tree.absent_files,
            },
        ));
    }
    targets.retain(|target| is_word(&target.name));
    callees.retain(|callee| is_word(&callee.name));
    targets.sort_by_key(|target| target.urgency);
    targets.truncate(MOST_TARGETS);
    let callees = callees
        .into_iter()
        .unique_by(|callee| (callee.name.clone(), callee.family));
    let callees = callees
        .sorted_by_key(|callee| callee.is_method)
        .take(MOST_CALLEES)
        .collect_vec();
    let mentions = Mentions::find(tree, &targets, &callees)?;
    related.extend(uses::find(tree, &mentions, &targets)?);
    related.extend(callees::find(tree, &mentions, &callees)?);
    Ok(related)
}

/// The file that `patch` leaves, which is empty if it is deleted.
fn after<'a>(
    patch: &'a FileDiff,
    wholes: &'a [Document],
    tree: Option<&Tree>,
) -> Result<Option<File<'a>>> {
    let whole = wholes
        .iter()
        .find(|whole| whole.path == patch.path)
        .and_then(|whole| whole.text.get());
    let file = match (whole, tree) {
        (_, Some(_)) if patch.operation == Operation::Delete => {
            return Ok(Some(File::new(&patch.path, "")));
        }
        (Some(text), _) => Some(File::new(&patch.path, text.trim_start_matches('\u{feff}'))),
        (None, Some(tree)) => tree.read(&patch.path)?,
        (None, None) => None,
    };
    Ok(file.filter(|file| patch.leads_to(&file.text)))
}
