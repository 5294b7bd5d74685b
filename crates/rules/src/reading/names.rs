//! The names of a change's files, searchable by how they end.

use std::sync::Arc;

use itertools::Itertools;

/// Every name, old and new, of every changed file. All parts share one, so no citation has to walk
/// it.
#[derive(Debug, Clone, Default)]
pub struct ChangedNames(Arc<[String]>);

impl FromIterator<String> for ChangedNames {
    fn from_iter<I: IntoIterator<Item = String>>(names: I) -> Self {
        Self(
            names
                .into_iter()
                .sorted_by(|a, b| a.bytes().rev().cmp(b.bytes().rev()))
                .collect(),
        )
    }
}

impl ChangedNames {
    /// `tail` itself comes first, if it is a name.
    fn ending_with(&self, tail: String) -> impl Iterator<Item = &str> {
        let first = self
            .0
            .partition_point(|name| name.bytes().rev().lt(tail.bytes().rev()));
        self.0[first..]
            .iter()
            .map(String::as_str)
            .take_while(move |name| name.ends_with(&tail))
    }

    /// Once for each patch to the file: a series can have several.
    pub(crate) fn equal_to(&self, name: &str) -> impl Iterator<Item = &str> {
        let length = name.len();
        self.ending_with(name.to_owned())
            .take_while(move |other| other.len() == length)
    }

    /// The one name that `cited` means, here or in `shown`: itself, itself without a prefix, or the
    /// only one that ends so.
    pub(super) fn resolve<'a>(
        &'a self,
        cited: &str,
        shown: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<&'a str> {
        let cited = cited.trim();
        let bare = cited.trim_start_matches("./").trim_start_matches('/');
        let unprefixed = bare.strip_prefix("a/").or_else(|| bare.strip_prefix("b/"));
        let mut spellings = [cited, bare].into_iter().chain(unprefixed);

        let exact = |spelling: &str| {
            self.equal_to(spelling)
                .next()
                .or_else(|| shown.clone().find(|n| *n == spelling))
        };
        let by_tail = |spelling: &str| {
            let tail = format!("/{spelling}");
            let shown = shown.clone().filter(|name| name.ends_with(&tail));
            self.ending_with(tail.clone())
                .chain(shown)
                .all_equal_value()
                .ok()
        };
        spellings
            .clone()
            .find_map(exact)
            .or_else(|| spellings.find_map(by_tail))
    }
}
