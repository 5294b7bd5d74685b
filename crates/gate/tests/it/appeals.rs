//! Appeals and decisions.

use empanel_gate::{Actor, DecisionRequest, Eligibility, Error, FindingRuling};
use rules::{
    VerdictKind::*,
    people::{
        Decision::{self, *},
        Identity, Role,
    },
};
use scripted::{Reply, sample, script};

use crate::team::{Team, assert_refused, change, request};

fn except(decision: Decision, exceptions: &[(&str, Decision)]) -> DecisionRequest {
    let findings = exceptions
        .iter()
        .map(|&(id, decision)| FindingRuling {
            id: id.into(),
            decision,
        })
        .collect();
    DecisionRequest {
        findings,
        ..request(decision)
    }
}

#[tokio::test]
async fn a_granted_appeal_approves_the_content_and_leaves_the_verdict() {
    let team = Team::watchful().await;
    let (ana, olga) = (
        team.hire("ana", Role::Member).await,
        team.hire("olga", Role::Operator).await,
    );
    let blocked = team.blocked("orders").await;
    assert_eq!(team.gate.decisions.inbox_size(&olga).await.unwrap(), 0);

    team.gate
        .decisions
        .appeal(&ana, blocked.id, "The name is checked upstream")
        .await
        .unwrap();
    let inbox = team
        .gate
        .decisions
        .inbox(&olga, &Default::default(), None, 0, 10)
        .await
        .unwrap();
    assert_eq!(
        (inbox.total, &inbox.waiting[0].eligibility),
        (1, &Eligibility::May)
    );

    let decided = team
        .gate
        .decisions
        .decide(&olga, blocked.id, &request(Overturn))
        .await
        .unwrap();
    assert_eq!(
        (decided.verdict, decided.approved, decided.may_merge()),
        (Some(Block), true, true)
    );
    assert_eq!(team.gate.decisions.inbox_size(&olga).await.unwrap(), 0);
    assert!(team.blocked("orders").await.may_merge());
}

#[tokio::test]
async fn content_is_appealed_once_with_a_reason_and_only_if_it_was_stopped() {
    let team = Team::watchful().await;
    let (blocked, merged) = (
        team.blocked("orders").await,
        team.review(change("one", sample::harmless(1))).await,
    );
    let appeal = async |run, reason| team.gate.decisions.appeal(&Actor::Local, run, reason).await;

    assert_refused(
        appeal(merged.id, "Why not").await,
        "neither blocked nor held",
    );
    assert_refused(appeal(blocked.id, " \n").await, "reason: is required");
    appeal(blocked.id, "It is safe").await.unwrap();
    assert_refused(
        appeal(team.blocked("orders").await.id, "It really is").await,
        "already been appealed",
    );
}

#[tokio::test]
async fn a_denial_is_final_and_ends_the_drawing() {
    let team = Team::new().await;
    let olga = team.hire("olga", Role::Operator).await;
    team.seats.script_all(|_| Reply::down());
    let held = team.review(change("one", sample::harmless(1))).await;
    team.gate
        .decisions
        .decide(&olga, held.id, &request(Deny))
        .await
        .unwrap();
    assert_refused(
        team.gate
            .decisions
            .decide(&olga, held.id, &request(Accept))
            .await,
        "already denied",
    );

    // The same content passes under another key, which leaves answers that would merge this one
    // too.
    team.seats.script_all(script::passes);
    assert_eq!(
        team.review(change("one", sample::harmless(1)))
            .await
            .verdict,
        Some(Hold)
    );
    assert!(
        team.review(change("two", sample::harmless(1)))
            .await
            .may_merge()
    );
    assert!(
        !team
            .review(change("one", sample::harmless(1)))
            .await
            .may_merge()
    );
}

#[tokio::test]
async fn findings_can_be_ruled_on_one_by_one() {
    // No seat links these, so they are three defects.
    let team = Team::new().await;
    for (model, finding) in crate::team::VOTERS.into_iter().zip(sample::wordings()) {
        team.seats.script(model, script::objects_to(finding));
    }
    let (olga, blocked) = (
        team.hire("olga", Role::Operator).await,
        team.blocked("orders").await,
    );
    let decide = async |request| {
        team.gate
            .decisions
            .decide(&olga, blocked.id, &request)
            .await
    };

    assert_refused(
        decide(except(Overturn, &[("F9", Accept)])).await,
        "F9 is not a blocking or unresolved finding",
    );
    assert_refused(
        decide(except(Deny, &[("F1", Accept), ("F1", Overturn)])).await,
        "F1 is ruled on twice",
    );
    assert_refused(
        decide(except(Overturn, &[("F1", Deny)])).await,
        "F1 is denied, so the change cannot go in",
    );
    let decided = decide(except(Deny, &[("F2", Overturn)])).await.unwrap();
    assert_eq!(
        Vec::from_iter(decided.findings.iter().filter_map(|f| f.decision)),
        [Deny, Overturn, Deny]
    );
    assert!(!decided.may_merge());
}

#[tokio::test]
async fn two_operators_at_once_yield_one_decision() {
    let team = Team::watchful().await;
    let (olga, omar) = (
        team.hire("olga", Role::Operator).await,
        team.hire("omar", Role::Operator).await,
    );
    let (blocked, elsewhere) = (team.blocked("orders").await, team.other_process().await);

    let (grant, denial) = (request(Accept), request(Deny));
    let results = tokio::join!(
        team.gate.decisions.decide(&olga, blocked.id, &grant),
        elsewhere.decisions.decide(&omar, blocked.id, &denial)
    );
    assert!(
        matches!(
            results,
            (Ok(_), Err(Error::Conflict(_))) | (Err(Error::Conflict(_)), Ok(_))
        ),
        "{results:?}"
    );
    assert_eq!(
        team.number("SELECT count(*) FROM entry WHERE kind = 'decided'")
            .await,
        1
    );
}

#[tokio::test]
async fn someone_who_may_not_decide_is_told_who_can() {
    let team = Team::watchful().await;
    let ana = team.hire("ana", Role::Member).await;
    for name in ["olga", "omar"] {
        team.hire(name, Role::Operator).await;
    }
    team.gate
        .people
        .set_disabled(&Actor::Local, "omar", true)
        .await
        .unwrap();

    let detail = team
        .gate
        .runs
        .detail(&ana, team.blocked("orders").await.id)
        .await
        .unwrap();
    assert!(matches!(detail.eligibility, Eligibility::MayNot { others, .. } if others == ["olga"]));
}

#[tokio::test]
async fn an_operator_who_lacks_only_a_forge_identity_is_named() {
    let team = Team::watchful().await;
    let olga = team.hire("olga", Role::Operator).await;
    let mut proposed = change("orders", sample::diff());
    proposed
        .contributors
        .push(Identity::forge("git.example.com", 7));
    let run = team.review(proposed).await.id;
    let eligibility = async || team.gate.runs.detail(&olga, run).await.unwrap().eligibility;

    assert!(
        matches!(eligibility().await, Eligibility::MayNot { others, unlinked, .. } if others.is_empty() && unlinked == ["olga"])
    );
    team.gate
        .people
        .add_forge_identity(&Actor::Local, "olga", "git.example.com", 8)
        .await
        .unwrap();
    assert_eq!(eligibility().await, Eligibility::May);
}

#[tokio::test]
async fn trying_a_hold_again_makes_only_the_calls_that_failed() {
    let team = Team::new().await;
    let job = team.hire("ci", Role::Service).await;
    let olga = team.hire("olga", Role::Operator).await;
    team.seats.script_all(|_| Reply::text("LGTM"));
    team.seats
        .script("a", script::objects_to(sample::injection()));
    let held = team.review(change("orders", sample::diff())).await.id;
    assert_refused(
        team.gate.decisions.retry_hold(&job, held).await,
        "never a token",
    );

    team.seats.script_all(script::nods);
    team.seats.take_log();
    let _executor = team.serve();
    let again = team
        .finished(team.gate.decisions.retry_hold(&olga, held).await.unwrap())
        .await;
    assert_eq!(again.verdict, Some(Block));
    assert!(!team.seats.take_log().contains(&"review:a".to_owned()));
    assert_refused(
        team.gate.decisions.retry_hold(&olga, held).await,
        "as run 2",
    );
    assert_refused(
        team.gate.decisions.retry_hold(&olga, again.id).await,
        "Only a held run",
    );
}

#[tokio::test]
async fn a_hold_that_was_denied_is_not_tried_again() {
    let team = Team::new().await;
    let olga = team.hire("olga", Role::Operator).await;
    team.seats.script_all(|_| Reply::text("LGTM"));
    let held = team.review(change("orders", sample::diff())).await.id;
    team.gate
        .decisions
        .decide(&olga, held, &request(Deny))
        .await
        .unwrap();
    assert_refused(
        team.gate.decisions.retry_hold(&olga, held).await,
        "a decision is final",
    );
}

#[tokio::test]
async fn a_hold_cannot_be_granted_once_a_later_run_has_found_more() {
    let team = Team::new().await;
    let olga = team.hire("olga", Role::Operator).await;
    team.seats.script_all(|_| Reply::down());
    let outage = team.review(change("orders", sample::diff())).await;

    team.seats
        .script("a", script::objects_to(sample::injection()));
    team.seats.script("b", script::passes);
    let disputed = team.review(change("orders", sample::diff())).await;
    assert_eq!((disputed.verdict, disputed.findings.len()), (Some(Hold), 1));

    // Olga's page still shows an outage and no finding.
    assert_refused(
        team.gate
            .decisions
            .decide(&olga, outage.id, &request(Accept))
            .await,
        "submitted again as run 2",
    );
}

#[tokio::test]
async fn a_change_is_not_denied_with_every_finding_ruled_false() {
    let team = Team::watchful().await;
    let (run, olga) = (
        team.blocked("orders").await.id,
        team.hire("olga", Role::Operator).await,
    );
    let findings = vec![FindingRuling {
        id: "F1".into(),
        decision: Decision::Overturn,
    }];
    let denial = DecisionRequest {
        findings,
        ..request(Decision::Deny)
    };
    assert_refused(
        team.gate.decisions.decide(&olga, run, &denial).await,
        "at least one finding must stand",
    );
}
