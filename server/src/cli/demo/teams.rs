//! The demo's last day: a team with its own repository, an approval that outlasts a push, and a hold
//! that waits.

use std::sync::atomic::{AtomicI64, Ordering};

use gate::{Actor, DecisionRequest, Gate, Result, Submission};
use rules::{people::Decision, settings::Team};
use scripted::sample;

use super::{OPERATOR, REPOS, ROUTINE};

const PROTECTED: &str = ".github/workflows/ci.yml";

pub(super) async fn show(gate: &Gate, operator: &Actor, hours_ago: &AtomicI64) -> Result<()> {
    let billing = REPOS[1];
    let mut settings =
        gate.settings
            .current(operator)
            .await?
            .settings
            .with_entry(billing, |entry| {
                entry.readers = Some(vec!["@payments".to_owned()]);
                entry.approvers = Some(vec![OPERATOR.to_owned()]);
            });
    let members = [OPERATOR, "agent-1", "agent-2"].map(str::to_owned).into();
    settings.teams.push(Team {
        name: "payments".to_owned(),
        members,
    });
    gate.settings
        .save(
            operator,
            &settings,
            "Billing is for the payments team",
            None,
        )
        .await?;

    let push = async |change: &str, diff: String| {
        let mut submission = Submission {
            repo: billing.to_owned(),
            change: Some(change.to_owned()),
            author: Some("agent-1".to_owned()),
            diff: diff.into(),
            ..Submission::default()
        };
        submission.background.title = format!("{ROUTINE} in CI").into();
        gate.reviews.review(submission, None, &|_| {}).await
    };
    let workflow =
        |number: u32| sample::new_file(PROTECTED, &format!("env: {{ BUILD_NUMBER: {number} }}"));
    let held = push("build-7", workflow(7)).await?;
    hours_ago.store(1, Ordering::Relaxed);
    let approval = DecisionRequest {
        decision: Decision::Approve,
        reason: "It only changes a number.".to_owned(),
        findings: Vec::new(),
    };
    gate.decisions.decide(operator, held.id, &approval).await?;
    push("build-7", workflow(7) + &sample::harmless(7)).await?;

    push("build-8", workflow(8)).await?;
    hours_ago.store(0, Ordering::Relaxed);
    Ok(())
}
