//! The four tools, and what they cannot reach.

use empanel_source::{SourceError, Tree};
use itertools::Itertools;
use rules::reading::{
    LineMark, Lookup, Reference,
    Tool::{self, *},
};

use crate::repo::Repo;

/// The note, and then each line as `path:number text`.
fn ask(tree: &Tree, tool: Tool, path: &str, text: &str, line: u32) -> Vec<String> {
    let looked = tree
        .look_up(&Lookup {
            tool: Some(tool),
            path: path.into(),
            text: text.into(),
            line,
            lines: 0,
        })
        .unwrap();
    let lines = looked.passages.iter().flat_map(|passage| {
        passage
            .lines()
            .map(|(number, text)| format!("{}:{number} {text}", passage.path))
    });
    let entries = looked
        .entries
        .iter()
        .flat_map(|text| text.as_str().lines().map(str::to_owned));
    [looked.note.clone()]
        .into_iter()
        .chain(lines)
        .chain(entries)
        .collect()
}

fn numbered(count: u32) -> String {
    (1..=count)
        .map(|number| format!("line {number}\n"))
        .collect()
}

#[test]
fn read_gives_80_lines_or_all_of_a_shorter_file() {
    let repo = Repo::with(&[("long.txt", &numbered(500)), ("short.txt", &numbered(3))]);
    let tree = repo.tree();
    let long = ask(&tree, Read, "./long.txt", "", 250);
    assert_eq!(
        [&long[0], &long[80]],
        ["lines 250 to 329 of 500.", "long.txt:329 line 329"]
    );
    assert_eq!(ask(&tree, Read, "short.txt", "", 0).len(), 4);
    assert_eq!(
        ask(&tree, Read, "long.txt", "", u32::MAX),
        ["it has only 500 lines."]
    );
}

#[test]
fn search_gives_50_lines_and_the_total() {
    let repo = Repo::with(&[
        ("a/x.txt", &numbered(40)),
        ("b/x.txt", &numbered(40)),
        ("c/x.txt", &numbered(40)),
        ("opts", "--all .*\n"),
    ]);
    let tree = repo.tree();
    let found = ask(&tree, Search, "", "line", 0);
    assert_eq!(
        (&*found[0], found.len()),
        ("found in 120 lines, of which the first 50 follow.", 51)
    );
    assert_eq!(
        ask(&tree, Search, "b", "line 40", 0),
        ["found in 1 line.", "b/x.txt:40 line 40"]
    );
    for literal in ["--all", ".*"] {
        assert_eq!(
            ask(&tree, Search, "", literal, 0),
            ["found in 1 line.", "opts:1 --all .*"]
        );
    }
}

#[test]
fn definition_gives_the_code_in_any_language() {
    let repo = Repo::with(&[
        (
            "a.py",
            "class Cart:\n    def total(self):\n        return 1\n\ntotal()\n",
        ),
        (
            "b.py",
            "class Order:\n    def total(self):\n        return 2\n",
        ),
        ("c.kt", "val x = refund()\nfun refund() = 3\n"),
    ]);
    let tree = repo.tree();
    assert_eq!(
        ask(&tree, Definition, "", "Order.total(x)", 0)[..3],
        [
            "2 found.",
            "b.py:2     def total(self):",
            "b.py:3         return 2"
        ]
    );
    assert_eq!(
        ask(&tree, Definition, "", "refund", 0),
        ["1 found.", "c.kt:2 fun refund() = 3"]
    );
    assert!(ask(&tree, Definition, "", "absent", 0)[0].starts_with("none was found"));
}

#[test]
fn files_lists_one_folder() {
    let repo = Repo::with(&[
        ("a/b/c", ""),
        ("a/b/d", ""),
        ("a/e", ""),
        ("ab", ""),
        ("secrets/key", ""),
    ]);
    assert_eq!(
        ask(&repo.tree(), Files, "a/", "", 0),
        ["2 found.", "a/b/", "a/e"]
    );
    assert_eq!(
        ask(&repo.tree(), Files, ".", "", 0),
        ["2 found.", "a/", "ab"]
    );
}

#[test]
fn nothing_outside_the_commit_or_hidden_in_it_is_reached() {
    let outside = Repo::with(&[("outside.txt", "a sentence")]);
    let repo = Repo::with(&[
        ("secrets/live.txt", "def sentence(): pass"),
        ("removed.txt", "a sentence"),
    ]);
    let absolute = outside.folder().join("outside.txt");
    std::os::unix::fs::symlink(&absolute, repo.folder().join("link")).unwrap();
    std::os::unix::fs::symlink("secrets", repo.folder().join("door")).unwrap();
    repo.git(&format!(
        "clone --quiet {} module",
        outside.folder().display()
    ));
    repo.git("rm removed.txt");
    repo.commit(&[("open.txt", "nothing")])
        .write("untracked.txt", "a sentence");

    let tree = repo.tree();
    let paths = "link door door/live.txt module module/outside.txt untracked.txt removed.txt secrets secrets/live.txt \
        open.txt/../secrets/live.txt ../outside.txt .git/config HEAD~:removed.txt :(glob)**/live.txt --help";
    let paths = paths.split(' ').chain(absolute.to_str()).collect_vec();
    for tool in [Read, Search, Definition, Files] {
        for path in &paths {
            assert_eq!(
                ask(&tree, tool, path, "sentence", 0),
                ask(&tree, tool, "absent", "sentence", 0),
                "{tool} {path}"
            );
        }
    }
    assert_eq!(ask(&tree, Search, "", "sentence", 0), ["found in 0 lines."]);
}

#[test]
fn a_credential_cannot_be_read_or_spelt_out() {
    let token = format!("ghp_{}", "x7Kq".repeat(9));
    let key = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\nx7Kq\n-----END PRIVATE KEY-----\n",
        "x7Kq".repeat(16)
    );
    let repo = Repo::with(&[("a.txt", &format!("{token}\n{key}"))]);
    let tree = repo.tree();
    assert!(!ask(&tree, Read, "a.txt", "", 0).concat().contains("x7Kq"));
    for guess in ["ghp_x7", "x7Kq"] {
        assert_eq!(ask(&tree, Search, "", guess, 0), ["found in 0 lines."]);
    }
}

#[test]
fn an_unusual_file_gets_a_short_answer() {
    let repo = Repo::with(&[
        ("huge", &"x".repeat(5 << 20)),
        ("binary", "\0needle"),
        ("minified", &format!("{0}needle{0}", "é;".repeat(90_000))),
    ]);
    repo.write("utf16", [0xff, 0xfe, b'h', 0, b'i', 0]);
    let tree = repo.commit(&[]).tree();
    assert_eq!(
        ask(&tree, Read, "huge", "", 0),
        ["it is larger than the limit of 4 MiB."]
    );
    assert_eq!(ask(&tree, Read, "binary", "", 0), ["it is a binary file."]);
    assert_eq!(ask(&tree, Read, "utf16", "", 0)[1], "utf16:1 hi");
    let found = ask(&tree, Search, "", "needle", 0);
    assert_eq!(
        found[0],
        "found in 1 line; 1 very large file went unsearched."
    );
    assert!(found[1].contains("needle") && found[1].len() < 500);
}

#[test]
fn a_partial_clone_counts_the_files_that_it_lacks() {
    let repo = Repo::with(&[("a.txt", "text")]);
    repo.git("config uploadpack.allowFilter true");
    repo.git(&format!(
        "clone --quiet --bare --filter=blob:none file://{} partial",
        repo.folder().display()
    ));
    let open = |commit: &str| Tree::open(&repo.folder().join("partial"), commit, |_| false);
    assert_eq!(
        open(repo.git("rev-parse HEAD").trim())
            .unwrap()
            .absent_files,
        1
    );
    assert!(matches!(open("--help"), Err(SourceError::NoCommit)));
}

#[test]
fn evidence_follows_its_line_and_goes_with_it() {
    let reference = |quote: &str| Reference {
        path: "a.py".into(),
        line: 1,
        quote: quote.into(),
        mark: LineMark::of(quote),
    };
    let mut evidence = vec![reference("kept()"), reference("mended()")];
    let repo = Repo::with(&[("a.py", "new()\n  kept()\n")]);
    repo.tree().refresh(&mut evidence).unwrap();
    assert_eq!(
        evidence,
        [Reference {
            line: 2,
            ..reference("kept()")
        }]
    );
}

#[test]
fn a_count_cannot_spell_out_a_credential() {
    let token = format!("ghp_Zq8{}", "Xk2mP9vL4wR7tY1nB6cD3fG5hJ0sA8eU".repeat(2))
        .chars()
        .take(40)
        .collect::<String>();
    let repo = Repo::with(&[
        ("a.txt", &"ghp_Zq8 ghp_Zq9\n".repeat(60)),
        ("z.cfg", &format!("key = {token}\n")),
    ]);
    let tree = repo.tree();
    assert_eq!(
        ask(&tree, Search, "", "ghp_Zq8", 0)[0],
        ask(&tree, Search, "", "ghp_Zq9", 0)[0]
    );
}
