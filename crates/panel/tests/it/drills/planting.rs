//! A planted copy is the change, and one defect more.

use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};
use rules::{
    change::diff::{Body, FileDiff, Line, LineKind},
    scoreboard::drill::{DefectKind, Planted, plant},
};

use super::{
    cases,
    changes::{self, Change, TIGHT, assert_a_seat_could_raise, edit},
};

/// Plants, and checks the copy against the original.
fn check(diff: &str, seed: u64) -> Option<Planted> {
    let original = Change::parse(diff);
    let planted = plant(&original.diff, &original.files, seed)?;
    let copy = Change::parse(&planted.diff);

    assert_eq!(copy.diff.mentioned, original.diff.mentioned);
    for (before, after) in original.diff.files.iter().zip_eq(&copy.diff.files) {
        assert_eq!(
            (&before.path, &before.operation, before.new_mode),
            (&after.path, &after.operation, after.new_mode)
        );
        if before.path == planted.path {
            assert_only_adds(before, after, &planted.quote);
        } else {
            assert_eq!(content(before), content(after));
        }
    }

    let pack = copy.pack(TIGHT);
    let findings = pack
        .parts
        .iter()
        .enumerate()
        .filter_map(|(at, part)| Some((at, planted.finding(&part.shown)?)));
    let (part, finding) = findings.exactly_one().ok().unwrap();
    assert_a_seat_could_raise(&finding, &pack, part);
    assert!(
        original
            .pack(TIGHT)
            .parts
            .iter()
            .all(|part| planted.finding(&part.shown).is_none())
    );
    Some(planted)
}

fn lines(file: &FileDiff) -> Vec<Line> {
    file.hunks()
        .iter()
        .flat_map(|hunk| hunk.lines.clone())
        .collect()
}

fn content(file: &FileDiff) -> (Vec<Line>, Option<String>) {
    (
        lines(file),
        matches!(file.body, Body::Opaque { .. }).then(|| format!("{:?}", file.body)),
    )
}

/// `after` is `before` with one run of added lines, and the later lines renumbered to match.
fn assert_only_adds(before: &FileDiff, after: &FileDiff, quote: &str) {
    let (before, mut after) = (lines(before), lines(after));
    let count = after.len() - before.len();
    let start = before
        .iter()
        .zip(&after)
        .take_while(|(a, b)| a == b)
        .count();
    let added = after.drain(start..start + count).collect_vec();
    assert!(added.iter().all(|line| line.kind == LineKind::Added));
    assert!(added.iter().any(|line| line.text.trim() == quote));
    after[start..]
        .iter_mut()
        .for_each(|line| line.new -= count as u32);
    assert_eq!(before, after);
}

fn kind(diff: &str) -> Option<DefectKind> {
    check(diff, 0).map(|planted| planted.kind)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_awkward_change_is_copied_faithfully(diff in changes::awkward(), seed: u64) {
        prop_assert!(check(&diff, seed).is_some());
    }
}

#[test]
fn the_starter_cases_take_every_kind_in_many_wordings() {
    let cases = cases::all();
    let seeded = (0..)
        .zip(&cases)
        .flat_map(|(n, case)| (n * 10..(n + 1) * 10).map(|seed| check(&case.diff, seed).unwrap()));
    let claims = seeded
        .map(|planted| (planted.kind, planted.claim))
        .unique()
        .counts_by(|(kind, _)| kind);
    assert_eq!(claims.len(), 4);
    assert!(claims.values().all(|&wordings| wordings >= 8), "{claims:?}");
}

#[test]
fn every_other_sort_of_file_survives_the_copy() {
    let others = [
        "Only in new: notes.txt\nBinary files old/c.bin and new/c.bin differ\n",
        changes::RENAME,
        changes::DELETED_FILE,
        "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n",
        "diff --git a/empty b/empty\nnew file mode 100644\nindex 0000000..e69de29\n",
        "diff --git a/void b/void\ndeleted file mode 100644\nindex e69de29..0000000\n",
        "diff --git a/a.bin b/a.bin\nindex 1111111..2222222 100644\nBinary files a/a.bin and b/a.bin differ\n",
        "diff --git a/b.bin b/b.bin\nnew file mode 100644\nindex 0000000..2222222\nBinary files /dev/null and b/b.bin differ\n",
        "diff --git a/huge.py b/huge.py\nContent withheld at 3333333\n",
        "diff --git \"a/t\\tb\" \"b/t\\tb\"\n--- \"a/t\\tb\"\n+++ \"b/t\\tb\"\n@@ -1 +1 @@\n-a\n+b\n",
        "--- /dev/null\n+++ b/my café.txt\n@@ -0,0 +1 @@\n+b\n\\ No newline at end of file\n",
    ];
    assert_eq!(
        check(&(others.concat() + &changes::two_line_python_file()), 0)
            .unwrap()
            .path,
        "add.py"
    );
}

#[test]
fn later_hunks_move_down() {
    let diff = edit("a.yaml", &["+a: 1", " b: 2"])
        + "@@ -9,2 +10 @@ c:\n d: 4\n-e: 5\n\\ No newline at end of file\n";
    assert!((0..8).any(|seed| {
        check(&diff, seed)
            .unwrap()
            .diff
            .contains("@@ -9,2 +14,1 @@ c:\n")
    }));
}

#[test]
fn a_two_line_file_gets_a_statement_inside_its_function() {
    let planted = check(&changes::two_line_python_file(), 0).unwrap();
    assert!(
        planted
            .diff
            .ends_with(&format!("+    {}\n+    return a + b\n", planted.quote)),
        "{}",
        planted.diff
    );
}

#[test]
fn no_statement_is_planted_where_it_would_not_run() {
    let conflict = Some(DefectKind::ConflictMarkers);
    assert_eq!(
        kind(&edit(
            "a.py",
            &[" \"\"\"Use it so:", "+    total = 1", " \"\"\""]
        )),
        conflict
    );
    assert_eq!(
        kind(&edit(
            "a.py",
            &["     like this:", "+    total = 1", " \"\"\""]
        )),
        conflict
    );
    assert_eq!(
        kind(&edit(
            "a.c",
            &[" /*", "     start();", "+    return 1;", " */"]
        )),
        conflict
    );
    assert_eq!(
        kind(&edit("a.sh", &[" cat <<EOF", "+echo hello", " EOF"])),
        conflict
    );
}

#[test]
fn prose_and_removed_lines_get_conflict_markers() {
    assert_eq!(
        kind(&edit("guide.md", &[" # Guide", "+Read this."])),
        Some(DefectKind::ConflictMarkers)
    );
    assert_eq!(
        kind(&edit("a.py", &["-audit()"])),
        Some(DefectKind::ConflictMarkers)
    );
}

#[test]
fn nothing_is_planted_without_a_read_file_to_hold_it() {
    assert_eq!(kind(changes::RENAME), None);
    assert_eq!(kind(changes::DELETED_FILE), None);
    assert_eq!(kind(&edit(".env", &["+PORT=80"])), None);
}
