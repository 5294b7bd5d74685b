//! The regular files of one commit.
//!
//! Invariant: a read gives all that was asked for, or an error. Nothing here looks at a clock.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
    process::Stdio,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use itertools::Itertools;
use rules::{
    change::diff::marked::SNIFFED_BYTES,
    limits::{PATH_BYTES, SOURCE_FILE_BYTES, SOURCE_FILES},
    reading::Looked,
};

use crate::{
    file::File,
    git::{Result, Running, SourceError, checked, git},
    partial,
    sieve::Sieve,
};

const MOST_THREADS: usize = 4;
/// Less than this is read sooner than another git can start.
const BYTES_PER_THREAD: u64 = 128 << 10;

/// Files with these endings are taken for binary unread. In many repositories they are most of the bytes.
const BINARY_ENDINGS: &str = "png jpg jpeg gif webp avif heic bmp tif tiff ico icns psd mp3 mp4 mov webm ogg wav flac \
    woff woff2 ttf otf eot pdf zip gz tgz bz2 xz zst 7z jar wasm so dylib dll exe class pyc";
/// For the sieves of all the files together.
const SIEVE_BYTES: usize = 32 << 20;

pub struct Tree {
    git_dir: PathBuf,
    /// In order of path.
    entries: Vec<FileEntry>,
    /// How many files a partial clone lacks.
    pub absent_files: usize,
    pub(crate) change: Option<LeadingChange>,
    is_abandoned: AtomicBool,
    /// Each lookup that has been made, so that no second seat pays for it.
    pub(crate) answers: Mutex<HashMap<String, Arc<Mutex<Option<Looked>>>>>,
}

pub(crate) struct FileEntry {
    pub path: Box<str>,
    id: Box<str>,
    size: u64,
    /// Made when the file is first read.
    sieve: OnceLock<Sieve>,
}

impl FileEntry {
    pub fn is_too_large(&self) -> bool {
        self.size > SOURCE_FILE_BYTES
    }

    pub fn is_named_as_binary(&self) -> bool {
        let ending = self.path.rsplit_once('.').map_or("", |(_, ending)| ending);
        BINARY_ENDINGS
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(ending))
    }

    /// False only if the file has been read, and surely lacks `text`.
    pub fn may_hold(&self, text: &str) -> bool {
        self.sieve.get().is_none_or(|sieve| sieve.may_hold(text))
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Nothing for a symlink, a submodule, or a name that could not be cited.
    fn parse(record: &[u8]) -> Result<Option<Self>> {
        let Some((facts, path)) = str::from_utf8(record)
            .ok()
            .and_then(|text| text.split_once('\t'))
        else {
            return Ok(None);
        };
        let Some((mode, _, id, size)) = facts.split_whitespace().collect_tuple() else {
            return Ok(None);
        };
        if !mode.starts_with("100") || path.len() > PATH_BYTES || path.contains(char::is_control) {
            return Ok(None);
        }
        let size = size.parse().map_err(|_| SourceError::Partial)?;
        Ok(Some(Self {
            path: path.into(),
            id: id.into(),
            size,
            sieve: OnceLock::new(),
        }))
    }
}

impl Tree {
    /// A file for which `is_hidden` is true is forgotten here, and so is never listed, searched or
    /// read.
    pub fn open(git_dir: &Path, commit: &str, is_hidden: impl Fn(&str) -> bool) -> Result<Self> {
        let (mut entries, absent_files) = match Self::list(git_dir, commit) {
            Err(SourceError::Partial | SourceError::NoCommit)
                if partial::is_partial_clone(git_dir)? =>
            {
                let listing = partial::list(git_dir, checked(commit)?)?;
                let entries = listing
                    .records
                    .iter()
                    .filter_map(|record| FileEntry::parse(record).transpose());
                (entries.collect::<Result<_>>()?, listing.absent_files)
            }
            listed => (listed?, 0),
        };
        entries.retain(|entry: &FileEntry| !is_hidden(&entry.path));
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self {
            git_dir: git_dir.to_owned(),
            entries,
            absent_files,
            change: None,
            is_abandoned: AtomicBool::new(false),
            answers: Mutex::default(),
        })
    }

    /// Makes every read fail at its next file, including those that other threads have begun.
    pub fn abandon(&self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }

    pub(crate) fn require_wanted(&self) -> Result<()> {
        if self.is_abandoned.load(Ordering::Relaxed) {
            return Err(SourceError::Abandoned);
        }
        Ok(())
    }

    fn list(git_dir: &Path, commit: &str) -> Result<Vec<FileEntry>> {
        // With folders, since billions of empty ones would otherwise be walked in silence.
        let list = [
            "ls-tree",
            "-r",
            "-t",
            "-l",
            "-z",
            "--full-tree",
            checked(commit)?,
        ];
        let (git, output) = Running::start(git(git_dir).args(list))?;
        let (mut entries, mut files, mut folders) = (Vec::new(), 0, 0);
        for record in BufReader::new(output).split(0) {
            let record = record?;
            if record.starts_with(b"040000") {
                folders += 1;
            } else {
                files += 1;
            }
            if files > SOURCE_FILES || folders > SOURCE_FILES {
                return Err(SourceError::TooManyFiles);
            }
            entries.extend(FileEntry::parse(&record)?);
        }
        match git.has_succeeded()? {
            true => Ok(entries),
            false if files + folders == 0 => Err(SourceError::NoCommit),
            false => Err(SourceError::Partial),
        }
    }

    pub(crate) fn under(&self, prefix: &str) -> &[FileEntry] {
        let rest = &self.entries[self.entries.partition_point(|entry| *entry.path < *prefix)..];
        &rest[..rest.partition_point(|entry| entry.path.starts_with(prefix))]
    }

    pub(crate) fn entry(&self, path: &str) -> Option<&FileEntry> {
        self.under(path)
            .first()
            .filter(|entry| *entry.path == *path)
    }

    /// Nothing unless it is a text file within the size limit.
    pub(crate) fn read(&self, path: &str) -> Result<Option<File<'static>>> {
        let read = self.scan(self.entry(path), |_, file| Some(file.into_owned()))?;
        Ok(read.into_iter().next())
    }

    /// Shows `look` each text file within the size limit, with one in memory for each thread. What it
    /// finds is returned in the order of the files.
    pub(crate) fn scan<'a, T: Send>(
        &self,
        entries: impl IntoIterator<Item = &'a FileEntry>,
        look: impl Fn(&'a FileEntry, File) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        let entries = entries
            .into_iter()
            .filter(|entry| !entry.is_too_large())
            .collect_vec();
        let bytes: u64 = entries.iter().map(|entry| entry.size).sum();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = ((bytes / BYTES_PER_THREAD) as usize).clamp(1, cores.min(MOST_THREADS));
        let look = &look;

        let shares = thread::scope(|scope| {
            let shares = entries.chunks(entries.len().div_ceil(threads).max(1));
            let workers = shares
                .map(|share| scope.spawn(move || self.stream(share, look)))
                .collect_vec();
            workers
                .into_iter()
                .map(|worker| {
                    worker
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect::<Result<Vec<_>>>()
        })?;
        Ok(shares.into_iter().flatten().collect())
    }

    fn stream<'a, T>(
        &self,
        entries: &[&'a FileEntry],

        look: impl Fn(&'a FileEntry, File) -> Option<T>,
    ) -> Result<Vec<T>> {
        thread::scope(|scope| {
            let batch = [
                "-c",
                "core.deltaBaseCacheLimit=32m",
                "cat-file",
                "--batch",
                "--buffer",
            ];
            // Dropped within the scope, which ends the writer's wait on a full pipe.
            let (git, output) =
                Running::start(git(&self.git_dir).args(batch).stdin(Stdio::piped()))?;
            let input = git.take_input()?;
            scope.spawn(move || {
                let mut input = BufWriter::new(input);
                entries
                    .iter()
                    .try_for_each(|entry| writeln!(input, "{}", entry.id))
            });

            let mut output = BufReader::with_capacity(64 << 10, output);
            let mut bytes = Vec::new();
            let mut found = Vec::new();
            for entry in entries {
                self.require_wanted()?;
                read_blob(&mut output, entry, &mut bytes)?;
                let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
                // UTF-16 has such bytes too.
                let is_binary = start.contains(&0) && rules::decode(start).contains('\0');
                let text = if is_binary {
                    "".into()
                } else {
                    rules::decode(&bytes)
                };
                entry
                    .sieve
                    .get_or_init(|| Sieve::of(&text, SIEVE_BYTES / self.entries.len()));
                if !is_binary {
                    found.extend(look(entry, File::new(&entry.path, text)));
                }
            }
            Ok(found)
        })
    }
}

fn read_blob(output: &mut impl BufRead, entry: &FileEntry, bytes: &mut Vec<u8>) -> Result<()> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    if header.split(' ').nth(1) != Some("blob") {
        return Err(SourceError::Partial);
    }
    bytes.clear();
    // Its content, and then a line break.
    if output.take(entry.size + 1).read_to_end(bytes)? as u64 <= entry.size {
        return Err(SourceError::Partial);
    }
    bytes.pop();
    Ok(())
}

/// The change that leads to a tree.
pub(crate) struct LeadingChange {
    pub diff: rules::change::diff::Normalised,
    pub files: Vec<rules::change::ChangedFile>,
}
