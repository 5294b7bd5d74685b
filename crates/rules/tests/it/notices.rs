//! What a diff names and leaves out is never dropped.

use empanel_rules::change::diff::Diff;

use crate::scripted::{Panel, told};

const PATCH: &str =
    "diff -ru old/a.py new/a.py\n--- old/a.py\n+++ new/a.py\n@@ -1 +1 @@\n-one\n+two\n";

fn mentioned(text: &str) -> Vec<String> {
    let mentions = Diff::parse(text.as_bytes()).unwrap().mentioned;
    mentions
        .iter()
        .map(|mention| format!("{}: {}", mention.cause, mention.path))
        .collect()
}

/// Before the patches, between them and after them.
#[track_caller]
fn check(notice: &str, expected: &str) {
    for text in [
        format!("{notice}\n{PATCH}"),
        format!("{PATCH}{notice}\n{PATCH}"),
        format!("{PATCH}{notice}\n"),
    ] {
        assert_eq!(mentioned(&text), [expected], "{text}");
    }
}

#[test]
fn a_notice_gives_its_file() {
    assert_eq!(
        mentioned(include_str!("fixtures/plain.diff")),
        ["withheld: new/keys.py"]
    );
    check("Only in old/src: keys.py", "withheld: old/src/keys.py");
    check(
        "Binary files old/img/a.png and new/img/a.png differ",
        "binary: img/a.png",
    );
    check(
        "Binary files old/bin/x and y and new/bin/x and y differ",
        "binary: bin/x and y",
    );
    check("Binary file img/a.png has changed", "binary: img/a.png");
}

#[test]
fn any_other_line_from_diff_stands_for_itself() {
    for notice in [
        "File old/x is a regular file while file new/x is a directory",
        "Common subdirectories: old/src and new/src",
        "Symbolic links old/x and new/x differ",
        "Nur in new: keys.py.",
        "new のみに存在: keys.py",
    ] {
        check(notice, &format!("withheld: {notice}"));
    }
}

#[test]
fn prose_around_a_diff_is_no_notice() {
    let mercurial = PATCH.replace("-ru old/a.py new/a.py", "-r 0123456789ab a.py");
    for text in [
        format!("Subject: Count on\n\nThis counts on.\n\n{PATCH}\nSent by hand.\n"),
        format!("{PATCH}-- \nAna\n"),
        format!("```diff\n{PATCH}Files old/b.py and new/b.py are identical\n```\n"),
        format!("{mercurial}# HG changeset patch\nCount on\n\n{mercurial}"),
    ] {
        assert_eq!(mentioned(&text), [""; 0], "{text}");
    }
}

#[test]
fn a_notice_holds_the_run_unless_it_is_of_a_binary_file_that_is_skipped() {
    for (notice, expected) in [
        (
            "Binary files old/tool and new/tool differ",
            "hold(incomplete)",
        ),
        ("Only in new: logo.png", "hold(incomplete)"),
        ("Nur in new: logo.png", "hold(incomplete)"),
        ("Binary files old/logo.png and new/logo.png differ", "merge"),
        (
            "Binary files old/.ci/logo.png and new/.ci/logo.png differ",
            "hold(human_path)",
        ),
    ] {
        assert_eq!(
            told(&Panel::on(&format!("{PATCH}{notice}\n"), "pass, pass", "").run()),
            expected,
            "{notice}"
        );
    }
}
