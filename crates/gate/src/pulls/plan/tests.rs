//! The plan, as a table. Each row changes one thing about a pull request whose head has a merge
//! verdict.

use super::{
    Action::{
        HearCommands, LastComment, MarkOutdated, Merge, OpenRun, ReadDiff, RecordPushers,
        SendStatus, Unwatch, WeighMerge,
    },
    *,
};

const RUN: RunId = RunId(7);

struct Scene {
    pull: Pull,

    content: Option<Digest>,
    known: InLedger,
}

fn ana() -> forge::User {
    forge::User {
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
            labels: Vec::new(),
            created_at: Default::default(),
            stamp: String::new(),
        };
        let revision = PullRevision {
            number: 1,
            url: String::new(),
            head: pull.head.clone(),
            target: pull.target.clone(),
            base: pull.base.clone(),
            last_comment: 0,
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
}

#[track_caller]
fn check(edit: impl FnOnce(&mut Scene), expected: &[Action]) {
    let mut scene = Scene::new();
    edit(&mut scene);
    assert_eq!(
        plan(
            &OnForge {
                pull: &scene.pull,
                content: scene.content
            },
            &scene.known
        ),
        expected
    );
}

const PUBLISH: &[Action] = &[
    HearCommands(RUN),
    WeighMerge(RUN),
    SendStatus,
    Action::Comment(RUN),
    Merge(RUN),
];
const REVIEW: &[Action] = &[OpenRun, SendStatus, MarkOutdated(Outdated::Reviewing)];

#[test]
fn a_reviewed_head_is_published_as_its_mode_says() {
    check(|_| {}, PUBLISH);
    check(
        |s| s.known.mode = Mode::Observe,
        &[HearCommands(RUN), WeighMerge(RUN)],
    );
    check(
        |s| s.run().may_merge = false,
        &[HearCommands(RUN), SendStatus, Action::Comment(RUN)],
    );
    check(
        |s| s.and(|s| s.run().may_merge = false).run().state = RunState::Running,
        &[
            HearCommands(RUN),
            SendStatus,
            MarkOutdated(Outdated::Reviewing),
        ],
    );
}

#[test]
fn a_run_is_opened_for_whatever_has_not_been_reviewed() {
    check(|s| s.known.latest = None, &[SendStatus, ReadDiff]);
    check(|s| s.pull.head = "pushed".into(), &[SendStatus, ReadDiff]);
    check(|s| s.run().is_stale = true, &[SendStatus, ReadDiff]);
    check(
        |s| s.and(|s| s.pull.head = "pushed".into()).reads("reviewed"),
        REVIEW,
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
        REVIEW,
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
        REVIEW,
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
        &[SendStatus, MarkOutdated(Outdated::Draft)],
    );
}

#[test]
fn a_pusher_who_is_named_late_is_recorded_first() {
    let pusher = (1, Identity::forge("example.com", 2));
    check(
        |s| s.known.pushers.push(pusher),
        &[
            RecordPushers(RUN),
            HearCommands(RUN),
            WeighMerge(RUN),
            SendStatus,
            Action::Comment(RUN),
            Merge(RUN),
        ],
    );
}

#[test]
fn an_ending_is_recorded_once_and_a_merge_without_leave_as_bypassed() {
    let merge = |s: &mut Scene| s.pull.state = PullState::Merged { by: None };
    let (merged, bypassed) = (
        Ending::Merged { by: None },
        [
            Unwatch(Some(Ending::Bypassed { by: None })),
            LastComment(RUN),
        ],
    );
    check(
        |s| s.pull.state = PullState::Closed,
        &[Unwatch(Some(Ending::Closed))],
    );
    check(merge, &[Unwatch(Some(merged.clone())), LastComment(RUN)]);
    check(
        |s| s.and(merge).run().ending = Some(Ending::Closed),
        &[Unwatch(Some(merged.clone())), LastComment(RUN)],
    );
    check(
        |s| s.and(merge).run().ending = Some(merged),
        &[Unwatch(None), LastComment(RUN)],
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
