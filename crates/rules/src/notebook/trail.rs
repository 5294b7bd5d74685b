//! Follows code from an earlier revision to this one.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::sketch::{FileSketch, SURROUNDINGS, Sketch};
use crate::{Place, Span};

pub(super) struct Trail<'a> {
    past: &'a Sketch,
    now: &'a Sketch,
    /// The new path of each file that has one.
    renamed: HashMap<&'a str, &'a str>,
}

impl<'a> Trail<'a> {
    /// A file that has left lives on in a newcomer with its name at the base, or else with most of its lines.
    pub fn new(past: &'a Sketch, now: &'a Sketch) -> Self {
        let marks = |file: &'a FileSketch| file.cells().map(|cell| cell.mark).unique();
        let newcomers = || now.0.iter().filter(|(path, _)| !past.0.contains_key(*path));
        let by_base_name: HashMap<_, _> = newcomers().rev().map(|(path, file)| (&file.base_name, path)).collect();
        let by_mark = newcomers().flat_map(|(path, file)| marks(file).map(move |mark| (mark, path))).into_group_map();

        let with_most_lines = |old: &'a FileSketch| {
            let shared = marks(old).filter_map(|mark| by_mark.get(mark)).flatten().copied().counts();
            let (count, path) = shared.into_iter().map(|(path, count)| (count, path)).max()?;
            (count * 2 > marks(old).count()).then_some(path)
        };
        let gone = past.0.iter().filter(|(path, _)| !now.0.contains_key(*path));
        let renamed = gone.filter_map(|(path, old)| {
            let heir = by_base_name.get(&old.base_name).copied().or_else(|| with_most_lines(old))?;
            Some((path.as_str(), heir.as_str()))
        });
        Self { past, now, renamed: renamed.collect() }
    }

    fn successor(&self, path: &str) -> Option<(&'a String, &'a FileSketch)> {
        self.now.0.get_key_value(self.renamed.get(path).copied().unwrap_or(path))
    }

    /// Where `place` is now, unless its file and its line have both left the change.
    pub fn follow(&self, place: &Place) -> Option<Place> {
        let Self { past, now, .. } = self;
        let old: Vec<_> = past.0.get(&place.path).iter().flat_map(|file| file.cells()).collect();
        let nearby: Vec<_> = old.iter().filter(|cell| cell.at.abs_diff(place.at) <= SURROUNDINGS).collect();
        let successor = self.successor(&place.path);
        let found = |(path, file): (&String, &FileSketch)| Some(place.moved(path, file.find(place, &nearby)?.at));

        let same_line_elsewhere = || {
            let has_new_line = |(path, _): &(&String, &FileSketch)| {
                now.adds(path, &place.mark.0) && (successor.is_none() || !past.adds(path, &place.mark.0))
            };
            now.0.iter().filter(has_new_line).find_map(found)
        };
        // The line itself was rewritten, so it is wherever its nearest surviving neighbour says.
        let by_neighbour = || {
            let (path, file) = successor?;
            let at = nearby.iter().sorted_by_key(|cell| cell.at.abs_diff(place.at)).find_map(|neighbour| {
                let survivor = file.cells().filter(|cell| cell.mark == neighbour.mark).exactly_one().ok()?;
                Some((survivor.at + place.at).saturating_sub(neighbour.at).max(1))
            });
            Some(place.moved(path, at.filter(|_| place.at > 0).unwrap_or(place.at)))
        };
        successor.and_then(found).or_else(same_line_elsewhere).or_else(by_neighbour)
    }

    /// What is left of `read`, with the same surroundings as then.
    pub fn untouched(&self, read: &[Span]) -> Vec<Span> {
        let read = read.iter().into_group_map_by(|span| &span.path);
        let mut spans: Vec<Span> = Vec::new();
        for (old_path, old) in &self.past.0 {
            let (Some((path, file)), Some(read)) = (self.successor(old_path), read.get(old_path)) else { continue };
            let was_read = |at| read.iter().any(|span| span.contains(old_path, at));
            let known: HashSet<_> = old.windows().filter(|(at, _)| was_read(*at)).map(|(_, window)| window).collect();
            for (at, _) in file.windows().filter(|(_, window)| known.contains(window)) {
                match spans.last_mut() {
                    Some(span) if span.path == *path && span.last + 1 == at => span.last = at,
                    _ => spans.push(Span { path: path.clone(), first: at, last: at }),
                }
            }
        }
        spans
    }
}
