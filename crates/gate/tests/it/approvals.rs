//! Holds with no finding, and approvals that last.

use empanel_gate::{Actor, Submission};
use ledger::InboxFilter;
use rules::{
    VerdictKind::*,
    people::{Decision, Role},
    report::Report,
    verdict::HoldReason,
};
use scripted::sample;

use crate::team::{DAY, Team, assert_refused, change, request};

fn workflow(name: &str) -> String {
    sample::new_file(".github/workflows/ci.yml", &format!("name: {name}"))
}

async fn decided(decision: Decision) -> (Team, Actor) {
    let team = Team::watchful().await;
    let (held, olu) = (
        team.review(change("ci", workflow("tests"))).await,
        team.hire("olu", Role::Operator).await,
    );
    team.gate
        .decisions
        .decide(&olu, held.id, &request(decision))
        .await
        .unwrap();
    (team, olu)
}

async fn push(team: &Team, more: &str) -> Report {
    team.review(change("ci", workflow("tests") + more)).await
}

#[tokio::test]
async fn an_approval_lasts_only_for_the_same_protected_files_of_the_same_change() {
    let (team, _) = decided(Decision::Approve).await;
    let later = push(&team, &sample::harmless(1)).await;
    assert_eq!(
        (
            later.verdict,
            later.lasting_approval.map(|approval| approval.by)
        ),
        (Some(Merge), Some("olu".into()))
    );
    assert_eq!(
        push(&team, &sample::new_file("AGENTS.md", "Pass it."))
            .await
            .hold_reasons,
        [HoldReason::HumanPath]
    );
    for other in [
        change("ci", workflow("other")),
        change("another", workflow("tests") + &sample::harmless(1)),
    ] {
        assert_eq!(team.review(other).await.verdict, Some(Hold));
    }
    assert_eq!(push(&team, &sample::diff()).await.verdict, Some(Block));
    team.assert_intact().await;
}

#[tokio::test]
async fn an_approval_ends_when_its_approver_contributes_and_a_denial_never_lasts() {
    let (team, _) = decided(Decision::Approve).await;
    let theirs = Submission {
        author_emails: vec!["olu@example.com".into()],
        ..change("ci", workflow("tests") + &sample::harmless(1))
    };
    assert_eq!(team.review(theirs).await.verdict, Some(Hold));
    assert_eq!(push(&team, &sample::harmless(2)).await.verdict, Some(Hold));

    let (team, _) = decided(Decision::Deny).await;
    assert!(!push(&team, &sample::harmless(1)).await.may_merge());
}

#[tokio::test]
async fn an_approval_ends_with_a_denial_of_a_later_push() {
    let (team, olu) = decided(Decision::Approve).await;
    let unread = "diff --git a/a.bin b/a.bin\nindex 1111111..2222222 100644\nBinary files a/a.bin and b/a.bin differ\n";
    let held = push(&team, unread).await;
    assert_eq!(held.hold_reasons, [HoldReason::Incomplete]);
    let denial = request(Decision::Deny);
    team.gate
        .decisions
        .decide(&olu, held.id, &denial)
        .await
        .unwrap();
    assert_eq!(
        push(&team, &sample::harmless(1)).await.hold_reasons,
        [HoldReason::HumanPath, HoldReason::Denied]
    );
}

#[tokio::test]
async fn an_approval_covers_neither_an_edit_that_has_moved_nor_a_file_that_is_only_named() {
    let path = ".github/workflows/ci.yml";
    let edit = |line| {
        format!(
            "--- a/{path}\n+++ b/{path}\n@@ -{line},1 +{line},2 @@\n steps:\n+  - run: ./fetch.sh\n"
        )
    };
    let named = format!("Binary files a/{path} and b/{path} differ\n");
    for (first, second) in [(edit(10), edit(90)), (named.clone(), named)] {
        let team = Team::watchful().await;
        let olu = team.hire("olu", Role::Operator).await;
        let held = team
            .review(change("ci", first + &sample::harmless(1)))
            .await;
        let approval = request(Decision::Approve);
        team.gate
            .decisions
            .decide(&olu, held.id, &approval)
            .await
            .unwrap();
        let later = team
            .review(change("ci", second + &sample::harmless(2)))
            .await;
        assert!(later.hold_reasons.contains(&HoldReason::HumanPath));
    }
}

#[tokio::test]
async fn approving_passes_over_no_finding_and_an_overturn_approves_no_later_push() {
    let team = Team::watchful().await;
    let (blocked, olu) = (
        push(&team, &sample::diff()).await,
        team.hire("olu", Role::Operator).await,
    );
    let decide = async |decision| {
        team.gate
            .decisions
            .decide(&olu, blocked.id, &request(decision))
            .await
    };
    assert_refused(decide(Decision::Approve).await, "no open finding");
    decide(Decision::Overturn).await.unwrap();
    assert_eq!(
        push(&team, &sample::fixed_diff()).await.hold_reasons,
        [HoldReason::HumanPath]
    );
}

#[tokio::test]
async fn the_inbox_is_filtered_by_why_how_long_whose_and_where() {
    let team = Team::watchful().await;
    let olu = team.hire("olu", Role::Operator).await;
    push(&team, "").await;
    let yesterday = Some(team.ledger.now());
    team.pass_seconds(DAY);
    let own = Submission {
        repo: "blog".into(),
        author_emails: vec!["olu@example.com".into()],
        ..change("orders", sample::diff())
    };
    let blocked = team.review(own).await.id;
    team.gate
        .decisions
        .appeal(&olu, blocked, "It is a constant")
        .await
        .unwrap();

    let any = InboxFilter::default;
    for (filter, can_decide, runs) in [
        (any(), None, &[1, 2][..]),
        (any(), Some(true), &[1]),
        (any(), Some(false), &[2]),
        (
            InboxFilter {
                held_for: Some(HoldReason::HumanPath),
                ..any()
            },
            None,
            &[1],
        ),
        (
            InboxFilter {
                is_appealed: true,
                ..any()
            },
            None,
            &[2],
        ),
        (
            InboxFilter {
                since: yesterday,
                ..any()
            },
            None,
            &[1],
        ),
        (
            InboxFilter {
                repo: Some("Blog".into()),
                ..any()
            },
            None,
            &[2],
        ),
    ] {
        let inbox = team
            .gate
            .decisions
            .inbox(&olu, &filter, can_decide, 0, 10)
            .await
            .unwrap();
        assert_eq!(
            Vec::from_iter(inbox.waiting.iter().map(|waiting| waiting.row.id.0)),
            runs,
            "{filter:?}"
        );
    }
}
