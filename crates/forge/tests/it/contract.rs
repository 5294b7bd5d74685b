//! What every forge promises.

use empanel_forge::{
    CheckState, CommitStatus, Edits, ForgeError, Inline, Merged, PullState, hosts::Credential,
};
use itertools::Itertools;
use rules::{
    reading::Side,
    settings::{ForgeKind, MergeMethod},
};
use test_forges::{Push, SaidInline, Who};

use crate::scene::{Scene, patiently, status};

on_stages!([gitea, github, gitlab] {
    pull_requests_are_described_through_their_life,
    files_are_read_at_a_commit,
    commits_name_every_contributor,
    comments_are_listed_written_and_seen_to_be_edited,
    inline_comments_land_on_their_side_and_line,
    our_status_is_set_and_left_out_of_the_other_checks,
    only_the_given_head_is_merged_and_only_once,
    a_conflict_is_not_merged,
    protection_is_reported_and_holds_the_merge,
});

async fn pull_requests_are_described_through_their_life(scene: &Scene) {
    let (forge, repo) = (&scene.forge, &scene.repo);
    assert_eq!(forge.me(repo).await.unwrap(), scene.site().user(Who::Gate));
    assert!(matches!(
        forge.pull(repo, 99).await,
        Err(ForgeError::NotFound(_))
    ));
    let refusal = scene
        .connect(Credential::Token("0123456789abcdef".into()))
        .me(repo)
        .await
        .unwrap_err();
    assert!(
        matches!(&refusal, ForgeError::Refused(why) if !why.contains("0123456789abcdef")),
        "{refusal:?}"
    );

    let base = scene.push(Push::to("main")).await;
    let head = scene.push(Push::to("draft").write("a.txt", "one\n")).await;
    let number = scene.open_draft("draft", "Add a").await;
    let draft = scene.pull(number).await;
    assert_eq!(
        (&draft.state, &draft.head, &draft.base, &*draft.target),
        (
            &PullState::Draft,
            &head.as_str().into(),
            &base.as_str().into(),
            "main"
        )
    );
    assert_eq!(
        (draft.author, draft.url),
        (
            scene.site().user(Who::Author),
            scene.site().pull_url(number).into()
        )
    );

    scene.mark_ready(number).await;
    let ready = scene.pull(number).await;
    assert_eq!((ready.state, &*ready.title), (PullState::Open, "Add a"));
    scene.comment(number, Who::Second, "Hello").await;
    assert_ne!(scene.pull(number).await.stamp, ready.stamp);

    for branch in ["b", "c", "d", "e", "f", "g", "h"] {
        scene.propose(branch).await;
    }
    scene.close(2).await;
    scene.merge_by_hand(3).await;
    assert_eq!(scene.pull(2).await.state, PullState::Closed);
    assert_eq!(
        scene.pull(3).await.state,
        PullState::Merged {
            by: Some(scene.site().user(Who::Second))
        }
    );
    let open = forge.open_pulls(repo).await.unwrap();
    assert_eq!(
        open.iter()
            .map(|(number, _)| *number)
            .sorted()
            .collect_vec(),
        [1, 4, 5, 6, 7, 8]
    );
}

async fn files_are_read_at_a_commit(scene: &Scene) {
    const PATH: &str = "docs/a b#?%2e\u{e9}.md";
    let old = scene
        .push(Push::to("main").write(PATH, "old").write("list.json", "[]"))
        .await;
    let new = scene.push(Push::to("main").write(PATH, "newer")).await;
    let read = |commit, path, limit| scene.forge.file(&scene.repo, commit, path, limit);

    assert_eq!(read(&old, PATH, 3).await, Ok(Some(b"old".into())));
    assert_eq!(read(&new, PATH, 5).await, Ok(Some(b"newer".into())));
    assert_eq!(read(&new, "list.json", 5).await, Ok(Some(b"[]".into())));
    assert_eq!(read(&new, PATH, 4).await, Ok(None));
    assert_eq!(read(&new, "missing.md", 1000).await, Ok(None));
    assert_eq!(read(&new, "docs", 1000).await, Ok(None));
    assert!(!matches!(
        read(&new, "docs/../README.md", 1000).await,
        Ok(Some(_))
    ));
}

async fn commits_name_every_contributor(scene: &Scene) {
    let first = Push::to("fix")
        .write("a.txt", "one\n")
        .message("Begin")
        .co_author("Cy", "cy@example.test");
    let mut ids = vec![
        scene.push(first).await,
        scene
            .push(Push::to("fix").email("stranger@example.test"))
            .await,
    ];
    for _ in 0..4 {
        ids.push(scene.push(Push::to("fix").by(Who::Second)).await);
    }
    let pull = scene.pull(scene.open("fix", "Fix").await).await;

    let commits = patiently(|| scene.forge.commits(&pull)).await;
    assert_eq!(
        commits.iter().map(|commit| commit.id.clone()).collect_vec(),
        ids
    );
    assert_eq!(
        commits[0].message.trim_end(),
        "Begin\n\nCo-authored-by: Cy <cy@example.test>"
    );
    assert_eq!(commits[1].emails, ["stranger@example.test"]);
    assert_eq!(commits[1].users, []);
    assert_eq!(commits[5].names, ["second"]);
    let linked = (scene.kind() != ForgeKind::Gitlab).then(|| scene.site().user(Who::Second));
    assert_eq!(commits[5].users, Vec::from_iter(linked));
}

async fn comments_are_listed_written_and_seen_to_be_edited(scene: &Scene) {
    let pull = scene.propose("fix").await;
    for n in 0..6 {
        scene
            .comment(pull.number, Who::Author, &format!("Remark {n}"))
            .await;
    }
    scene
        .forge
        .write_comment(&pull, None, "Reviewing")
        .await
        .unwrap();
    let comments = scene.forge.comments(&pull).await.unwrap();
    assert_eq!(
        (comments.len(), &*comments[0].body, &*comments[6].body),
        (7, "Remark 0", "Reviewing")
    );
    assert_eq!(comments[6].author, scene.site().user(Who::Gate));
    assert!(comments.iter().all(|comment| comment.edits != Edits::Some));

    let longest = "\u{e9}".repeat(scene.forge.comment_limit());
    scene
        .forge
        .write_comment(&pull, Some(comments[6].id), &longest)
        .await
        .unwrap();
    assert!(
        scene
            .comments(pull.number)
            .await
            .iter()
            .map(|said| &said.body)
            .skip(6)
            .eq([&longest])
    );

    scene
        .edit_comment(comments[1].id, "Words that the author never wrote")
        .await;
    let edited = scene.forge.comments(&pull).await.unwrap().remove(1);
    assert_eq!(
        (edited.author, edited.edits == Edits::None),
        (scene.site().user(Who::Author), false)
    );
}

async fn inline_comments_land_on_their_side_and_line(scene: &Scene) {
    let kept = "a line that is long enough for git to see the rename\n".repeat(4);
    scene
        .push(Push::to("main").write("old.txt", format!("gone\n{kept}")))
        .await;
    scene
        .push(
            Push::to("fix")
                .remove("old.txt")
                .write("new.txt", format!("new\nnewer\n{kept}")),
        )
        .await;
    let pull = scene.pull(scene.open("fix", "Fix").await).await;

    let places = [
        (Side::Old, 1, None),
        (Side::New, 2, None),
        (Side::New, 3, Some(2)),
    ]
    .repeat(2);
    let mut expected = Vec::new();
    for (n, (side, line, unchanged_from)) in places.into_iter().enumerate() {
        let (path, body) = ("new.txt".to_owned(), format!("Finding {n}"));
        expected.push(SaidInline {
            path: path.clone(),
            side,
            line,
            body: body.clone(),
        });
        let inline = Inline {
            path,
            old_path: "old.txt".into(),
            side,
            line,
            lines_above: 0,
            unchanged_from,
            body,
        };
        scene.forge.write_inline(&pull, &inline).await.unwrap();
    }
    assert_eq!(scene.inline_comments(pull.number).await, expected);
    let read = scene
        .forge
        .threads(&pull)
        .await
        .unwrap()
        .into_iter()
        .flat_map(|thread| thread.comments)
        .sorted_by_key(|comment| comment.id)
        .collect::<Vec<_>>();
    let gate = scene.site().user(Who::Gate);
    assert_eq!(
        read.iter()
            .map(|comment| (&comment.author, &comment.body))
            .collect_vec(),
        expected
            .iter()
            .map(|said| (&gate, &said.body))
            .collect_vec()
    );
    assert_eq!(scene.forge.comments(&pull).await.unwrap(), []);
}

async fn our_status_is_set_and_left_out_of_the_other_checks(scene: &Scene) {
    let pull = scene.propose("fix").await;
    for state in [
        CheckState::Pending,
        CheckState::Pending,
        CheckState::Success,
        CheckState::Success,
        CheckState::Pending,
        CheckState::Failure,
    ] {
        scene
            .forge
            .set_status(&pull, &pull.head, &status(state))
            .await
            .unwrap();
        assert_eq!(scene.status(pull.number).await, Some(status(state)));
        assert_eq!(
            scene
                .forge
                .checks_on(&pull, &pull.head)
                .await
                .map(|state| state.unwrap_or(CheckState::Success)),
            Ok(CheckState::Success)
        );
    }
    let wordy = CommitStatus {
        state: CheckState::Success,
        description: "\u{1f600} word ".repeat(200),
        link: None,
    };
    scene
        .forge
        .set_status(&pull, &pull.head, &wordy)
        .await
        .unwrap();
    assert!(
        scene
            .status(pull.number)
            .await
            .unwrap()
            .description
            .ends_with('…')
    );

    for name in ["build", "actions/test"] {
        for state in [
            CheckState::Pending,
            CheckState::Failure,
            CheckState::Success,
        ] {
            scene.set_check(&pull.head, name, state).await;
            for n in 0..6 {
                scene
                    .set_check(&pull.head, &format!("{name} {n}"), CheckState::Success)
                    .await;
            }
            assert_eq!(
                scene
                    .forge
                    .checks_on(&pull, &pull.head)
                    .await
                    .map(|state| state.unwrap_or(CheckState::Success)),
                Ok(state),
                "{name}"
            );
        }
    }
}

async fn only_the_given_head_is_merged_and_only_once(scene: &Scene) {
    scene.push(Push::to("release")).await;
    for (branch, method) in [
        ("squashed", MergeMethod::Squash),
        ("merged", MergeMethod::Merge),
    ] {
        let first = scene.propose(branch).await;
        scene
            .push(Push::to(branch).write(&format!("{branch}.late"), "unreviewed\n"))
            .await;
        assert_eq!(
            scene.forge.merge(&first, method).await,
            Ok(Merged::HeadMoved)
        );

        let second = scene.pull(first.number).await;
        scene.retarget(first.number, "release").await;
        assert_eq!(
            scene.forge.merge(&second, method).await,
            Ok(Merged::HeadMoved)
        );
        assert!(scene.merges(first.number).await.is_empty());

        let third = scene.pull(first.number).await;
        assert_eq!(scene.forge.merge(&third, method).await, Ok(Merged::Done));
        assert!(matches!(
            scene.forge.merge(&third, method).await,
            Ok(Merged::NotYet(_))
        ));
        assert_eq!(scene.merges(first.number).await, [third.head.as_str()]);
        assert_eq!(
            scene.pull(first.number).await.state,
            PullState::Merged {
                by: Some(scene.site().user(Who::Gate))
            }
        );
    }
}

async fn a_conflict_is_not_merged(scene: &Scene) {
    scene
        .push(Push::to("fix").write("README.md", "ours\n"))
        .await;
    scene
        .push(Push::to("main").write("README.md", "theirs\n"))
        .await;
    let pull = scene.pull(scene.open("fix", "Fix").await).await;
    let merged = scene.forge.merge(&pull, MergeMethod::Squash).await.unwrap();
    assert!(
        matches!(&merged, Merged::NotYet(why) if why.contains("conflict")),
        "{merged:?}"
    );
}

async fn protection_is_reported_and_holds_the_merge(scene: &Scene) {
    assert!(
        !scene
            .forge
            .weaknesses(&scene.repo)
            .await
            .unwrap()
            .is_empty()
    );
    scene.protect().await;
    // On GitHub, only an App can own a status.
    let left = scene.forge.weaknesses(&scene.repo).await.unwrap();
    assert_eq!(
        left.len(),
        usize::from(scene.kind() == ForgeKind::Github),
        "{left:?}"
    );

    let pull = scene.propose("fix").await;
    for state in [
        CheckState::Pending,
        CheckState::Failure,
        CheckState::Success,
    ] {
        scene
            .forge
            .set_status(&pull, &pull.head, &status(state))
            .await
            .unwrap();
        let merged = scene.forge.merge(&pull, MergeMethod::Squash).await.unwrap();
        assert_eq!(
            merged == Merged::Done,
            state == CheckState::Success,
            "{merged:?}"
        );
    }
}
