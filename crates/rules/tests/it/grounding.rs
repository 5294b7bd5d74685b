//! Citations, against what the seat was shown.

use empanel_rules::reading::{
    Citation, ExcerptRole,
    Strike::{self, FileNotInChange, QuoteNotFound},
};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

use crate::scripted::{Panel, new_file};

const EDIT: &str = "\
diff --git a/src/old.py b/src/db.py
similarity index 80%
rename from src/old.py
rename to src/db.py
--- a/src/old.py
+++ b/src/db.py
@@ -20,5 +10,6 @@
 def find(name):
-    check(name)
+    run(name)
     close()
     });
+    -1 * total
     close()
";

fn locate(diff: &str, path: &str, quote: &str, line: u32) -> Result<u32, Strike> {
    let shown = Panel::on(diff, "pass, pass", "").shown;
    shown
        .locate(&Citation { path, quote, line }, ExcerptRole::Read)
        .map(|place| place.line())
}

#[track_caller]
fn check(path: &str, quote: &str, line: u32, expected: Result<u32, Strike>) {
    let diff = [
        EDIT,
        &new_file("a/util.py", &["first()"]),
        &new_file("lib/util.py", &["second()"]),
    ]
    .concat();
    assert_eq!(
        locate(&diff, path, quote, line),
        expected,
        "{path}: {quote}"
    );
}

#[test]
fn a_path_may_have_a_prefix_or_be_a_unique_suffix_or_the_old_name() {
    for path in [
        "src/db.py",
        "a/src/db.py",
        "b/src/db.py",
        "./src/db.py",
        "/src/db.py",
        "db.py",
        "src/old.py",
    ] {
        check(path, "run(name)", 11, Ok(11));
    }
    check("a/util.py", "first()", 1, Ok(1));
}

#[test]
fn an_unknown_ambiguous_or_partial_name_is_struck() {
    for path in [
        "src/auth.py",
        "util.py",
        "b.py",
        "src",
        "",
        "/",
        "other/src/db.py",
    ] {
        check(path, "run(name)", 11, Err(FileNotInChange));
    }
}

#[test]
fn white_space_markers_and_line_numbers_are_ignored() {
    for quote in [
        "run( name )",
        "+    run(name)",
        "11 +    run(name)",
        "11: run(name)",
        "11 | run(name)",
        "+11 run(name)",
    ] {
        check("db.py", quote, 0, Ok(11));
    }
    check("db.py", "-1 * total", 0, Ok(14));
}

#[test]
fn several_lines_may_follow_the_diff_or_either_file() {
    for rest in [
        "-  check(name)\n+  run(name)",
        "run(name)\nclose()",
        "check(name)\nclose()",
    ] {
        check("db.py", &format!("def find(name):\n{rest}"), 0, Ok(10));
    }
}

#[test]
fn removed_lines_and_headers_can_be_cited() {
    check("db.py", "check(name)", 0, Ok(21));
    check("db.py", "rename from src/old.py", 7, Ok(0));
}

#[test]
fn the_quote_decides_the_line() {
    check("db.py", "run(name)", 900, Ok(11));
    check("db.py", "close()", 1, Ok(12));
    check("db.py", "close()", u32::MAX, Ok(15));
}

#[test]
fn a_quote_that_is_absent_elsewhere_or_only_punctuation_is_struck() {
    for quote in [
        "eval(name)",
        "second()",
        "run(name) or die",
        "});",
        "+",
        "",
        " \n",
        "13 });",
        "RUN(NAME)",
    ] {
        check("db.py", quote, 11, Err(QuoteNotFound));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_line_copied_with_its_gutter_is_found(lines in vec("[-+0-9:| é(]{0,5}[a-z]\\PC{0,20}", 1..8), pick: Index) {
        let diff = new_file("a.py", &lines.iter().map(String::as_str).collect::<Vec<_>>());
        let (number, line) = (pick.index(lines.len()) as u32 + 1, pick.get(&lines));
        prop_assert_eq!(locate(&diff, "a.py", line, number), Ok(number));
        let with_gutter = format!("{number} +{line}");
        prop_assert!(locate(&diff, "a.py", &with_gutter, number).is_ok());
    }

    #[test]
    fn a_quote_with_an_invented_word_is_never_found(before in "\\PC{0,12}", after in "\\PC{0,12}", line: u32) {
        let quote = format!("{before}invented{after}");
        prop_assert_eq!(locate(EDIT, "db.py", &quote, line), Err(QuoteNotFound));
    }
}
