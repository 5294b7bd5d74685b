//! Any bytes are refused or parsed, and no added line is lost on the way into the pack.
#![no_main]

use panel::pack::Pack;
use rules::{
    change::{
        Background, ChangedFile,
        diff::{Diff, LineKind},
    },
    settings::Rule,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(diff) = Diff::parse(bytes) else { return };
    let files = ChangedFile::measure(&diff, &Default::default(), &Rule::default_for(3));
    let pack = Pack::build(&diff, &files, &Background::default(), 4_000);
    let lines = pack
        .parts
        .iter()
        .flat_map(|part| part.shown.read())
        .flat_map(|excerpt| excerpt.lines());
    let added: usize = files
        .iter()
        .filter(|file| file.is_read())
        .map(|file| file.added)
        .sum();
    // A long line takes several rows.
    assert!(lines.filter(|line| line.kind == LineKind::Added).count() >= added);
});
