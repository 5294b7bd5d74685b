//! The `search` lookup.

use itertools::Itertools;
use panel::scrub::scrub;
use rules::{
    change::Passage,
    counted,
    reading::{Looked, Lookup},
};

use crate::{
    Tree, file::File, git::Result, nearness::is_test, outline::Outline, tree::FileEntry,
    words::is_in_word,
};

const SHOWN_LINES: usize = 50;
const COUNTED_LINES: usize = 200;
const FILES_SCRUBBED_AT_ONCE: usize = 50;
/// Of the files whose lines are shown, so much is parsed for the definitions around them.
const PARSED_BYTES: u64 = 1 << 20;

/// One line that has the text.
struct Hit {
    is_whole_word: bool,
    passage: Passage,
}

impl Tree {
    pub(crate) fn search(&self, lookup: &Lookup, prefix: &str) -> Result<Looked> {
        let text = lookup.text.as_str().trim();
        let entries = self.under(prefix);
        if text.is_empty() || text.contains('\n') {
            return Ok(Looked::noting(
                lookup,
                "give one line of text to search for.",
            ));
        }
        if entries.is_empty() {
            return Ok(Looked::noting(
                lookup,
                "no file that you may read has such a path.",
            ));
        }
        let searched = entries.iter().filter(|entry| !entry.is_named_as_binary());
        let likely = searched.clone().filter(|entry| entry.may_hold(text));
        let mut candidates = self.scan(likely, |entry, file| {
            file.text
                .contains(text)
                .then(|| (entry, has_word(&file.text, text)))
        })?;
        candidates.sort_by_cached_key(|(entry, has_word)| (!has_word, is_test(&entry.path)));
        let (total, passages) = self.matching_lines(&candidates, text)?;
        let mut note = match total {
            ..COUNTED_LINES => format!("found in {}", counted(total, "line")),
            _ => format!("found in {COUNTED_LINES} lines or more"),
        };
        if passages.len() < total {
            note += &format!(", of which the first {} follow", passages.len());
        }
        let too_large = searched.filter(|entry| entry.is_too_large()).count();
        if too_large > 0 {
            note += &format!(
                "; {} went unsearched",
                counted(too_large, "very large file")
            );
        }
        note += ".";
        note.extend(self.definitions_around(&passages)?);
        Ok(Looked {
            passages,
            ..Looked::noting(lookup, note)
        })
    }

    /// How many lines have `text`, and the first of them, whole words before the rest.
    fn matching_lines(
        &self,
        candidates: &[(&FileEntry, bool)],
        text: &str,
    ) -> Result<(usize, Vec<Passage>)> {
        let mut total = 0;
        let mut hits = Vec::new();
        for some in candidates.chunks(FILES_SCRUBBED_AT_ONCE) {
            for (count, found) in self.scan(some.iter().map(|(entry, _)| *entry), |_, file| {
                Some(hits_in(&file, text))
            })? {
                total += count;
                hits.extend(found);
            }
            hits.sort_by_key(|hit: &Hit| !hit.is_whole_word);
            hits.truncate(SHOWN_LINES);
            if total >= COUNTED_LINES {
                break;
            }
        }
        Ok((total, hits.into_iter().map(|hit| hit.passage).collect()))
    }

    /// A line for each file, naming the definition around each of its `hits`.
    fn definitions_around(&self, hits: &[Passage]) -> Result<Vec<String>> {
        let mut bytes = 0;
        let entries = hits
            .iter()
            .map(|hit| &hit.path)
            .unique()
            .filter_map(|path| self.entry(path));
        let entries = entries.filter(|entry| {
            bytes += entry.size();
            bytes <= PARSED_BYTES
        });
        self.scan(entries.collect_vec(), |entry, file| {
            let outline = Outline::of(&file)?;
            let lines = hits
                .iter()
                .filter(|hit| *hit.path == *entry.path)
                .map(|hit| hit.first)
                .sorted();
            let named = lines
                .filter_map(|line| {
                    Some(format!(
                        "{line} is in {}",
                        outline.around(line).last()?.name
                    ))
                })
                .join(", ");
            (!named.is_empty()).then(|| {
                format!(
                    "\n{}",
                    scrub(&rules::one_line(
                        &format!("In {}, line {named}.", entry.path),
                        600
                    ))
                )
            })
        })
    }
}

/// Only scrubbed lines count, or a search could spell out a credential letter by letter.
fn hits_in(file: &File, text: &str) -> (usize, Vec<Hit>) {
    let lines = file
        .numbered(1..u32::MAX)
        .filter(|(_, line)| line.contains(text));
    let lines = lines
        .map(|(number, line)| (!has_word(line, text), number))
        .sorted()
        .collect_vec();
    let hit = |&(is_part, line): &(bool, u32)| Hit {
        is_whole_word: !is_part,
        passage: file.clipped(line..line + 1, text),
    };
    (
        lines.len(),
        lines.iter().take(SHOWN_LINES).map(hit).collect(),
    )
}

fn has_word(haystack: &str, word: &str) -> bool {
    haystack.match_indices(word).any(|(at, _)| {
        !haystack[..at].ends_with(is_in_word)
            && !haystack[at + word.len()..].starts_with(is_in_word)
    })
}
