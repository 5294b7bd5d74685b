//! A fix that is ready to apply: whole lines of a finding's own file, and what should replace them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Place, Shown};
use crate::{Text, change::diff::LineKind};

const MOST_OLD_LINES: usize = 30;
const MOST_NEW_BYTES: usize = 8 << 10;
/// How the scrubber's placeholders begin.
const PLACEHOLDER: &str = "[redacted";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// From the finding's line to the first of `old`, so that the patch moves with its finding.
    offset: i32,
    /// Each line ends with a line feed, as do those of `new`.
    pub old: Text,
    pub new: Text,
}

impl Patch {
    /// Checks a seat's offer against what it was shown. Returns None if the offer is empty, is not of
    /// lines near `place`, or could write what the seat never saw.
    pub(super) fn check(old: &str, new: &str, place: &Place, shown: [&Shown; 2]) -> Option<Self> {
        let old = old.lines().collect_vec();
        let new = new.lines().collect_vec();
        let is_unsafe = |line: &&str| line.contains(PLACEHOLDER) || crate::visible(line) != **line;
        if !(1..=MOST_OLD_LINES).contains(&old.len())
            || old == new
            || old.iter().chain(&new).any(is_unsafe)
        {
            return None;
        }
        let excerpts = shown
            .iter()
            .flat_map(|shown| &shown.excerpts)
            .filter(|excerpt| excerpt.path == place.path);
        let lines = excerpts
            .flat_map(|excerpt| excerpt.lines())
            .filter(|line| line.kind != LineKind::Removed);
        let lines = lines
            .map(|line| (line.new, line.text.as_str()))
            .into_group_map();
        let has =
            |number: u32, text: &&str| lines.get(&number).is_some_and(|texts| texts.contains(text));
        let count = old.len() as u32;
        let reach =
            place.at.saturating_sub(Place::REACH + count - 1).max(1)..=place.at + Place::REACH;
        let matches =
            reach.filter(|first| (*first..).zip(&old).all(|(number, text)| has(number, text)));
        let distance = |first: &u32| {
            first
                .saturating_sub(place.at)
                .max(place.at.saturating_sub(first + count - 1))
        };
        let first = matches.min_by_key(distance)?;
        let [old, new] =
            [old, new].map(|lines| lines.iter().map(|line| format!("{line}\n")).join(""));
        (new.len() <= MOST_NEW_BYTES).then(|| Self {
            offset: first.checked_signed_diff(place.at).unwrap_or_default(),
            old: old.into(),
            new: new.into(),
        })
    }

    /// The patch in the line numbers of `place`, its finding's. Returns None once its texts are gone.
    pub fn at(&self, place: &Place) -> Option<PlacedPatch> {
        let original = self.old.get()?;
        let start_line = place
            .at
            .checked_add_signed(self.offset)
            .filter(|line| *line > 0)?;
        Some(PlacedPatch {
            path: place.path.clone(),
            start_line,
            end_line: start_line + original.lines().count() as u32 - 1,
            original: original.to_owned(),
            replacement: self.new.get()?.to_owned(),
        })
    }
}

/// A patch, with its place in the reviewed version of its file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct PlacedPatch {
    pub path: String,
    pub start_line: u32,
    /// The last line that is replaced.
    pub end_line: u32,
    /// Those lines as they stand, each with a line feed.
    pub original: String,
    /// Likewise. It is empty to delete them.
    pub replacement: String,
}

impl PlacedPatch {
    /// `file` with the patch applied, in the file's own line endings. Returns None if the lines are
    /// not as the patch expects.
    pub fn apply(&self, file: &[u8]) -> Option<Vec<u8>> {
        const BOM: &[u8] = "\u{feff}".as_bytes();
        let body = file.strip_prefix(BOM).unwrap_or(file);
        let lines = body.split_inclusive(|byte| *byte == b'\n').collect_vec();
        let range = (self.start_line as usize).checked_sub(1)?..self.end_line as usize;
        let replaced = lines.get(range.clone())?;
        let (_, last_ending) = without_ending(replaced.last()?);
        if !replaced
            .iter()
            .map(|line| without_ending(line).0)
            .eq(self.original.lines().map(str::as_bytes))
        {
            return None;
        }
        // A last line may have no ending to copy.
        let mut endings = replaced
            .iter()
            .chain(&lines)
            .map(|line| without_ending(line).1);
        let ending = endings.find(|ending| !ending.is_empty()).unwrap_or(b"\n");
        let mut new = self
            .replacement
            .lines()
            .map(str::as_bytes)
            .collect_vec()
            .join(ending);
        if !self.replacement.is_empty() {
            new.extend(last_ending);
        }
        let before = lines[..range.start].concat();
        let after = lines[range.end..].concat();
        Some([&file[..file.len() - body.len()], &before, &new, &after].concat())
    }

    /// The lines of a unified diff, without any header.
    pub fn diff_lines(&self) -> impl Iterator<Item = String> {
        let removed = self.original.lines().map(|line| format!("-{line}"));
        removed.chain(self.replacement.lines().map(|line| format!("+{line}")))
    }
}

fn without_ending(line: &[u8]) -> (&[u8], &[u8]) {
    let code = line
        .strip_suffix(b"\r\n")
        .or(line.strip_suffix(b"\n"))
        .unwrap_or(line);
    line.split_at(code.len())
}
