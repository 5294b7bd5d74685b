//! What only stands for a file's content is not read as if it were that content.

use empanel_rules::change::diff::{Diff, Opaque};
use itertools::Itertools;

use crate::scripted::{Panel, told};

const CODE: &str = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-one\n+two\n";
const VERSION: &str = "version https://git-lfs.github.com/spec/v1";

/// One hunk from line `at`. In `lines`, `|` ends a line, and `OID` and `COMMIT` stand for such
/// lines.
fn patch(header: &str, at: usize, lines: &str) -> String {
    let lines = lines
        .replace("VERSION", VERSION)
        .replace("OID", &format!("oid sha256:{}", "4d".repeat(32)));
    let lines = lines.replace("COMMIT", &format!("Subproject commit {}", "2".repeat(40)));
    let [old, new] = ['+', '-'].map(|other| {
        lines
            .split('|')
            .filter(|line| !line.starts_with(other))
            .count()
    });
    let side = |name, count| {
        if count == 0 {
            ("/dev/null", "0,0".into())
        } else {
            (name, format!("{at},{count}"))
        }
    };
    let ((a, old), (b, new)) = (side("a/x", old), side("b/x", new));
    format!(
        "diff --git a/x b/x\n{header}--- {a}\n+++ {b}\n@@ -{old} +{new} @@\n{}\n",
        lines.replace('|', "\n")
    )
}

#[track_caller]
fn check(patch: &str, expected: Option<Opaque>) {
    let text = format!("{CODE}{patch}");
    assert_eq!(
        Diff::parse(text.as_bytes()).unwrap().files[1].opaque(),
        expected,
        "{patch}"
    );
    let verdict = |rule| told(&Panel::on(&text, "pass, pass", rule).run());
    assert_eq!(
        verdict(""),
        if expected.is_some() {
            "hold(incomplete)"
        } else {
            "merge"
        },
        "{patch}"
    );
    assert_eq!(verdict("skip_paths = ['x']"), "merge", "{patch}");
}

#[test]
fn a_git_lfs_pointer_is_unread() {
    for (at, lines) in [
        (1, "+VERSION|+OID|+size 9"),
        (1, "+VERSION\r|+OID\r|+size 9\r"),
        (
            1,
            "+|+version https://hawser.github.com/spec/v1|+ext-0-zip sha256:ab|+OID|+size 9",
        ),
        (1, " VERSION|-oid sha256:1111|-size 8|+OID|+size 9"),
        (1, "-print('hello')|+VERSION|+OID|+size 9"),
        (2, "-oid sha256:1111|+OID"),
        (40, " | |-oid sha256:1111|+OID| "),
    ] {
        check(&patch("", at, lines), Some(Opaque::LfsPointer));
    }
}

#[test]
fn a_submodules_commit_is_unread() {
    for (header, lines) in [
        ("new file mode 160000\n", "+COMMIT"),
        (
            "index 1111111..2222222 160000\n",
            "-Subproject commit 1111|+COMMIT",
        ),
        ("", "-COMMIT|+COMMIT-dirty"),
    ] {
        check(&patch(header, 1, lines), Some(Opaque::Submodule));
    }
}

#[test]
fn so_it_is_when_git_sums_it_up() {
    let notices = [
        "Submodule x 1111111..2222222:\n  > Fix it\n",
        "Submodule x 1111111..3333333 (rewind):\n  < Fix it\n",
        "Submodule x 1111111...4444444 (commits not present)\n",
        "Submodule x 0000000...2222222 (new submodule)\n",
    ];
    notices
        .iter()
        .for_each(|notice| check(notice, Some(Opaque::Submodule)));
    assert!(
        notices
            .iter()
            .map(|notice| Diff::parse(notice.as_bytes()).unwrap().content)
            .all_unique()
    );
}

#[test]
fn a_binary_that_is_shown_as_text_is_unread() {
    check(
        &patch("", 1, &format!("+{}", "ELF\0\x01".repeat(9))),
        Some(Opaque::Binary),
    );
    check(&patch("", 1, "+separator = '\0'"), None);
}

#[test]
fn text_that_talks_of_a_pointer_is_read() {
    for (header, at, lines) in [
        ("", 1, "+A pointer looks like this:|+VERSION|+OID|+size 9"),
        ("", 1, "+VERSION|+OID|+size 9|+rm -rf build"),
        ("", 1, "+VERSION"),
        ("", 40, "-An example.|+VERSION|+OID|+size 9"),
        ("", 1, "-VERSION|-OID|-size 9|+print('hello')"),
        ("", 1, "+Git then prints:|+COMMIT"),
        ("new file mode 100644\n", 1, "+COMMIT"),
        ("index 1111111..2222222 100644\n", 1, "-none|+COMMIT"),
    ] {
        check(&patch(header, at, lines), None);
    }
}

#[test]
fn a_deletion_brings_nothing_unread_in() {
    let gone = "diff --git a/x b/x\ndeleted file mode 100644\nindex 2222222..0000000\n";
    for deletion in [
        patch("deleted file mode 100644\n", 1, "-VERSION|-OID|-size 9"),
        patch("deleted file mode 160000\n", 1, "-COMMIT"),
        "Submodule x 1111111...0000000 (submodule deleted)\n".to_owned(),
        format!("{gone}Binary files a/x and /dev/null differ\n"),
        gone.to_owned(),
    ] {
        check(&deletion, None);
    }
}
