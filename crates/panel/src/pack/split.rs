//! Cuts a diff into parts: between related files if it can, and else between files, hunks or lines.
//! Nothing is dropped.

use std::collections::HashMap;

use itertools::Itertools;
use rules::{change::diff::FileDiff, reading::Excerpt};

use super::rows::{FileRows, cost};

/// The diff's share of one part.
#[derive(Default)]
pub(super) struct Cut<'a> {
    pub excerpts: Vec<Excerpt>,
    /// The files that are here from their first hunk to their last, by the index of their excerpt.
    pub entire: Vec<(usize, &'a FileDiff)>,
    pub tokens: usize,
}

struct Cutter<'a> {
    capacity: usize,
    done: Vec<Cut<'a>>,
    current: Cut<'a>,
}

pub(super) fn split(mut files: Vec<&FileDiff>, capacity: usize) -> Vec<Cut<'_>> {
    let families = families(&files);
    files.sort_by_key(|file| (families[file.path.as_str()], &file.path));
    let mut hunks_so_far = HashMap::<&str, usize>::new();
    let mut cutter = Cutter {
        capacity,
        done: Vec::new(),
        current: Cut::default(),
    };

    for family in files.chunk_by(|a, b| families[a.path.as_str()] == families[b.path.as_str()]) {
        let family = family.iter().map(|file| {
            let first_hunk = hunks_so_far.entry(&file.path).or_default();
            *first_hunk += file.hunks().len();
            FileRows::new(file, *first_hunk - file.hunks().len(), capacity / 4)
        });
        let family: Vec<_> = family.collect();
        cutter.keep_together(family.iter().map(FileRows::cost).sum());
        for file in family {
            cutter.add(file);
        }
    }
    cutter.cut();
    cutter.done
}

impl<'a> Cutter<'a> {
    fn fits(&self, tokens: usize) -> bool {
        self.current.tokens + tokens <= self.capacity
    }

    fn cut(&mut self) {
        if !self.current.excerpts.is_empty() {
            self.done.push(std::mem::take(&mut self.current));
        }
    }

    /// Starts a new part if that is what it takes to keep the next `tokens` in one.
    fn keep_together(&mut self, tokens: usize) {
        if tokens <= self.capacity && !self.fits(tokens) {
            self.cut();
        }
    }

    fn close(&mut self, excerpt: Excerpt) {
        self.current.tokens += cost(&excerpt.rows);
        self.current.excerpts.push(excerpt);
    }

    fn add(&mut self, mut file: FileRows<'a>) {
        // A file that needs several parts starts a new one too, unless this one is still mostly
        // empty.
        self.keep_together(if file.cost() <= self.capacity {
            file.cost()
        } else {
            self.capacity * 3 / 4
        });
        let (parts_before, header_tokens) = (self.done.len(), cost(&file.headers));
        let (mut excerpt, mut tokens) = (file.open(), header_tokens);

        for hunk in std::mem::take(&mut file.hunks) {
            let hunk_tokens = cost(&hunk);
            let mut rows = hunk.into_iter();
            let Some(heading) = rows.next() else { continue };
            for (index, row) in rows.enumerate() {
                let is_whole_hunk_next = index == 0 && header_tokens + hunk_tokens <= self.capacity;
                let needed = if is_whole_hunk_next {
                    hunk_tokens
                } else {
                    cost([&heading, &row])
                };
                let must_cut = !self.fits(tokens + needed) && tokens > header_tokens;
                if must_cut {
                    self.close(std::mem::replace(&mut excerpt, file.open()));
                    tokens = header_tokens;
                }
                if must_cut || (tokens == header_tokens && !self.fits(tokens + needed)) {
                    self.cut();
                }
                if index == 0 || must_cut {
                    tokens += cost([&heading]);
                    excerpt.rows.push(heading.clone());
                }
                tokens += cost([&row]);
                excerpt.rows.push(row);
            }
        }
        if self.done.len() == parts_before {
            self.current
                .entire
                .push((self.current.excerpts.len(), file.file));
        }
        self.close(excerpt);
    }
}

/// For each path, the name that it is sorted and kept together under: its own without the
/// extension, or for a test, that of the one changed file that it tests.
fn families<'a>(files: &[&'a FileDiff]) -> HashMap<&'a str, &'a str> {
    let name = |path: &'a str| path.rsplit('/').next().unwrap_or(path);
    let stem = |path: &'a str| {
        name(path)
            .split('.')
            .find(|stem| !stem.is_empty())
            .unwrap_or(path)
    };
    let base = |path: &'a str| {
        &path[..path.len() - name(path).len()
            + name(path)
                .find(stem(path))
                .map_or(0, |at| at + stem(path).len())]
    };
    let tested = |path: &'a str| {
        let stem = stem(path);
        let suffixed = ["_test", "_tests", "_spec", "Test", "Tests"]
            .iter()
            .find_map(|suffix| stem.strip_suffix(suffix));
        let is_in_tests = path
            .split('/')
            .any(|folder| ["test", "tests", "spec", "__tests__"].contains(&folder));
        match stem.strip_prefix("test_").or(suffixed) {
            None if is_in_tests => Some(stem),
            subject => subject,
        }
    };
    let paths = || files.iter().map(|file| file.path.as_str());
    let sources = paths()
        .filter(|path| tested(path).is_none())
        .map(|path| (stem(path), base(path)))
        .unique()
        .into_group_map();
    let family = |path| match tested(path)
        .and_then(|stem| sources.get(stem))
        .map(Vec::as_slice)
    {
        Some([source]) => *source,
        _ => base(path),
    };
    paths().map(|path| (path, family(path))).collect()
}
