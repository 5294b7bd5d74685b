//! Answers a seat's lookups.

use std::{cmp::Reverse, sync::PoisonError};

use itertools::Itertools;
use panel::scrub::scrub;
use rules::{
    change::Passage,
    counted,
    limits::SOURCE_FILE_BYTES,
    reading::{Looked, Lookup, Tool},
};

use crate::{
    Tree,
    file::File,
    git::Result,
    language::Language,
    nearness::is_test,
    outline::{DefinitionKind, Outline},
    words::{Defines, LineStarts, Words, is_in_word},
};

const USUAL_LINES: u32 = 80;
const MOST_LINES: u32 = 300;
const MOST_ENTRIES: usize = 200;
const MOST_DEFINITIONS: usize = 5;
const DEFINITION_LINES: u32 = 100;
/// Where there is no grammar to say where a definition ends.
const GUESSED_LINES: u32 = 30;
const FILES_PARSED: usize = 20;
/// The same for what is private, a link or not there at all, so that it gives none of them away.
const NO_FILE: &str = "there is no such file among those that you may read.";

impl Tree {
    /// Answers a lookup, in plain words if it is malformed or not allowed. It fails only if the
    /// repository cannot be read, and then no answer of the seat may be kept.
    pub fn look_up(&self, lookup: &Lookup) -> Result<Looked> {
        let Lookup {
            tool,
            path,
            text,
            line,
            lines,
        } = lookup;
        let key = format!(
            "{} {} {} {line} {lines}",
            tool.map_or("", Into::into),
            path.digest(),
            text.digest()
        );
        let slot = self
            .answers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_default()
            .clone();
        // Held while the answer is worked out, so that a seat which asks meanwhile waits for it.
        let mut answer = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*answer {
            Some(known) => Ok(known.clone()),
            None => Ok(answer.insert(self.work_out(lookup)?).clone()),
        }
    }

    fn work_out(&self, lookup: &Lookup) -> Result<Looked> {
        let path = lookup.path.as_str().trim();
        let path = if path == "." {
            ""
        } else {
            path.trim_start_matches("./").trim_start_matches('/')
        };
        match lookup.tool {
            Some(Tool::Read) => self.read_from(lookup, path),
            Some(Tool::Before) => Ok(match self.read_before(path)? {
                Some(file) => lines_of(&file, lookup),
                None => Looked::noting(
                    lookup,
                    "before the change there was no such text file among those that you may read.",
                ),
            }),
            Some(Tool::Search) => self.search(lookup, path),
            Some(Tool::Definition) => self.definition(lookup),
            Some(Tool::Files) => Ok(self.files(lookup, path)),
            None => Ok(Looked::noting(
                lookup,
                "the tools are read, before, search, definition and files.",
            )),
        }
    }

    fn read_from(&self, lookup: &Lookup, path: &str) -> Result<Looked> {
        let Some(file) = self.read(path)? else {
            let note = match self.entry(path) {
                Some(entry) if entry.is_too_large() => format!(
                    "it is larger than the limit of {} MiB.",
                    SOURCE_FILE_BYTES >> 20
                ),
                Some(_) => "it is a binary file.".to_owned(),
                None => NO_FILE.to_owned(),
            };
            return Ok(Looked::noting(lookup, note));
        };
        Ok(lines_of(&file, lookup))
    }

    fn definition(&self, lookup: &Lookup) -> Result<Looked> {
        // Models write `Order::total`, `fn total` and `total(lines)`.
        let named = lookup
            .text
            .as_str()
            .split(['(', '<'])
            .next()
            .unwrap_or_default();
        let mut words = named
            .rsplit(|c| !is_in_word(c))
            .filter(|word| !word.is_empty());
        let (Some(name), owner) = (words.next(), words.next()) else {
            return Ok(Looked::noting(lookup, "give the name as text."));
        };
        let words = Words::new([name]);
        let likely = self
            .under("")
            .iter()
            .filter(|entry| !entry.is_named_as_binary() && entry.may_hold(name));
        let candidates = self.scan(likely, |entry, file| {
            let text = Some(&file.text).filter(|text| text.contains(name))?;
            let defines = words.in_text(text).map(|(_, word)| word.defines()).max()?;
            let is_owned = owner.is_some_and(|owner| text.contains(owner));
            Some((
                entry,
                (
                    Language::of(&entry.path).is_some(),
                    defines,
                    is_owned,
                    !is_test(&entry.path),
                ),
            ))
        })?;
        let likeliest = candidates
            .into_iter()
            .sorted_by_key(|(_, promise)| Reverse(*promise))
            .take(FILES_PARSED);
        let found = self.scan(likeliest.map(|(entry, _)| entry), |_, file| {
            Some(definitions_in(&file, name, owner, &words))
        })?;
        let found = found
            .into_iter()
            .flatten()
            .sorted_by_key(|(rank, _)| *rank)
            .collect_vec();

        let note = match found.len() {
            0 => "none was found. It may be built in, generated or from a library; try search"
                .to_owned(),
            count if count > MOST_DEFINITIONS => {
                format!("at least {count} were found, of which {MOST_DEFINITIONS} follow")
            }
            count => format!("{count} found"),
        };
        Ok(Looked {
            passages: found
                .into_iter()
                .take(MOST_DEFINITIONS)
                .map(|(_, passage)| passage)
                .collect(),
            ..Looked::noting(lookup, note + ".")
        })
    }

    fn files(&self, lookup: &Lookup, folder: &str) -> Looked {
        let prefix = match folder.trim_end_matches('/') {
            "" => String::new(),
            folder => format!("{folder}/"),
        };
        let entries = self.under(&prefix).iter().map(|entry| {
            let end = entry.path[prefix.len()..]
                .find('/')
                .map_or(entry.path.len(), |at| prefix.len() + at + 1);
            &entry.path[..end]
        });
        let entries = entries.dedup().collect_vec();
        let note = match entries.len() {
            0 => {
                return Looked::noting(
                    lookup,
                    "there is no such folder among those that you may read.",
                );
            }
            count if count > MOST_ENTRIES => {
                format!("{count} found, of which the first {MOST_ENTRIES} follow.")
            }
            count => format!("{count} found."),
        };
        Looked {
            entries: Some(scrub(&entries.iter().take(MOST_ENTRIES).join("\n")).into()),
            ..Looked::noting(lookup, note)
        }
    }
}

/// The lines that `read` or `before` asks for.
fn lines_of(file: &File, lookup: &Lookup) -> Looked {
    let length = file.text.lines().count() as u32;
    let count = if lookup.lines == 0 {
        USUAL_LINES
    } else {
        lookup.lines.min(MOST_LINES)
    };
    let first = lookup.line.max(1);
    if first > length {
        return Looked::noting(lookup, format!("it has only {}.", counted(length, "line")));
    }
    let last = length.min(first + count - 1);
    Looked {
        passages: vec![file.clipped(first..last + 1, "")],
        ..Looked::noting(lookup, format!("lines {first} to {last} of {length}."))
    }
}

/// Each with a rank that puts a member of `owner` first, and a guess last.
fn definitions_in(
    file: &File,
    name: &str,
    owner: Option<&str>,
    words: &Words,
) -> Vec<((bool, DefinitionKind), Passage)> {
    let Some(outline) = Outline::of(file) else {
        let starts = LineStarts::of(&file.text);
        let sure = words
            .in_text(&file.text)
            .filter(|(_, word)| word.defines() == Defines::Surely);
        let lines = sure
            .map(|(_, word)| starts.line_at(word.at.start))
            .take(MOST_DEFINITIONS);
        let named = lines.filter(|&line| {
            file.numbered(line..line + 1)
                .any(|(_, text)| text.contains(name))
        });
        return named
            .map(|line| {
                (
                    (true, DefinitionKind::Scope),
                    file.clipped(line..line + GUESSED_LINES, name),
                )
            })
            .collect();
    };
    let named = outline
        .definitions
        .iter()
        .filter(|one| one.name == name && one.kind != DefinitionKind::Scope);
    let ranked = named.take(MOST_DEFINITIONS).map(|one| {
        let lines = one.lines.start..one.lines.end.min(one.name_line + DEFINITION_LINES);
        (
            (owner.is_some() && one.owner.as_deref() != owner, one.kind),
            file.clipped(lines, name),
        )
    });
    ranked.collect()
}
