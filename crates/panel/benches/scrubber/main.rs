//! Measures both of the scrubber's errors.
//!
//! `cargo bench -p empanel-panel --bench scrubber -- [--list] FOLDER…`
//!
//! It plants made-up credentials in ordinary lines, and counts those that survive. For each folder
//! it counts the lines that are rewritten, by placeholder. `--list` prints each of both, since only
//! a reader can tell whether a rewrite is wrong.

mod planted;

use std::{collections::BTreeMap, fs, io, path::Path};

use empanel_panel::scrub::scrub;

#[derive(Default)]
struct Tally {
    lines: usize,
    rewritten: BTreeMap<String, usize>,
}

fn main() -> io::Result<()> {
    // Cargo adds `--bench`.
    let (flags, folders): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|argument| argument.starts_with("--"));
    let lists = flags.iter().any(|flag| flag == "--list");

    for (group, samples) in planted::groups() {
        let missed: Vec<_> = samples
            .iter()
            .filter(|sample| sample.survives_in(&scrub(&sample.line)))
            .collect();
        println!("{group}: {} of {} missed", missed.len(), samples.len());
        for sample in missed.iter().filter(|_| lists) {
            println!("\tmissed\t{}", sample.line);
        }
    }
    for folder in folders {
        let mut tally = Tally::default();
        walk(folder.as_ref(), lists, &mut tally)?;
        println!(
            "{folder}: {} lines, rewritten {:?}",
            tally.lines, tally.rewritten
        );
    }
    Ok(())
}

fn walk(path: &Path, lists: bool, tally: &mut Tally) -> io::Result<()> {
    let kind = fs::symlink_metadata(path)?.file_type();
    if kind.is_dir() && !path.ends_with(".git") {
        let mut entries = fs::read_dir(path)?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        return entries
            .iter()
            .try_for_each(|entry| walk(entry, lists, tally));
    }
    if !kind.is_file() {
        return Ok(());
    }
    let Some(text) = String::from_utf8(fs::read(path)?)
        .ok()
        .filter(|text| !text.contains('\0'))
    else {
        return Ok(());
    };
    tally.lines += text.lines().count();
    for (number, (line, scrubbed)) in (1..).zip(text.split('\n').zip(scrub(&text).split('\n'))) {
        let placeholder = scrubbed
            .split_once("[redacted ")
            .and_then(|(_, rest)| rest.split_once(']'));
        let Some((kind, _)) = placeholder.filter(|_| line != scrubbed) else {
            continue;
        };
        *tally.rewritten.entry(kind.to_owned()).or_default() += 1;
        if lists {
            println!(
                "\t{kind}\t{}:{number}\t{:?}\t{:?}",
                path.display(),
                line.trim(),
                scrubbed.trim()
            );
        }
    }
    Ok(())
}
