//! Every forge gives the diff that git would.

use empanel_forge::ForgeError;
use itertools::Itertools;
use rules::change::diff::{Body, Diff, LineKind, Opaque, Operation};
use test_forges::Push;

use crate::scene::{Scene, paths};

on_stages!([gitea, github, gitlab] {
    every_kind_of_change_is_shown,
    content_ids_follow_the_bytes,
    pointers_are_told_from_content,
    text_that_is_marked_binary_is_read,
    the_diff_is_of_the_given_head_and_target,
    undoing_newer_work_on_the_target_is_shown,
});

const ODD: &str = "caf\u{e9} \"x\"\\\ny.txt";

pub async fn propose_every_kind_of_change(scene: &Scene) -> u64 {
    let long = "a line that is long enough for git to see the rename\n".repeat(4);
    let before = Push::to("main")
        .write("edited", "a\r\nb")
        .write("gone", "bye\n")
        .write("run.sh", "true\n");
    scene
        .push(
            before
                .write("moved", "as it was\n")
                .write("re worked", &long)
                .write("logo", b"\0old"),
        )
        .await;
    let after = Push::to("all")
        .write("edited", "a\r\n-- c")
        .remove("gone")
        .write_with_mode("100755", "run.sh", "true\n")
        .rename("moved", "new/moved")
        .remove("re worked")
        .write("new/re worked", format!("{long}more\n"))
        .write("logo", b"\0new")
        .write("empty", "")
        .write(ODD, "odd\n")
        .write_with_mode("120000", "link", "README.md");
    scene.push(after).await;
    scene.open("all", "Everything").await
}

pub fn assert_every_kind_of_change(diff: &Diff) {
    let files = diff.files.iter().map(|file| {
        let lines = file
            .hunks()
            .iter()
            .flat_map(|hunk| &hunk.lines)
            .filter(|line| line.kind != LineKind::Context);
        let changed = match file.body {
            Body::Opaque { .. } => "opaque".to_owned(),
            Body::Text(_) => lines
                .map(|line| format!("{}{}", line.kind.marker(), line.text))
                .join(""),
        };
        (
            file.path.as_str(),
            file.operation.clone(),
            file.new_mode,
            changed,
        )
    });
    let renamed = |from: &str| Operation::Rename { from: from.into() };
    let expected = [
        (ODD, Operation::Add, Some("100644"), "+odd\n"),
        ("edited", Operation::Modify, None, "-b+-- c"),
        ("empty", Operation::Add, Some("100644"), ""),
        ("gone", Operation::Delete, None, "-bye\n"),
        ("link", Operation::Add, Some("120000"), "+README.md"),
        ("logo", Operation::Modify, None, "opaque"),
        ("new/moved", renamed("moved"), None, ""),
        ("new/re worked", renamed("re worked"), None, "+more\n"),
        ("run.sh", Operation::Modify, Some("100755"), ""),
    ];
    assert_eq!(
        files.collect_vec(),
        expected.map(|(path, operation, mode, text)| (path, operation, mode, text.into()))
    );
}

async fn every_kind_of_change_is_shown(scene: &Scene) {
    assert_every_kind_of_change(&scene.diff(propose_every_kind_of_change(scene).await).await);
}

async fn pointers_are_told_from_content(scene: &Scene) {
    let pointer = |id: &str| {
        format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
            id.repeat(64)
        )
    };
    let before = Push::to("main")
        .write("model", pointer("1"))
        .submodule("lib", &"1".repeat(40));
    scene
        .push(
            before
                .write("old-model", pointer("2"))
                .write("old-tool", b"\0old"),
        )
        .await;
    let after = Push::to("fix")
        .write("model", pointer("3"))
        .submodule("lib", &"2".repeat(40));
    scene
        .push(after.remove("old-model").remove("old-tool"))
        .await;

    let diff = scene.diff(scene.open("fix", "Fix").await).await;
    let causes = diff
        .files
        .iter()
        .map(|file| (file.path.as_str(), file.opaque()))
        .collect_vec();
    let (lib, model) = (Some(Opaque::Submodule), Some(Opaque::LfsPointer));
    assert_eq!(
        causes,
        [
            ("lib", lib),
            ("model", model),
            ("old-model", None),
            ("old-tool", None)
        ]
    );
}

async fn text_that_is_marked_binary_is_read(scene: &Scene) {
    let before = Push::to("main").write(".gitattributes", "*.dat binary\n");
    scene
        .push(
            before
                .write("edited.dat", "a\nb\n")
                .write("gone.dat", "bye\n"),
        )
        .await;
    let after = Push::to("fix")
        .write("edited.dat", "a\nc")
        .remove("gone.dat")
        .write("new one.dat", "hi\n");
    scene.push(after.write("true.dat", b"\0")).await;
    let number = scene.open("fix", "Fix").await;
    scene
        .push(Push::to("main").write("edited.dat", "later\n"))
        .await;

    let diff = scene.diff(number).await;
    let changed = diff.files.iter().map(|file| {
        let lines = file.hunks().iter().flat_map(|hunk| &hunk.lines);
        (
            lines
                .map(|line| format!("{}{}", line.kind.marker(), line.text))
                .join(""),
            file.opaque(),
        )
    });
    let expected = [
        (" a\n-b\n+c", None),
        ("-bye\n", None),
        ("+hi\n", None),
        ("", Some(Opaque::Binary)),
    ];
    assert_eq!(
        changed.collect_vec(),
        expected.map(|(lines, cause)| (lines.to_owned(), cause))
    );
}

pub async fn content_ids_follow_the_bytes(scene: &Scene) {
    scene
        .push(
            Push::to("fix")
                .write("logo", b"\0one")
                .write("text", "one\n"),
        )
        .await;
    let number = scene.open("fix", "Fix").await;
    let first = scene.diff(number).await.content;

    scene.push(Push::to("fix")).await;
    assert_eq!(scene.diff(number).await.content, first);
    scene.push(Push::to("fix").write("logo", b"\0two")).await;
    assert_ne!(scene.diff(number).await.content, first);
}

async fn the_diff_is_of_the_given_head_and_target(scene: &Scene) {
    scene.push(Push::to("release")).await;
    scene
        .push(Push::to("main").write("unreleased.txt", "one\n"))
        .await;
    let first = scene.propose("fix").await;
    scene
        .push(Push::to("main").write("later.txt", "one\n"))
        .await;
    assert_eq!(paths(&scene.diff(first.number).await), ["fix.txt"]);

    scene.push(Push::to("fix").write("more.txt", "one\n")).await;
    assert!(matches!(
        scene.forge.diff(&first).await,
        Err(ForgeError::Unavailable { .. })
    ));
    assert_eq!(
        paths(&scene.diff(first.number).await),
        ["fix.txt", "more.txt"]
    );

    let second = scene.pull(first.number).await;
    scene.retarget(first.number, "release").await;
    assert!(matches!(
        scene.forge.diff(&second).await,
        Err(ForgeError::Unavailable { .. })
    ));
    assert_eq!(
        paths(&scene.diff(first.number).await),
        ["fix.txt", "more.txt", "unreleased.txt"]
    );
}

async fn undoing_newer_work_on_the_target_is_shown(scene: &Scene) {
    let pull = scene.propose("fix").await;
    scene
        .push(Push::to("main").write("guard.txt", "a guard\n"))
        .await;
    scene.push(Push::to("fix").merging("main")).await;
    assert_eq!(
        paths(&scene.diff(pull.number).await),
        ["fix.txt", "guard.txt"]
    );
}
