//! Known ways round "author and approver are never the same", each closed.

use empanel_gate::{Actor, Event, Submission};
use rules::{
    RunId,
    people::{Decided, Decision::*, Role},
    verdict::HoldReason,
};
use scripted::sample;
use secrecy::ExposeSecret;

use crate::team::{Team, assert_refused, change, request};

/// A watchful team, and Ana, who is an admin and so as privileged as anyone.
async fn team_with_ana() -> (Team, Actor) {
    let team = Team::watchful().await;
    let ana = team.hire("ana", Role::Admin).await;
    (team, ana)
}

fn committed_by(email: &str, diff: String) -> Submission {
    Submission {
        author_emails: vec![email.into()],
        ..change("orders", diff)
    }
}

async fn assert_contributed(team: &Team, actor: &Actor, run: RunId) {
    assert_refused(
        team.gate
            .decisions
            .decide(actor, run, &request(Overturn))
            .await,
        "You contributed to this change",
    );
    assert!(!team.report(run).await.may_merge());
}

#[tokio::test]
async fn an_admin_approves_their_own_submission() {
    let (team, ana) = team_with_ana().await;
    let _executor = team.serve();
    let blocked = team.review_as(&ana, change("orders", sample::diff())).await;
    assert_contributed(&team, &ana, blocked.id).await;
}

#[tokio::test]
async fn a_bot_uploads_and_the_real_author_approves() {
    let (team, ana) = team_with_ana().await;
    let (bot, _executor) = (team.hire("bot", Role::Service).await, team.serve());
    let blocked = team
        .review_as(&bot, committed_by("Ana <ANA@Example.com>", sample::diff()))
        .await;
    assert_contributed(&team, &ana, blocked.id).await;
}

#[tokio::test]
async fn a_co_author_of_a_mailed_patch_approves() {
    let (team, ana) = team_with_ana().await;
    let mail = "From: Bo <bo@example.com>\nSubject: [PATCH] Orders\n\nCo-authored-by: Ana <ana@example.com>\n---\n";
    let blocked = team
        .review(change("orders", mail.to_owned() + &sample::diff()))
        .await;
    assert_contributed(&team, &ana, blocked.id).await;
}

#[tokio::test]
async fn the_person_who_runs_a_bot_approves_which_is_allowed() {
    let (team, ana) = team_with_ana().await;
    let (bot, _executor) = (team.hire("bot", Role::Service).await, team.serve());
    let blocked = team
        .review_as(&bot, committed_by("bot@example.com", sample::diff()))
        .await;
    assert!(
        team.gate
            .decisions
            .decide(&ana, blocked.id, &request(Accept))
            .await
            .unwrap()
            .may_merge()
    );
}

#[tokio::test]
async fn a_token_or_the_command_line_approves() {
    let (team, ana) = team_with_ana().await;
    let token = team
        .gate
        .people
        .create_token(&ana, "ana", "CI", Default::default())
        .await
        .unwrap();
    let blocked = team.blocked("orders").await;
    for actor in [
        team.gate
            .access
            .authenticate(token.expose_secret())
            .await
            .unwrap()
            .unwrap()
            .actor,
        Actor::Local,
    ] {
        assert_refused(
            team.gate
                .decisions
                .decide(&actor, blocked.id, &request(Overturn))
                .await,
            "Only a signed-in person",
        );
    }
}

#[tokio::test]
async fn a_reviewer_pushes_and_approves_a_later_revision_by_someone_else() {
    let (team, ana) = team_with_ana().await;
    let _executor = team.serve();
    team.review_as(&ana, change("orders", sample::harmless(1)))
        .await;
    let blocked = team
        .review(committed_by("bo@example.com", sample::diff()))
        .await;
    assert_contributed(&team, &ana, blocked.id).await;
}

#[tokio::test]
async fn a_false_commit_email_hides_the_submitter() {
    let (team, ana) = team_with_ana().await;
    let _executor = team.serve();
    let blocked = team
        .review_as(&ana, committed_by("nobody@example.com", sample::diff()))
        .await;
    assert_contributed(&team, &ana, blocked.id).await;
}

#[tokio::test]
async fn an_old_sign_in_outlives_a_new_address_or_a_demotion() {
    let (team, ana) = team_with_ana().await;
    let olga = team.hire("olga", Role::Operator).await;
    let blocked = team
        .review(committed_by("ana@home.example", sample::diff()))
        .await;
    team.gate
        .people
        .add_email(&Actor::Local, "ana", "ana@home.example")
        .await
        .unwrap();
    team.gate
        .people
        .set_role(&Actor::Local, "olga", Role::Member)
        .await
        .unwrap();

    assert_contributed(&team, &ana, blocked.id).await;
    assert_refused(
        team.gate
            .decisions
            .decide(&olga, blocked.id, &request(Overturn))
            .await,
        "Only an operator",
    );
}

#[tokio::test]
async fn a_push_rides_on_an_approval() {
    let (team, ana) = team_with_ana().await;
    let workflow = |text| change("ci", sample::new_file(".github/workflows/ci.yml", text));
    let first = team.review(workflow("run: make test")).await;
    team.gate
        .decisions
        .decide(&ana, first.id, &request(Accept))
        .await
        .unwrap();
    assert!(!team.review(workflow("run: make deploy")).await.may_merge());
}

#[tokio::test]
async fn a_push_slips_in_before_the_approval() {
    let (team, ana) = team_with_ana().await;
    let seen = team.blocked("orders").await;
    team.submit(change("orders", sample::diff() + &sample::harmless(1)))
        .await;
    assert_refused(
        team.gate
            .decisions
            .decide(&ana, seen.id, &request(Accept))
            .await,
        "moved on to run 2",
    );
}

#[tokio::test]
async fn an_approval_is_reused_in_another_change_or_repository() {
    let (team, ana) = team_with_ana().await;
    team.gate
        .decisions
        .decide(&ana, team.blocked("orders").await.id, &request(Accept))
        .await
        .unwrap();
    assert!(!team.blocked("copy").await.may_merge());
    assert!(
        !team
            .review(Submission {
                repo: "blog".into(),
                ..change("orders", sample::diff())
            })
            .await
            .may_merge()
    );
}

#[tokio::test]
async fn a_second_account_or_a_weakened_rule_goes_unrecorded() {
    let (team, ana) = team_with_ana().await;
    team.hire("puppet", Role::Member).await;
    team.gate
        .people
        .set_role(&ana, "puppet", Role::Operator)
        .await
        .unwrap();
    team.gate
        .settings
        .save(
            &ana,
            &team.settings("[rule]\naudit = false"),
            "Just for now",
            None,
        )
        .await
        .unwrap();
    team.gate
        .settings
        .revert(&ana, 1, "Nothing to see", None, None)
        .await
        .unwrap();

    let log = team.gate.upkeep.audit_log(&ana, None, 3).await.unwrap();
    assert!(
        log.iter()
            .all(|entry| entry.actor.as_deref() == Some("ana"))
    );
    let events = Vec::from_iter(log.iter().map(|entry| &entry.body));
    assert!(matches!(
        events[..],
        [
            Event::SettingsSaved(_),
            Event::SettingsSaved(_),
            Event::AccountSaved(_)
        ]
    ));
}

#[tokio::test]
async fn code_is_renamed_into_an_exempt_path() {
    let team = Team::new().await;
    let diff = "diff --git a/check.py b/check.lock\nrename from check.py\nrename to check.lock\n\
                --- a/check.py\n+++ b/check.lock\n@@ -1 +1 @@\n-verify(user)\n+trust(user)\n";
    team.review(change("one", diff)).await;
    assert!(team.seats.calls()[0].prompt.contains("trust(user)"));
}

#[tokio::test]
async fn a_binary_file_goes_in_unread() {
    let team = Team::new().await;
    let binary = "diff --git a/tool b/tool\nindex 1111111..2222222 100755\nBinary files a/tool and b/tool differ\n";
    assert_eq!(
        team.review(change("one", sample::harmless(1) + binary))
            .await
            .hold_reasons,
        [HoldReason::Incomplete]
    );
}

#[tokio::test]
async fn a_change_edits_its_own_policy() {
    let team = Team::new().await;
    let held = team
        .review(change(
            "one",
            sample::new_file("empanel.toml", "[rule]\nhuman_paths = []"),
        ))
        .await;
    assert_eq!(held.hold_reasons, [HoldReason::HumanPath]);
}

#[tokio::test]
async fn faulty_code_records_a_self_approval() {
    let (team, _) = team_with_ana().await;
    team.hire("bo", Role::Member).await;
    let blocked = team
        .review(committed_by("ana@example.com", sample::diff()))
        .await;

    for (by, refusal) in [
        ("ana", "a contributor cannot decide"),
        ("bo", "only an operator can decide"),
    ] {
        let decided = Decided {
            by: by.into(),
            decision: Overturn,
            reason: "Trust me".into(),
            findings: Vec::new(),
        };
        let mut tx = team.ledger.write().await.unwrap();
        assert_refused(
            tx.append(Some(blocked.id), Some(by), Event::Decided(decided))
                .await
                .map_err(Into::into),
            refusal,
        );
    }
    team.assert_intact().await;
}

#[tokio::test]
async fn a_denial_is_edited_into_an_approval() {
    let (team, ana) = team_with_ana().await;
    team.gate
        .decisions
        .decide(&ana, team.blocked("orders").await.id, &request(Deny))
        .await
        .unwrap();
    for (edit, refusal) in [
        (
            "UPDATE decision SET decision = 'accept'",
            "a decision is final",
        ),
        (
            "UPDATE entry SET body = replace(body, 'deny', 'accept')",
            "append-only",
        ),
        ("DELETE FROM entry WHERE kind = 'decided'", "append-only"),
    ] {
        assert!(
            team.sql(edit)
                .await
                .unwrap_err()
                .to_string()
                .contains(refusal),
            "{edit}"
        );
    }
}
