//! Which commits a history calls defective, and where their defects were.

use std::collections::HashSet;

use itertools::Itertools;

use crate::change::{
    Span,
    diff::{Diff, FileDiff, Line, LineKind},
};

/// Each is followed by the defective commit's id.
const BLAMES: [&str; 9] = [
    "this reverts",
    "fixes:",
    "regression in",
    "regression from",
    "regressed in",
    "introduced in",
    "introduced by",
    "broken by",
    "broken in",
];
const ID_LENGTH: std::ops::RangeInclusive<usize> = 7..=64;
/// In lines.
const NEAR: u32 = 3;

/// The commit ids, or their beginnings, that a message calls defective.
pub fn blamed_in(message: &str) -> Vec<String> {
    // Messages are wrapped anywhere.
    let message = message.to_ascii_lowercase().split_whitespace().join(" ");
    let after_blames = BLAMES.iter().flat_map(|blame| {
        message
            .match_indices(blame)
            .map(|(at, blame)| &message[at + blame.len()..])
    });
    let ids = after_blames.filter_map(|rest| {
        let rest = rest
            .trim_start()
            .trim_start_matches("commit")
            .trim_start_matches([' ', '`', '(', '"', '\'']);
        let id = rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        (ID_LENGTH.contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| id.to_owned())
    });
    ids.unique().collect()
}

/// The subject of the commit that a message undoes. A forge's revert button gives no id.
pub fn reverted_subject(message: &str) -> Option<&str> {
    message
        .lines()
        .next()?
        .strip_prefix("Revert \"")?
        .rsplit_once('"')
        .map(|(subject, _)| subject)
}

/// To undo one of these is to bring a change back, and says nothing against it.
pub fn is_revert(message: &str) -> bool {
    message.contains("This reverts commit") || reverted_subject(message).is_some()
}

/// The lines of `culprit` that are on or near what `fix` touched. Lines are matched by their text,
/// since the commits in between have moved them.
pub fn fixed_spans(culprit: &Diff, fix: &Diff) -> Vec<Span> {
    let name = |path: &str| path.rsplit('/').next().map(str::to_owned);
    let mut spans = Vec::new();
    for file in &culprit.files {
        let has_its_path =
            |patch: &&FileDiff| patch.path == file.path || patch.old_path() == Some(&file.path);
        // It may have been moved in between.
        let patch = fix.files.iter().find(has_its_path).or_else(|| {
            fix.files
                .iter()
                .find(|patch| name(&patch.path) == name(&file.path))
        });
        let (beside, touched): (Vec<_>, Vec<_>) = patch
            .into_iter()
            .flat_map(FileDiff::lines)
            .partition(|line| line.kind == LineKind::Context);
        let [beside, touched] = [beside, touched]
            .map(|lines| lines.into_iter().filter_map(text).collect::<HashSet<_>>());
        spans.extend(file.lines().filter_map(|line| {
            let text = text(line)?;
            let reach = if touched.contains(&text) {
                NEAR
            } else {
                beside.contains(&text).then_some(0)?
            };
            Some(Span {
                path: file.path.clone(),
                first: line.new.saturating_sub(reach).max(1),
                last: line.new + reach,
            })
        }));
    }
    spans
}

/// Nothing for a blank line or a lone bracket, which is found everywhere.
fn text(line: &Line) -> Option<String> {
    let code = line.code();
    code.contains(char::is_alphanumeric)
        .then(|| code.split_whitespace().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_blames_only_an_id_that_follows_words_of_blame() {
        for (message, blamed) in [
            ("This reverts commit 0123abcd.", &["0123abcd"][..]),
            ("Fixes: 0123ABCD (\"Add a cache\")", &["0123abcd"]),
            ("A leak introduced\nin commit `0123abcd`", &["0123abcd"]),
            ("Fixes: #1234567", &[]),
            ("Broken by 0123abcdx, or a regression in 1.2", &[]),
            ("Follows 0123abcd", &[]),
        ] {
            assert_eq!(blamed_in(message), blamed, "{message}");
        }
    }

    #[test]
    fn a_fix_is_found_in_the_culprit_after_its_lines_have_moved() {
        let diff =
            |hunk: &str| Diff::parse(format!("--- a/a.py\n+++ b/a.py\n{hunk}").as_bytes()).unwrap();
        let culprit = diff("@@ -10,0 +11 @@\n+limit = 0\n@@ -50,0 +52 @@\n+other = 1\n");
        let spans = fixed_spans(
            &culprit,
            &diff("@@ -200 +200 @@\n-  limit = 0\n+  limit = 10\n"),
        );
        assert_eq!(
            Vec::from_iter(spans.iter().map(|span| (span.first, span.last))),
            [(8, 14)]
        );
    }
}
