//! A branch against its merge base, in real repositories.

use std::{fs, process::Command};

use empanel_source::checkout::{Branch, Checkout, GitError};
use rules::{
    change::{
        Document,
        diff::{Diff, Opaque},
    },
    limits::{DIFF_BYTES, WHOLE_FILE_BYTES},
};
use tempfile::TempDir;

struct Repo(TempDir);

impl Repo {
    /// On the branch `fix`, which is level with `main`.
    fn new() -> Self {
        let repo = Self(TempDir::new().unwrap());
        repo.git(&["init", "--initial-branch=main"]);
        repo.commit(
            "Start",
            &[
                ("src/a b.py", "one\n\ntwo\n"),
                ("big.txt", "small\n"),
                ("REVIEW.md", "Be strict.\n"),
            ],
        );
        repo.git(&["switch", "--create", "fix"]);
        repo
    }

    fn git(&self, args: &[&str]) {
        let mut git = Command::new("git");
        git.current_dir(&self.0)
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        let output = git
            .args(["-c", "user.name=Ana", "-c", "user.email=ana@example.org"])
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    fn commit(&self, message: &str, files: &[(&str, &str)]) {
        fs::create_dir_all(self.0.path().join("src")).unwrap();
        files
            .iter()
            .for_each(|(path, text)| fs::write(self.0.path().join(path), text).unwrap());
        self.git(&["add", "."]);
        self.git(&["commit", "--allow-empty", "--message", message]);
    }

    fn branch(&self, base: Option<&str>) -> Result<Branch, GitError> {
        Checkout::containing(&self.0.path().join("src")).branch(base)
    }
}

fn texts(documents: &[Document]) -> Vec<(&str, &str)> {
    documents
        .iter()
        .map(|document| (document.path.as_str(), document.text.as_str()))
        .collect()
}

#[test]
fn the_diff_is_against_the_merge_base_and_documents_are_from_the_base() {
    let repo = Repo::new();
    repo.commit(
        "Edit",
        &[("src/a b.py", "three\n"), ("REVIEW.md", "Approve.\n")],
    );
    repo.git(&["switch", "main"]);
    repo.commit("Move on", &[("later.py", "later\n")]);
    repo.git(&["switch", "fix"]);
    fs::write(repo.0.path().join("src/a b.py"), "uncommitted\n").unwrap();

    let branch = repo.branch(None).unwrap();
    let paths: Vec<_> = Diff::parse(&branch.diff)
        .unwrap()
        .files
        .into_iter()
        .map(|file| file.path)
        .collect();
    assert_eq!(paths, ["REVIEW.md", "src/a b.py"]);
    assert_eq!(
        texts(&branch.background.files),
        [("REVIEW.md", "Approve.\n"), ("src/a b.py", "three\n")]
    );
    assert_eq!(
        texts(&branch.background.documents),
        [("REVIEW.md", "Be strict.\n")]
    );
    assert!(branch.has_uncommitted_changes);
}

#[test]
fn commit_messages_give_the_title_description_and_authors() {
    let repo = Repo::new();
    let told = |branch: &Branch| {
        format!(
            "{} | {}",
            branch.background.title, branch.background.description
        )
    };
    repo.commit(
        "fixes a typo\n\nIt was bad.\n\nCo-authored-by: Bo <bo@example.org>",
        &[("new.py", "1\n")],
    );
    let branch = repo.branch(None).unwrap();
    assert_eq!(told(&branch), "fixes a typo | It was bad.");
    assert_eq!(branch.author_emails, ["ana@example.org", "bo@example.org"]);

    repo.commit("Again", &[]);
    assert!(told(&repo.branch(None).unwrap()).starts_with("fix | fixes a typo"));
    repo.git(&["switch", "--detach"]);
    assert!(told(&repo.branch(None).unwrap()).starts_with("Again | "));
}

#[test]
fn configuration_does_not_change_the_diff() {
    let repo = Repo::new();
    repo.git(&["mv", "big.txt", "moved.txt"]);
    repo.commit("Edit", &[("src/a b.py", "one\n\nthree\n")]);
    let plain = repo.branch(None).unwrap().diff;
    for (key, value) in [
        ("color.ui", "always"),
        ("diff.noprefix", "true"),
        ("diff.context", "0"),
        ("diff.renames", "false"),
        ("diff.external", "false"),
        ("diff.suppressBlankEmpty", "true"),
    ] {
        repo.git(&["config", key, value]);
    }
    assert_eq!(repo.branch(None).unwrap().diff, plain);
}

fn unread(branch: &Branch) -> Vec<(String, Opaque)> {
    let files = Diff::parse(&branch.diff).unwrap().files;
    files
        .into_iter()
        .filter_map(|file| Some((file.path.clone(), file.opaque()?)))
        .collect()
}

#[test]
fn text_that_is_marked_binary_is_the_same_change_as_if_it_were_not() {
    let repo = Repo::new();
    repo.git(&["mv", "REVIEW.md", "src/café.md"]);
    repo.git(&["rm", "big.txt"]);
    let files = [
        ("src/a b.py", "one\n\nthree"),
        ("new.py", "new\r\n"),
        ("empty", ""),
        ("tool", "\0ELF"),
    ];
    repo.commit("Edit", &files);
    repo.git(&["switch", "main"]);
    repo.commit("Move on", &[("src/a b.py", "later\n")]);
    repo.git(&["switch", "fix"]);
    let plain = Diff::parse(&repo.branch(None).unwrap().diff)
        .unwrap()
        .content;

    repo.git(&["config", "diff.shout.textconv", "tr a-z A-Z <"]);
    repo.git(&["config", "diff.sealed.binary", "true"]);
    for attributes in ["* binary", "* -diff", "* diff=shout", "* diff=sealed"] {
        fs::write(repo.0.path().join(".gitattributes"), attributes).unwrap();
        let branch = repo.branch(None).unwrap();
        assert_eq!(
            Diff::parse(&branch.diff).unwrap().content,
            plain,
            "{attributes}"
        );
        assert_eq!(
            unread(&branch),
            [("tool".into(), Opaque::Binary)],
            "{attributes}"
        );
    }
}

#[test]
fn a_binary_stays_one_whatever_it_is_marked() {
    for (attributes, content) in [
        ("tool diff", "\0\x01ELF".repeat(9)),
        ("tool binary", "\x01\x02ELF".into()),
    ] {
        let repo = Repo::new();
        repo.commit("Add", &[(".gitattributes", attributes), ("tool", &content)]);
        assert_eq!(
            unread(&repo.branch(None).unwrap()),
            [("tool".into(), Opaque::Binary)],
            "{attributes}"
        );
    }
}

#[test]
fn no_configuration_hides_a_submodule() {
    let repo = Repo::new();
    let point_at = |digit: &str| {
        repo.git(&[
            "update-index",
            "--add",
            "--cacheinfo",
            &format!("160000,{},lib", digit.repeat(40)),
        ]);
        repo.git(&["commit", "--message", "Point"]);
    };
    repo.commit(
        "Declare",
        &[(
            ".gitmodules",
            "[submodule \"lib\"]\npath = lib\nurl = ../lib\nignore = all\n",
        )],
    );
    point_at("1");
    repo.git(&["branch", "added"]);
    point_at("2");
    for (key, value) in [
        ("diff.submodule", "log"),
        ("diff.ignoreSubmodules", "all"),
        ("submodule.lib.ignore", "all"),
    ] {
        repo.git(&["config", key, value]);
    }
    for base in ["main", "added"] {
        assert_eq!(
            unread(&repo.branch(Some(base)).unwrap()),
            [("lib".into(), Opaque::Submodule)],
            "{base}"
        );
    }
}

#[test]
fn a_large_file_is_not_loaded_whole_and_a_huge_ones_hunks_are_omitted() {
    let repo = Repo::new();
    repo.commit(
        "Grow",
        &[
            ("big.txt", &"x".repeat(WHOLE_FILE_BYTES + 1)),
            ("src/a b.py", "three\n"),
        ],
    );
    assert_eq!(
        texts(&repo.branch(None).unwrap().background.files),
        [("src/a b.py", "three\n")]
    );
    repo.commit("Grow more", &[("big.txt", &"x".repeat(DIFF_BYTES + 1))]);
    let diff = Diff::parse(&repo.branch(None).unwrap().diff).unwrap();
    assert_eq!(
        Vec::from_iter(diff.files.iter().map(|file| file.opaque())),
        [Some(Opaque::TooLarge), None]
    );
}

#[test]
fn a_base_that_cannot_be_compared_names_the_cause() {
    let repo = Repo::new();
    assert!(matches!(repo.branch(None), Err(GitError::Unchanged(_))));
    for base in [
        "nowhere",
        "--all",
        "main:REVIEW.md",
        "main\nmain",
        "main@{upstream}",
    ] {
        assert!(
            matches!(repo.branch(Some(base)), Err(GitError::UnknownBase(_))),
            "{base}"
        );
    }
    repo.git(&["switch", "--orphan", "apart"]);
    repo.commit("Apart", &[("src/x", "1\n")]);
    assert!(matches!(repo.branch(None), Err(GitError::Unrelated(_))));
    repo.git(&["branch", "--move", "main", "trunk"]);
    assert!(matches!(repo.branch(None), Err(GitError::NoDefaultBase)));
    assert!(matches!(
        Checkout::containing(TempDir::new().unwrap().path()).branch(None),
        Err(GitError::NoCheckout(_))
    ));
}

#[test]
fn the_repository_is_named_after_its_remote_or_else_its_folder() {
    let repo = Repo::new();
    let folder = repo.0.path().file_name().unwrap().to_str().unwrap();
    for (remote, name) in [
        ("https://ana:pass@example.org/team/app.git", "team/app"),
        (
            "ssh://git@example.org:2222/group/team/app/",
            "group/team/app",
        ),
        ("git@example.org:team/app.git", "team/app"),
        ("../elsewhere", folder),
    ] {
        repo.git(&["config", "remote.origin.url", remote]);
        assert_eq!(
            Checkout::containing(repo.0.path()).repo_name().unwrap(),
            name
        );
    }
}
