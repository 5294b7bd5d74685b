//! Which files have which of the words that matter, from one pass over the repository.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::changed::{Callee, Target};
use crate::{
    Tree,
    git::Result,
    language::{Family, Language},
    tree::FileEntry,
    words::{Defines, Words, is_word},
};

/// In one file. A name that it has so often is defined among the first, or used and not defined.
const JUDGED: u32 = 100;

pub(super) struct Mentions<'a> {
    index: HashMap<String, usize>,
    files: Vec<Mentioner<'a>>,
}

pub(super) struct Mentioner<'a> {
    pub entry: &'a FileEntry,
    family: Family,
    /// In order of word.
    words: Box<[Mention]>,
}

#[derive(Clone, Copy)]
pub(super) struct Mention {
    word: u16,
    pub count: u32,
    /// Judged only of a callee or a target.
    pub defines: Defines,
}

impl<'a> Mentions<'a> {
    pub fn find(tree: &'a Tree, targets: &[Target], callees: &[Callee]) -> Result<Self> {
        let called = callees
            .iter()
            .map(|callee| &*callee.name)
            .unique()
            .collect_vec();
        let altered = targets.iter().map(|target| &*target.name);
        let names = called.iter().copied().chain(altered).unique().collect_vec();
        // These tell a name from its namesakes.
        let clues = targets
            .iter()
            .flat_map(|target| [target.owner.as_deref(), Some(&target.module)]);
        let clues = clues
            .chain(callees.iter().map(|callee| callee.qualifier.as_deref()))
            .flatten();
        let all = names
            .iter()
            .copied()
            .chain(clues)
            .filter(|word| is_word(word))
            .unique()
            .collect_vec();

        let families: HashSet<_> = targets
            .iter()
            .map(|target| target.family)
            .chain(callees.iter().map(|callee| callee.family))
            .collect();
        let family_of = |entry: &FileEntry| {
            Some(Language::of(&entry.path)?.family).filter(|family| families.contains(family))
        };
        let words = Words::new(all.iter().copied());
        let code = tree
            .under("")
            .iter()
            .filter(|entry| family_of(entry).is_some());
        let files = tree.scan(code, |entry, file| {
            let mut found = Vec::<Mention>::new();
            for (index, word) in words.in_text(&file.text) {
                let at = found
                    .binary_search_by_key(&index, |mention| mention.word.into())
                    .unwrap_or_else(|at| {
                        found.insert(
                            at,
                            Mention {
                                word: index as u16,
                                count: 0,
                                defines: Defines::No,
                            },
                        );
                        at
                    });
                let mention = &mut found[at];
                mention.count += 1;
                if index < names.len()
                    && mention.defines != Defines::Surely
                    && mention.count <= JUDGED
                {
                    mention.defines = mention.defines.max(word.defines());
                }
            }
            let has_a_name = usize::from(found.first()?.word) < names.len();
            (has_a_name && !file.is_minified()).then_some(Mentioner {
                entry,
                family: family_of(entry)?,
                words: found.into(),
            })
        })?;
        Ok(Self {
            index: all.into_iter().map(str::to_owned).zip(0..).collect(),
            files,
        })
    }

    pub fn of(
        &self,
        word: &str,
        family: Family,
    ) -> impl Iterator<Item = (&Mentioner<'a>, Mention)> {
        let word = self.index.get(word).copied();
        let files = self.files.iter().filter(move |file| file.family == family);
        files.filter_map(move |file| Some((file, file.mention(word?)?)))
    }

    pub fn has(&self, file: &Mentioner, word: &str) -> bool {
        self.index
            .get(word)
            .is_some_and(|word| file.mention(*word).is_some())
    }
}

impl Mentioner<'_> {
    fn mention(&self, word: usize) -> Option<Mention> {
        let at = self
            .words
            .binary_search_by_key(&word, |mention| mention.word.into());
        Some(self.words[at.ok()?])
    }
}

/// The first of each list, then the second of each, and so on, each with the index of its list.
pub(super) fn in_turns<T>(
    lists: impl IntoIterator<Item = Vec<T>>,
) -> impl Iterator<Item = (usize, T)> {
    let ranked = lists
        .into_iter()
        .enumerate()
        .flat_map(|(list, items)| (0..).zip(items).map(move |(rank, item)| (rank, list, item)));
    ranked
        .sorted_by_key(|(rank, list, _): &(usize, _, _)| (*rank, *list))
        .map(|(_, list, item)| (list, item))
}

/// The files that are worth parsing, and for each the lists that want it. The lists take turns
/// until `bytes` are spent.
pub(super) fn to_parse<'a>(
    lists: impl IntoIterator<Item = Vec<&'a FileEntry>>,
    mut bytes: u64,
) -> (Vec<&'a FileEntry>, HashMap<&'a str, Vec<usize>>) {
    let (mut entries, mut wanted_by) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    for (list, entry) in in_turns(lists) {
        if !wanted_by.contains_key(&*entry.path) {
            let Some(left) = bytes.checked_sub(entry.size()) else {
                continue;
            };
            bytes = left;
            entries.push(entry);
        }
        wanted_by.entry(&*entry.path).or_default().push(list);
    }
    (entries, wanted_by)
}
