//! What counts as a fix, and when one is undone.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    fingerprint::{Fingerprint, REACH},
    history::{FindingHistory, Sighting},
    surroundings::Surroundings,
    tracker::LineTracker,
};
use crate::{
    Digest,
    change::{Span, diff::LineKind},
    verdict::Ruling,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fix {
    FileLeft,
    /// It was cleared by the first full debate that it had.
    Unneeded,
    Edit {
        /// The code around the finding, if that is what changed.
        beside: Option<Surroundings>,
        /// The changed lines that the clearing stances cited.
        cited: Vec<CitedLine>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CitedLine {
    path: String,
    kind: LineKind,
    code: String,
}

/// What has changed since a full debate left a finding open.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// What will do as its fix, whatever the stances cite.
    pub fix: Option<Fix>,
    /// Lines that are a fix if a clearing stance cites them.
    pub lines: Vec<Span>,
}

impl Fix {
    pub(super) fn is_undone(&self, record: &FindingHistory, here: &Sighting) -> bool {
        if record
            .binding(here.content)
            .any(|version| version.binding(here.content).contains(&here.content))
        {
            return true;
        }
        let is_as_it_was = || {
            record
                .binding(here.content)
                .any(|version| version.is_unchanged(here))
        };
        // While the line at fault stays away, rewriting what took its place does not undo the fix.
        let is_line_gone = !here.place.is_whole_file()
            && !here
                .fingerprint
                .keeps(&here.place.path, here.place.mark_or_file())
            && record
                .versions
                .iter()
                .all(|version| !here.fingerprint.keeps(&here.place.path, &version.mark));
        match self {
            Self::Edit {
                beside: Some(_),
                cited,
            } if is_line_gone && record.blames_an_added_line() => {
                let mut elsewhere = cited.iter().filter(|line| line.path != here.place.path);
                is_as_it_was() || elsewhere.any(|line| !line.stands(here.fingerprint))
            }
            Self::Unneeded => is_as_it_was(),
            Self::FileLeft => here.fingerprint.has_line(&here.place) || is_as_it_was(),
            Self::Edit { cited, .. } if !cited.iter().all(|line| line.stands(here.fingerprint)) => {
                true
            }
            Self::Edit { beside: None, .. } => false,
            Self::Edit {
                beside: Some(after),
                ..
            } => {
                let before = record
                    .versions
                    .last()
                    .and_then(|version| version.surroundings.as_ref());
                is_as_it_was()
                    || before.is_some_and(|before| !here.surroundings.keep_the_step(before, after))
            }
        }
    }
}

impl CitedLine {
    fn stands(&self, now: &Fingerprint) -> bool {
        let has = |kind| {
            now.cells(&self.path)
                .any(|cell| cell.kind == kind && cell.code == self.code)
        };
        match self.kind {
            // The base may have gained the line since.
            LineKind::Added => has(LineKind::Added) || has(LineKind::Context),
            LineKind::Removed => has(LineKind::Removed),
            LineKind::Context => !has(LineKind::Removed),
        }
    }
}

/// The lines that have changed since each earlier content, worked out once for all findings.
pub(super) struct ChangedLines<'a> {
    fingerprints: HashMap<Digest, &'a Fingerprint>,
    now: &'a Fingerprint,
    since: HashMap<Digest, BTreeSet<(&'a str, u32)>>,
}

impl<'a> ChangedLines<'a> {
    pub fn new(fingerprints: HashMap<Digest, &'a Fingerprint>, now: &'a Fingerprint) -> Self {
        Self {
            fingerprints,
            now,
            since: HashMap::new(),
        }
    }

    /// None, for a content whose fingerprint is not known.
    fn since(&mut self, content: Digest) -> &BTreeSet<(&'a str, u32)> {
        self.since
            .entry(content)
            .or_insert_with(|| match self.fingerprints.get(&content) {
                Some(past) if past.paths().next().is_some() => {
                    LineTracker::new(past, self.now).changed_lines()
                }
                _ => BTreeSet::new(),
            })
    }

    fn since_all(&mut self, contents: &[Digest]) -> BTreeSet<(&'a str, u32)> {
        contents
            .iter()
            .map(|content| self.since(*content).clone())
            .reduce(|shared, lines| &shared & &lines)
            .unwrap_or_default()
    }
}

impl Changes {
    /// Nothing if no full debate has left the finding open.
    pub(super) fn since(
        record: &FindingHistory,
        here: &Sighting,
        changed: &mut ChangedLines,
    ) -> Option<Self> {
        let Sighting { content, place, .. } = here;
        let latest = record
            .binding(*content)
            .next_back()?
            .binding(*content)
            .next_back()?;
        let unchanged = record
            .binding(*content)
            .filter(|version| version.is_unchanged(here));
        let contents = unchanged
            .flat_map(|version| version.binding(*content))
            .collect_vec();
        if contents.is_empty() {
            let fix = Fix::Edit {
                beside: Some(here.surroundings.clone()),
                cited: Vec::new(),
            };
            return Some(Self {
                fix: Some(fix),
                lines: Span::covering(changed.since(latest).iter().copied()),
            });
        }
        if contents.contains(content) {
            return Some(Self::default());
        }
        // A line counts as new when its file has more like it than before, and those beside the
        // finding are not.
        let is_apart =
            |(path, at): &(&str, u32)| *path != place.path || at.abs_diff(place.at) > REACH;
        Some(Self {
            fix: None,
            lines: Span::covering(changed.since_all(&contents).into_iter().filter(is_apart)),
        })
    }

    pub(crate) fn offer_a_fix_to(&self, ruling: &Ruling) -> bool {
        self.fix.is_some() || self.cited_by(ruling).next().is_some()
    }

    /// The fix of a finding that `ruling` cleared.
    pub(super) fn fix_for(&self, ruling: &Ruling, now: &Fingerprint) -> Fix {
        let (beside, mut cited) = match self.fix.clone() {
            Some(Fix::Edit { beside, cited }) => (beside, cited),
            Some(other) => return other,
            None => (None, Vec::new()),
        };
        for (path, at) in self.cited_by(ruling) {
            let cells = now.cells(path).filter(|cell| cell.at == at);
            cited.extend(cells.map(|cell| CitedLine {
                path: path.to_owned(),
                kind: cell.kind,
                code: cell.code.into(),
            }));
        }
        Fix::Edit {
            beside,
            cited: cited.into_iter().unique().collect(),
        }
    }

    /// The changed lines that the stances which help to clear the finding cite.
    fn cited_by<'a>(&'a self, ruling: &'a Ruling) -> impl Iterator<Item = (&'a str, u32)> {
        let clearing = ruling
            .voices()
            .iter()
            .filter(|voice| !voice.position.is_serious());
        let citations = clearing.filter_map(|voice| voice.counted_stance()?.cited.as_ref());
        let lines =
            citations.flat_map(|cited| cited.positions().map(|at| (cited.place.path.as_str(), at)));
        lines.filter(|(path, at)| self.lines.iter().any(|span| span.contains(path, *at)))
    }
}
