//! Small changes, and their packs.

use empanel_panel::pack::Pack;
use itertools::Itertools;
use rules::{
    change::{Background, ChangedFile, diff::Diff},
    settings::Rule,
};

/// A diff that adds `lines` at line `at`.
pub fn edit(path: &str, at: usize, lines: &[impl AsRef<str>]) -> String {
    let added = lines
        .iter()
        .map(|line| format!("+{}\n", line.as_ref()))
        .join("");
    let header = format!("diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}");
    format!(
        "{header}\n@@ -{},0 +{at},{} @@\n{added}",
        at - 1,
        lines.len()
    )
}

pub fn code(name: &str, lines: usize) -> Vec<String> {
    (0..lines)
        .map(|index| format!("let {name}_{index} = compute(input, {index});"))
        .collect()
}

pub fn pack(diff: &str, background: &Background, context_tokens: u32) -> Pack {
    let diff = Diff::parse(diff.as_bytes()).unwrap();
    Pack::build(
        &diff,
        &ChangedFile::measure(&diff, &Default::default(), &Rule::default_for(3)),
        background,
        context_tokens,
    )
}

pub fn described(description: &str) -> Background {
    Background {
        description: description.into(),
        ..Background::default()
    }
}

pub fn document(path: &str, text: &str) -> rules::change::Document {
    rules::change::Document {
        path: path.to_owned(),
        text: text.into(),
    }
}

pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
