//! Diffs as tools really write them. `fixtures/generate.sh` makes the files.

use empanel_rules::{
    change::diff::{Body, Diff, DiffError, LineKind},
    limits::{DIFF_BYTES, PATH_BYTES},
};
use itertools::Itertools;

const GIT: &str = include_str!("fixtures/git.diff");
const EDIT: &str = "diff --git a/a.py b/a.py\nindex 1111111..2222222 100644\n--- a/a.py\n+++ b/a.py\n\
    @@ -1,2 +1,2 @@ def f():\n keep\n-old\n+new\n";
const FILES: [&str; 8] = [
    "empty +0 -0",
    "gone.sql +0 -2",
    "café.rs => new name.rs +1 -0",
    "run.sh +0 -0",
    "say \"hé\".txt +1 -0",
    "src/db.py +2 -2",
    "auth/keys.py => src/keys.py +0 -0",
    "tool.bin binary",
];

fn outline(diff: &Diff) -> Vec<String> {
    let files = diff.files.iter().map(|file| {
        let names = file
            .old_path()
            .into_iter()
            .chain([file.path.as_str()])
            .join(" => ");
        match file.body {
            Body::Opaque { cause, .. } => format!("{names} {cause}"),
            Body::Text(_) => format!(
                "{names} +{} -{}",
                file.count(LineKind::Added),
                file.count(LineKind::Removed)
            ),
        }
    });
    files.collect()
}

#[track_caller]
fn check(bytes: impl AsRef<[u8]>, expected: &[&str]) -> Diff {
    let diff = Diff::parse(bytes.as_ref()).unwrap();
    assert_eq!(outline(&diff), expected);
    diff
}

fn content(bytes: impl AsRef<[u8]>) -> empanel_rules::Digest {
    Diff::parse(bytes.as_ref()).unwrap().content
}

#[test]
fn renames_modes_binaries_and_quoted_names_are_changes() {
    let diff = check(GIT, &FILES);
    assert_eq!(
        (diff.files[3].old_mode, diff.files[3].new_mode),
        (Some("100644"), Some("100755"))
    );
}

#[test]
fn a_diff_without_prefixes_loses_no_folder() {
    check(include_str!("fixtures/no-prefix.diff"), &FILES);
    check(
        "diff --git a/x a/x\nnew file mode 100644\n--- /dev/null\n+++ a/x\n@@ -0,0 +1 @@\n+1\n",
        &["a/x +1 -0"],
    );
}

#[test]
fn mailed_patches_give_every_file_and_their_authors() {
    let diff = check(
        include_str!("fixtures/mailed.diff"),
        &[&FILES[..], &["src/db.py +1 -0"]].concat(),
    );
    assert_eq!(diff.authors, ["ana@example.org", "bo@example.org"]);
}

#[test]
fn a_plain_diff_loses_only_the_folders_that_were_compared() {
    check(include_str!("fixtures/plain.diff"), &["db.py +3 -2"]);
    check(
        "--- a.py.orig\n+++ a.py\n@@ -1 +1 @@\n-1\n+2\n",
        &["a.py +1 -1"],
    );
}

#[test]
fn a_name_past_the_limit_is_refused() {
    let parse = |bytes: usize| Diff::parse(EDIT.replace("a.py", &"x".repeat(bytes)).as_bytes());
    assert!(parse(PATH_BYTES).is_ok());
    for bytes in [PATH_BYTES + 1, 100 * PATH_BYTES] {
        assert!(
            parse(bytes)
                .unwrap_err()
                .to_string()
                .contains("longer than the limit")
        );
    }
}

#[test]
fn lines_have_their_numbers_in_both_files() {
    let diff = Diff::parse(EDIT.replace("-1,2 +1,2", "-5,2 +9,2").as_bytes()).unwrap();
    let lines = diff.files[0].hunks()[0]
        .lines
        .iter()
        .map(|line| (line.number(), line.code()))
        .collect_vec();
    assert_eq!(lines, [(9, "keep"), (6, "old"), (10, "new")]);
}

#[test]
fn how_the_file_was_saved_does_not_matter() {
    let marked = format!("\u{feff}{GIT}");
    for bytes in [
        GIT.replace('\n', "\r\n").into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
        GIT.trim_end().into(),
    ] {
        assert_eq!(check(bytes, &FILES).content, content(GIT));
    }
}

#[test]
fn content_ignores_offsets_blob_ids_and_the_order_of_files() {
    for (old, new) in [
        ("-1,2 +1,2", "-40,2 +44,2"),
        ("1111111..2222222", "3333333..4444444"),
        ("def f", "def g"),
    ] {
        assert_eq!(content(EDIT.replace(old, new)), content(EDIT), "{new}");
    }
    assert_eq!(content([EDIT, GIT].concat()), content([GIT, EDIT].concat()));
}

/// Stored answers and blocks hang on it.
#[test]
fn content_is_the_same_in_every_release() {
    assert_eq!(
        content(GIT).to_string(),
        "7de087f92885aa1c6b87165641e71f66dd7f99de0d3c2a7e940de583ca8e2492"
    );
}

#[test]
fn content_tells_apart_all_else() {
    let edits = [
        ("+new", "+ new"),
        ("+new", "+new\r"),
        ("keep", "kept"),
        ("a.py", "b.py"),
        ("", ""),
    ];
    assert!(
        edits
            .iter()
            .map(|(old, new)| content(EDIT.replace(old, new)))
            .all_unique()
    );

    let latin = |byte| [EDIT.trim_end().as_bytes(), &[byte, b'\n']].concat();
    assert_ne!(
        check(latin(0xe9), &["a.py +1 -1"]).content,
        content(latin(0xe8))
    );

    let binary = |blob| {
        format!(
            "diff --git a/x b/x\nindex 1111111..{blob} 100644\nBinary files a/x and b/x differ\n"
        )
    };
    assert_ne!(content(binary("2222222")), content(binary("3333333")));
}

#[test]
fn what_is_no_diff_is_refused_with_its_cause() {
    for (text, error) in [
        (String::new(), DiffError::Empty),
        (" \n\n".into(), DiffError::Empty),
        ("Please review my change.".into(), DiffError::NoFiles),
        (
            EDIT.lines()
                .map(|line| format!("\x1b[1m{line}\x1b[m\n"))
                .join(""),
            DiffError::Coloured,
        ),
        (
            "Binary files old/a and new/a differ\n".into(),
            DiffError::OnlyNotices,
        ),
        ("diff --cc a.py\n".into(), DiffError::Combined(1)),
        ("@@ -1 +1 @@\n-a\n+b\n".into(), DiffError::Stray(1)),
        ("x".repeat(DIFF_BYTES + 1), DiffError::TooLarge),
    ] {
        assert_eq!(Diff::parse(text.as_bytes()).unwrap_err(), error);
    }
}

#[test]
fn a_hunk_that_disagrees_with_its_header_is_refused() {
    let overlong = [
        "+more\n",
        "-more\n",
        " more\n",
        "\n+more\n",
        " \n+more\n",
        "--- more\n+more\n",
        "\n@@ -9 +9 @@\n",
    ];
    let miscounted = [
        "-1,3 +1,3",
        "-1,1 +1,1",
        "-1,2 +4294967295,2",
        "-1,2 +18446744073709551615,2",
        "-x +y",
    ];
    let overlong = overlong.map(|more| format!("{EDIT}{more}"));
    for text in overlong
        .into_iter()
        .chain(miscounted.map(|ranges| EDIT.replace("-1,2 +1,2", ranges)))
    {
        let refusal = Diff::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(
            refusal.contains("line ") && !refusal.contains("at byte"),
            "{refusal}"
        );
    }
}

/// A cut between files or hunks, or within a hunk's last line, leaves a well-formed diff that
/// nothing can tell from a whole one.
#[test]
fn a_diff_cut_at_any_byte_never_passes_with_part_of_a_hunk_or_a_file_unnamed() {
    let whole = Diff::parse(GIT.as_bytes()).unwrap();
    for end in 0..GIT.len() {
        let kept = &GIT.as_bytes()[..end];
        let Ok(cut) = Diff::parse(kept) else { continue };
        let text = String::from_utf8_lossy(kept);
        assert_eq!(
            cut.files.len(),
            text.matches("diff --git").count(),
            "{text}"
        );
        assert_eq!(
            cut.files.iter().flat_map(|file| file.hunks()).count(),
            text.matches("\n@").count(),
            "{text}"
        );
        for (cut, whole) in cut.files.iter().zip(&whole.files) {
            assert!(
                cut.hunks()
                    .iter()
                    .zip(whole.hunks())
                    .all(|(a, b)| a.lines.len() == b.lines.len()),
                "{text}"
            );
        }
    }
}
