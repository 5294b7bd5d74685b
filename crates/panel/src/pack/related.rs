//! Chooses which lines of the related code a part shows.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rules::{
    change::{Bearing, Related, diff::LineKind},
    reading::Excerpt,
};

use super::{
    passages::{GAP_TOKENS, Lines, heading_cost, line_cost},
    sendable,
};
use crate::tokens;

/// The line that says how many uses of a name are left out, less the name.
const TALLY_TOKENS: usize = 22;

type Wanted = fn(&Bearing) -> bool;

#[derive(Clone, Copy)]
enum Extent {
    Core,
    Whole,
}

/// In order of claim, each with the percentage of the remaining room that it may take. So a long
/// function cannot crowd out its callers, and is shown whole if they leave room.
const CLAIMS: [(Wanted, Extent, usize); 10] = [
    (encloses, Extent::Core, 50),
    (uses, Extent::Core, 75),
    (encloses, Extent::Whole, 70),
    (imports, Extent::Whole, 30),
    (uses, Extent::Whole, 60),
    (encloses, Extent::Whole, 100),
    (defines, Extent::Core, 100),
    (uses, Extent::Core, 50),
    (defines, Extent::Whole, 100),
    (imports, Extent::Whole, 100),
];

fn encloses(bearing: &Bearing) -> bool {
    *bearing == Bearing::Encloses
}

fn imports(bearing: &Bearing) -> bool {
    *bearing == Bearing::Imports
}

fn uses(bearing: &Bearing) -> bool {
    matches!(bearing, Bearing::Uses { .. })
}

fn defines(bearing: &Bearing) -> bool {
    *bearing == Bearing::Defines
}

pub(super) struct Choice<'a> {
    /// Those that bear on this part.
    offered: Vec<&'a Related>,
    in_diff: HashMap<String, HashSet<u32>>,
    /// Files in the order that they were first chosen.
    pub files: Vec<(&'a str, Lines<'a>)>,
    tallied: Vec<&'a Bearing>,
    pub tokens: usize,
}

impl<'a> Choice<'a> {
    /// `diff` is the part's. What seats looked up for a recorded case comes on top of `allowance`,
    /// as it did then, as far as `room` goes.
    pub fn make(related: &'a [Related], diff: &[Excerpt], allowance: usize, room: usize) -> Self {
        let mut in_diff = HashMap::<_, HashSet<_>>::new();
        for excerpt in diff.iter().filter(|_| !related.is_empty()) {
            let surviving = excerpt
                .lines()
                .filter(|line| line.kind != LineKind::Removed);
            in_diff
                .entry(excerpt.path.clone())
                .or_default()
                .extend(surviving.map(|line| line.new));
        }
        let offered = related
            .iter()
            .filter(|related| in_diff.contains_key(&related.about));
        let mut choice = Self {
            offered: offered.collect(),
            in_diff,
            files: Vec::new(),
            tallied: Vec::new(),
            tokens: 0,
        };
        for (wanted, extent, percent) in CLAIMS {
            choice.take(wanted, extent, (allowance - choice.tokens) * percent / 100);
        }
        // A use that is left out is the defect that is missed, so only these may run over.
        let stretched = room.min(allowance + allowance / 4);
        choice.take(uses, Extent::Core, stretched - choice.tokens);
        choice.take(
            |bearing| *bearing == Bearing::LookedUp,
            Extent::Whole,
            room - choice.tokens,
        );
        choice
    }

    /// A line for each name whose uses are shown, with how many are not.
    pub fn tallies(&self) -> Vec<String> {
        let tally = |bearing: &&Bearing| {
            let Bearing::Uses { name, of } = bearing else {
                return None;
            };
            let own = self
                .offered
                .iter()
                .filter(|related| related.bearing == **bearing);
            let shown = own.filter(|related| self.shows(&related.passage.path, related.core.start));
            let left_out = of.saturating_sub(shown.count());
            Some(format!(
                "Uses of {}: {of} found in its language, {left_out} left out.",
                sendable(name)
            ))
        };
        self.tallied.iter().filter_map(tally).collect()
    }

    fn shows(&self, path: &str, number: u32) -> bool {
        self.in_diff
            .get(path)
            .is_some_and(|lines| lines.contains(&number))
            || self
                .files
                .iter()
                .any(|(other, lines)| *other == path && lines.contains_key(&number))
    }

    fn take(&mut self, wanted: Wanted, extent: Extent, room: usize) {
        let limit = self.tokens + room;
        let offered = self
            .offered
            .iter()
            .copied()
            .filter(|related| wanted(&related.bearing));
        for related in offered.collect_vec() {
            self.add_within(related, extent, limit);
        }
    }

    /// All of its lines, or none.
    fn add_within(&mut self, related: &'a Related, extent: Extent, limit: usize) {
        let path = related.passage.path.as_str();
        let lines = related.passage.lines().filter(|(number, _)| {
            (matches!(extent, Extent::Whole) || related.core.contains(number))
                && !self.shows(path, *number)
        });
        let lines = lines.collect_vec();
        let file = self.files.iter().position(|(other, _)| *other == path);

        let mut cost: usize = lines.iter().map(|(_, text)| line_cost(text)).sum();
        if !lines.is_empty() {
            cost += file.map_or_else(|| heading_cost(path), |_| GAP_TOKENS);
        }
        let untallied = match &related.bearing {
            Bearing::Uses { name, .. } if !self.tallied.contains(&&related.bearing) => Some(name),
            _ => None,
        };
        cost += untallied.map_or(0, |name| TALLY_TOKENS + tokens::at_most(&sendable(name)));
        if self.tokens + cost > limit {
            return;
        }

        self.tokens += cost;
        self.tallied.extend(untallied.map(|_| &related.bearing));
        match file {
            Some(index) => self.files[index].1.extend(lines),
            None if lines.is_empty() => {}
            None => self.files.push((path, lines.into_iter().collect())),
        }
    }
}
