//! The plan, as a table. Each row changes one thing about a pull request whose head has a merge
//! verdict.

use super::{
    Action::{Appeal, Merge, OpenRun, ReadComments, ReadDiff, RecordPushers, SendStatus, Unwatch},
    *,
};

const RUN: RunId = RunId(7);
const LAST_COMMENT: u64 = 10;

struct Scene {
    pull: Pull,
    comments: Option<Vec<Comment>>,
    content: Option<Digest>,
    known: InLedger,
}

fn ana() -> User {
    User {
        id: 1,
        login: "ana".into(),
    }
}

impl Scene {
    fn new() -> Self {
        let pull = Pull {
            repo: "shop".into(),
            number: 1,
            state: PullState::Open,
            title: String::new(),
            description: String::new(),
            author: ana(),
            head: "head".into(),
            target: "main".into(),
            base: "base".into(),
            url: String::new(),
            has_own_branch: true,
            stamp: String::new(),
        };
        let revision = PullRevision {
            number: 1,
            url: String::new(),
            head: pull.head.clone(),
            target: pull.target.clone(),
            base: pull.base.clone(),
            last_comment: LAST_COMMENT,
            idle_commits: Vec::new(),
            bystanders: Vec::new(),
            hearing: 0,
        };
        let latest = LatestRun {
            id: RUN,
            revision,
            content: Digest::of("reviewed"),
            state: RunState::Done,
            is_stale: false,
            appealed: false,
            may_merge: true,
            ending: None,
        };
        let known = InLedger {
            mode: Mode::Gate,
            latest: Some(latest),
            pushers: Vec::new(),
            is_watched: true,
        };
        Self {
            pull,
            comments: Some(Vec::new()),
            content: None,
            known,
        }
    }

    fn run(&mut self) -> &mut LatestRun {
        self.known.latest.as_mut().unwrap()
    }

    fn and(&mut self, edit: impl FnOnce(&mut Self)) -> &mut Self {
        edit(self);
        self
    }

    fn reads(&mut self, diff: &str) {
        self.content = Some(Digest::of(diff));
    }

    fn hears(&mut self, id: u64, body: &str, is_edited: bool) {
        self.comments = Some(vec![Comment {
            id,
            author: ana(),
            body: body.into(),
            is_edited,
        }]);
    }
}

#[track_caller]
fn check(edit: impl FnOnce(&mut Scene), expected: &[Action]) {
    let mut scene = Scene::new();
    edit(&mut scene);
    let comments = scene
        .comments
        .as_ref()
        .map(|comments| comments.iter().collect());
    assert_eq!(
        plan(
            &OnForge {
                pull: &scene.pull,
                comments,
                content: scene.content
            },
            &scene.known
        ),
        expected
    );
}

const PUBLISH: &[Action] = &[SendStatus, Action::Comment(RUN)];

#[test]
fn a_reviewed_head_is_published_as_its_mode_says() {
    check(|s| s.comments = None, &[ReadComments]);
    check(|_| {}, PUBLISH);
    check(|s| s.run().state = RunState::Running, &[SendStatus]);
    check(|s| s.known.mode = Mode::Observe, &[]);
    check(
        |s| s.known.mode = Mode::Merge,
        &[SendStatus, Action::Comment(RUN), Merge(RUN)],
    );
    check(
        |s| s.and(|s| s.known.mode = Mode::Merge).run().may_merge = false,
        PUBLISH,
    );
}

#[test]
fn a_run_is_opened_for_whatever_has_not_been_reviewed() {
    check(|s| s.known.latest = None, &[SendStatus, ReadDiff]);
    check(|s| s.pull.head = "pushed".into(), &[SendStatus, ReadDiff]);
    check(|s| s.run().is_stale = true, &[SendStatus, ReadDiff]);
    check(
        |s| s.and(|s| s.pull.head = "pushed".into()).reads("reviewed"),
        &[OpenRun, SendStatus],
    );
    check(
        |s| s.and(|s| s.known.mode = Mode::Observe).reads("other"),
        &[OpenRun],
    );
    check(
        |s| s.and(|s| s.known.latest = None).pull.state = PullState::Draft,
        &[],
    );
}

#[test]
fn a_base_that_moves_needs_a_run_only_if_the_diff_did() {
    check(|s| s.pull.base = "moved".into(), &[ReadDiff]);
    check(
        |s| s.and(|s| s.pull.base = "moved".into()).reads("reviewed"),
        PUBLISH,
    );
    check(
        |s| s.and(|s| s.pull.base = "moved".into()).reads("other"),
        &[OpenRun, SendStatus],
    );
}

#[test]
fn a_broken_run_is_not_opened_again_until_something_changes() {
    check(|s| s.run().state = RunState::Failed, PUBLISH);
    check(
        |s| {
            s.and(|s| s.run().state = RunState::Failed)
                .reads("reviewed")
        },
        &[OpenRun, SendStatus],
    );
}

#[test]
fn a_retarget_cannot_keep_its_green_status_while_the_diff_is_read() {
    check(
        |s| s.pull.target = "release".into(),
        &[SendStatus, ReadDiff],
    );
    check(
        |s| s.and(|s| s.pull.target = "release".into()).pull.state = PullState::Draft,
        &[SendStatus],
    );
}

#[test]
fn only_a_new_unedited_comment_with_a_reason_is_an_appeal() {
    let appeal = "/Empanel appeal: Only staff reach it";
    let heard = [
        Appeal(RUN, ana(), "Only staff reach it".into()),
        SendStatus,
        Action::Comment(RUN),
    ];
    check(|s| s.hears(LAST_COMMENT + 1, appeal, false), &heard);
    check(|s| s.hears(LAST_COMMENT, appeal, false), PUBLISH);
    check(|s| s.hears(LAST_COMMENT + 1, appeal, true), PUBLISH);
    check(
        |s| s.hears(LAST_COMMENT + 1, "/empanel appeal ", false),
        PUBLISH,
    );
    check(
        |s| {
            s.and(|s| s.run().appealed = true)
                .hears(LAST_COMMENT + 1, appeal, false)
        },
        PUBLISH,
    );
}

#[test]
fn a_pusher_who_is_named_late_is_recorded_first() {
    let pusher = (1, Identity::forge("example.com", 2));
    check(
        |s| s.known.pushers.push(pusher),
        &[RecordPushers(RUN), SendStatus, Action::Comment(RUN)],
    );
}

#[test]
fn an_ending_is_recorded_once_and_a_merge_without_leave_as_bypassed() {
    let merge = |s: &mut Scene| s.pull.state = PullState::Merged { by: None };
    let (merged, bypassed) = (
        Ending::Merged { by: None },
        [Unwatch(Some(Ending::Bypassed { by: None }))],
    );
    check(
        |s| s.pull.state = PullState::Closed,
        &[Unwatch(Some(Ending::Closed))],
    );
    check(merge, &[Unwatch(Some(merged.clone()))]);
    check(
        |s| s.and(merge).run().ending = Some(Ending::Closed),
        &[Unwatch(Some(merged.clone()))],
    );
    check(
        |s| s.and(merge).run().ending = Some(merged),
        &[Unwatch(None)],
    );
    check(|s| s.and(merge).run().may_merge = false, &bypassed);
    check(|s| s.and(merge).pull.head = "pushed".into(), &bypassed);
}

#[test]
fn a_merge_with_no_run_is_bypassed_only_if_it_was_empanels_to_gate() {
    let unseen = |s: &mut Scene| {
        s.and(|s| s.known.latest = None).pull.state = PullState::Merged { by: None }
    };
    let record = Action::RecordUnreviewedMerge(Ending::Bypassed { by: None });
    check(unseen, &[record, Unwatch(None)]);
    check(
        |s| s.and(unseen).known.is_watched = false,
        &[Unwatch(None), Action::Poll],
    );
}
