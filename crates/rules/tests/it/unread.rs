//! Every changed file is read, or a person is told.

use empanel_rules::{
    change::{
        BaseFacts, ChangedFile, Document, LeftOut,
        diff::{BoundedDiff, Diff, DiffError, LineKind, Opaque},
    },
    limits::DIFF_BYTES,
    settings::Rule,
};

use crate::scripted::{Panel, change, new_file, told};

fn binary(path: &str) -> String {
    format!(
        "diff --git a/{path} b/{path}\nindex 1111111..2222222 100644\nBinary files a/{path} and b/{path} differ\n"
    )
}

/// The verdict on `more` beside a change that passes, and how many files were read.
fn beside_code(more: &str, rule: &str) -> (String, usize) {
    let panel = Panel::on(&(change() + more), "pass, pass", rule);
    (told(&panel.run()), panel.shown.excerpts.len())
}

#[test]
fn an_image_is_skipped_only_if_it_is_binary() {
    let script = new_file("logo.png", &["#!/bin/sh"]);
    assert_eq!(beside_code(&binary("logo.png"), ""), ("merge".into(), 1));
    assert_eq!(beside_code(&script, ""), ("merge".into(), 2));
    assert_eq!(
        beside_code(&script, "skip_paths = ['*.png']"),
        ("merge".into(), 2)
    );
    for path in ["x.png/payload.so", "bun.lockb"] {
        assert_eq!(
            beside_code(&binary(path), ""),
            ("hold(incomplete)".into(), 1)
        );
    }
}

#[test]
fn a_private_file_is_never_read_and_holds_unless_it_is_deleted() {
    let deleted = "diff --git a/.env b/.env\ndeleted file mode 100644\n--- a/.env\n+++ /dev/null\n@@ -1 +0,0 @@\n-A=b\n";
    let moved = "diff --git a/.env b/open.txt\nsimilarity index 100%\nrename from .env\nrename to open.txt\n";
    assert_eq!(
        beside_code(&new_file(".env", &["A=b"]), ""),
        ("hold(incomplete)".into(), 1)
    );
    assert_eq!(beside_code(moved, ""), ("hold(incomplete)".into(), 1));
    assert_eq!(beside_code(deleted, ""), ("merge".into(), 1));
    assert_eq!(
        beside_code(&new_file(".env.example", &["A="]), ""),
        ("merge".into(), 2)
    );
}

#[test]
fn generated_and_minified_files_are_left_out_first_and_then_the_largest() {
    let lines = |count| vec!["total = total + 1"; count];
    let diff = [
        new_file("small.py", &lines(10)),
        new_file("large.py", &lines(300)),
        new_file("api/client.py", &lines(100)),
        new_file("api/by_hand.py", &lines(100)),
        new_file("app.min.js", &[&"a=1;".repeat(500)]),
    ];
    let diff = Diff::parse(diff.concat().as_bytes()).unwrap();
    let attributes = [
        (".gitattributes", "api/** linguist-generated\n"),
        ("api/.gitattributes", "by_hand.py -linguist-generated\n"),
    ];
    let base = attributes.map(|(path, text)| Document {
        path: path.to_owned(),
        text: text.into(),
    });
    let left_out = |max_change_tokens| {
        let rule = Rule {
            max_change_tokens,
            ..Rule::default_for(2)
        };
        let files = ChangedFile::measure(&diff, &BaseFacts::read(&diff, &base), &rule).into_iter();
        Vec::from_iter(
            files
                .filter(|file| file.left_out == Some(LeftOut::TooLarge))
                .map(|file| file.path),
        )
    };
    assert_eq!(left_out(10_000), [""; 0]);
    assert_eq!(left_out(6_000), ["api/client.py", "app.min.js"]);
    assert_eq!(left_out(2_000), ["large.py", "api/client.py", "app.min.js"]);
}

#[test]
fn a_huge_files_hunks_are_omitted_and_still_count_as_its_content() {
    let with_data = |row: &str| {
        let data = new_file("data.csv", &vec![&*row.repeat(1_000); 18_000]);
        let diff = [&change(), &data, &new_file("last.py", &["-- done"])]
            .map(String::as_str)
            .concat();
        Diff::parse(&BoundedDiff::read(diff.as_bytes()).unwrap()).unwrap()
    };
    let diff = with_data("7");
    let files = diff
        .files
        .iter()
        .map(|file| (file.opaque(), file.count(LineKind::Added)));
    assert_eq!(
        Vec::from_iter(files),
        [(None, 3), (Some(Opaque::TooLarge), 18_000), (None, 1)]
    );
    assert_ne!(diff.content, with_data("8").content);
}

#[test]
fn endless_input_that_is_no_diff_is_refused_at_the_limit() {
    let bytes = BoundedDiff::read(std::io::repeat(b'y')).unwrap();
    assert_eq!(bytes.len(), DIFF_BYTES + 1);
    assert_eq!(Diff::parse(&bytes).unwrap_err(), DiffError::TooLarge);
}

#[test]
fn two_lines_that_are_not_utf_8_never_look_alike() {
    let diff = Diff::parse(
        b"--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-B\xe4cker \xc3\xa4\n+B\xf6cker \xc3\xa4\n",
    )
    .unwrap();
    let lines = Vec::from_iter(diff.files[0].lines().map(|line| line.code()));
    assert_eq!(lines, [r"B\xe4cker ä", r"B\xf6cker ä"]);
}

#[test]
fn an_omitted_file_takes_no_other_with_it() {
    use empanel_rules::change::diff::{BoundedDiff, Diff, Opaque};

    let lines = 300_000;
    let row = "A".repeat(65);
    let deletion = format!(
        "diff --git a/big b/big\ndeleted file mode 100644\n--- a/big\n+++ /dev/null\n@@ -1,{lines} +0,0 @@\n{}",
        format!("-{row}\n").repeat(lines)
    );
    let binary = format!(
        "diff --git a/big b/big\nnew file mode 100644\nGIT binary patch\nliteral 9\n{}\n",
        format!("z{row}\n").repeat(lines)
    );
    // What a deletion took away needs no reading.
    for (large, opaque) in [(deletion, None), (binary, Some(Opaque::TooLarge))] {
        let followed_by = |header: &str| {
            let text =
                format!("{large}{header}--- /dev/null\n+++ b/evil.py\n@@ -0,0 +1 @@\n+run()\n");
            Diff::parse(&BoundedDiff::read(text.as_bytes()).unwrap())
        };
        assert!(followed_by("").is_err());
        let diff = followed_by("diff --git a/evil.py b/evil.py\nnew file mode 100644\n").unwrap();
        let files = diff
            .files
            .iter()
            .map(|file| (file.path.as_str(), file.opaque()));
        assert_eq!(Vec::from_iter(files), [("big", opaque), ("evil.py", None)]);
    }
}

#[test]
fn skipping_excuses_neither_a_private_file_nor_one_that_leaves_its_folder() {
    let moved = "diff --git a/vendor/a.py b/src/a.py\nsimilarity index 100%\nrename from vendor/a.py\nrename to src/a.py\n";
    let private = "--- /dev/null\n+++ b/vendor/.env\n@@ -0,0 +1 @@\n+A=b\n";
    for diff in [moved, private] {
        assert_eq!(
            beside_code(diff, "skip_paths = ['vendor']").0,
            "hold(incomplete)"
        );
    }
}
