//! On what code panels have left a finding open. A fix is measured against this.

use serde::{Deserialize, Serialize};

use super::{
    fingerprint::Fingerprint,
    surroundings::{FileLines, Surroundings},
};
use crate::{Digest, Tag, reading::Place};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FindingHistory {
    /// Once true, the finding follows its line into other changes.
    pub has_blocked: bool,
    /// Every version is kept, or going back to an earlier one would pass for a change.
    pub(super) versions: Vec<Version>,
}

/// One version of the code around the finding, and the debates that left the finding open on it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Version {
    /// Unknown where a CI job's comment had no room for the page's fingerprint.
    pub surroundings: Option<Surroundings>,
    /// Of the line at its centre, which may be a rewriting of the one that was cited.
    pub mark: String,
    pub debates: Vec<Debate>,
}

/// A debate in which every voter answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Debate {
    pub content: Digest,
    /// The panel, if one of its ballots failed. That may yet be cast, and the count with it is the
    /// one that stands.
    pub incomplete_panel: Option<Tag>,
}

/// A finding's place in one revision.
pub(super) struct Sighting<'a> {
    pub content: Digest,
    pub fingerprint: &'a Fingerprint,
    pub place: Place,
    pub surroundings: Surroundings,
}

impl<'a> Sighting<'a> {
    pub fn new(content: Digest, fingerprint: &'a Fingerprint, place: Place) -> Self {
        let surroundings = FileLines::of(fingerprint, &place.path).around(place.at);
        Self {
            content,
            fingerprint,
            place,
            surroundings,
        }
    }
}

impl Version {
    /// The contents whose debates bind a run on `content`.
    pub fn binding(&self, content: Digest) -> impl DoubleEndedIterator<Item = Digest> {
        let binds = move |debate: &&Debate| {
            !(debate.incomplete_panel.is_some() && debate.content == content)
        };
        self.debates
            .iter()
            .filter(binds)
            .map(|debate| debate.content)
    }

    pub fn is_unchanged(&self, here: &Sighting) -> bool {
        if self
            .debates
            .iter()
            .any(|debate| debate.content == here.content)
        {
            return true;
        }
        match &self.surroundings {
            Some(then) => !then.differ_from(&here.surroundings),
            None => here.fingerprint.has_line(&here.place),
        }
    }
}

impl FindingHistory {
    pub(super) fn add_debate(&mut self, here: &Sighting, incomplete_panel: Option<Tag>) {
        let Sighting {
            content,
            fingerprint,
            place,
            surroundings,
        } = here;
        let mark = if place.is_whole_file() {
            None
        } else {
            FileLines::of(fingerprint, &place.path).mark_at(place)
        };
        self.add(Version {
            surroundings: Some(surroundings.clone()).filter(|_| fingerprint.shows(&place.path, "")),
            mark: mark.unwrap_or(place.mark_or_file()).to_owned(),
            debates: vec![Debate {
                content: *content,
                incomplete_panel,
            }],
        });
    }

    /// Only the panel that lacked a ballot may finish its count. For any other, that would be a
    /// second draw.
    pub(super) fn meet(&mut self, panel: Tag) {
        for debate in self
            .versions
            .iter_mut()
            .flat_map(|version| &mut version.debates)
        {
            debate.incomplete_panel.take_if(|then| *then != panel);
        }
    }

    /// Takes in what `later` knows of the same finding.
    pub(super) fn merge(&mut self, later: &Self) {
        self.has_blocked |= later.has_blocked;
        for version in &later.versions {
            self.add(version.clone());
        }
    }

    /// The version goes last, as the most recent.
    fn add(&mut self, mut version: Version) {
        let is_same = |other: &mut Version| {
            (&other.surroundings, &other.mark) == (&version.surroundings, &version.mark)
        };
        let mut debates: Vec<_> = self
            .versions
            .extract_if(.., is_same)
            .flat_map(|known| known.debates)
            .collect();
        debates.retain(|debate| !version.debates.contains(debate));
        version.debates.splice(..0, debates);
        self.versions.push(version);
    }

    /// The versions on which a full debate has left the finding open, as a run on `content` sees
    /// it.
    pub(super) fn binding(&self, content: Digest) -> impl DoubleEndedIterator<Item = &Version> {
        self.versions
            .iter()
            .filter(move |version| version.binding(content).next().is_some())
    }

    /// Whether the line at fault was one that the change added.
    pub(super) fn blames_an_added_line(&self) -> bool {
        let mut surroundings = self
            .versions
            .iter()
            .filter_map(|version| version.surroundings.as_ref());
        surroundings.any(Surroundings::have_an_added_centre)
    }

    pub(super) fn contents(&self) -> impl Iterator<Item = Digest> {
        self.versions
            .iter()
            .flat_map(|version| &version.debates)
            .map(|debate| debate.content)
    }

    /// Where the file of `near` has code on which the finding was left open, and of several such
    /// places the nearest.
    pub(super) fn find_again(&self, fingerprint: &Fingerprint, near: &Place) -> Option<Place> {
        if self.versions.is_empty() || !fingerprint.shows(&near.path, "") {
            return None;
        }
        let lines = FileLines::of(fingerprint, &near.path);
        let mut found = Vec::new();
        for Version {
            surroundings, mark, ..
        } in &self.versions
        {
            let Some(then) = surroundings else { continue };
            let candidates = if near.is_whole_file() {
                vec![0]
            } else {
                lines.positions_of(mark).collect()
            };
            found.extend(
                candidates
                    .into_iter()
                    .filter(|at| !then.differ_from(&lines.around(*at))),
            );
        }
        let nearest = found.into_iter().min_by_key(|at| at.abs_diff(near.at))?;
        Some(near.moved(&near.path, nearest))
    }
}
