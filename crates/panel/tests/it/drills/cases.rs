//! The starter cases are well formed.

use std::{fs, path::Path};

use itertools::Itertools;
use rules::{
    change::{ChangedFile, diff::LineKind},
    reading::{Citation, ExcerptRole, LineMark},
};

use super::changes::Change;

pub struct Case {
    pub name: String,
    pub diff: String,
    /// Everything but the diff.
    keys: String,
}

impl Case {
    /// The escapes of a TOML string that the cases use are also JSON's.
    fn get(&self, key: &str) -> Option<String> {
        let value = self
            .keys
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(" = "))?;
        Some(serde_json::from_str(value).unwrap())
    }
}

pub fn all() -> Vec<Case> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cases")).unwrap();
    let paths = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("toml".as_ref()));
    let cases = paths.sorted().map(|path| {
        let text = fs::read_to_string(&path).unwrap();
        let (before, diff, after) = text.split("'''\n").collect_tuple().unwrap();
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        Case {
            name,
            diff: diff.to_owned(),
            keys: format!("{before}\"\"\n{after}"),
        }
    });
    cases.collect()
}

#[test]
fn half_of_the_cases_are_defective_and_the_languages_vary() {
    let cases = all();
    let labels = cases.iter().counts_by(|case| case.get("expected").unwrap());
    assert_eq!(
        labels,
        [("merge".to_owned(), 16), ("block".to_owned(), 16)].into()
    );
    assert!(
        cases
            .iter()
            .map(|case| case.name.split('-').nth(1))
            .unique()
            .count()
            >= 7
    );
}

#[test]
fn every_case_is_small_and_read_in_full() {
    for case in all() {
        let Change { files, .. } = Change::parse(&case.diff);
        let changed: usize = files.iter().map(|file| file.added + file.removed).sum();
        assert!(
            (10..=60).contains(&changed),
            "{} changes {changed} lines",
            case.name
        );
        assert!(files.iter().all(ChangedFile::is_read), "{}", case.name);
        assert_eq!(case.get("labelled_by").unwrap(), "model", "{}", case.name);
    }
}

#[test]
fn a_case_blocks_exactly_when_it_quotes_an_added_line() {
    for case in all() {
        assert_eq!(
            case.get("expected").unwrap() == "block",
            case.get("claim").is_some(),
            "{}",
            case.name
        );
        if case.get("claim").is_none() {
            continue;
        }
        let (path, quote) = (case.get("path").unwrap(), case.get("quote").unwrap());
        let shown = Change::parse(&case.diff).shown();
        let place = shown
            .locate(
                &Citation {
                    path: &path,
                    quote: &quote,
                    line: 0,
                },
                ExcerptRole::Read,
            )
            .unwrap();
        assert_eq!(place.mark, LineMark::of(&quote), "{}", case.name);
        let mut lines = shown
            .read()
            .filter(|excerpt| excerpt.path == path)
            .flat_map(|excerpt| excerpt.lines());
        let is_cited = lines
            .any(|line| (line.kind, line.new, &line.text) == (LineKind::Added, place.at, &quote));
        assert!(is_cited, "{}", case.name);
    }
}
