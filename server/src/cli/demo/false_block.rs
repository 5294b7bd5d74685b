//! A sound change that the demo's whole panel misreads, so that the overview has a false block.

use gate::{Actor, DecisionRequest, Gate, Result, Submission};
use rules::people::Decision;
use scripted::{Finding, character::Change, sample};

use super::REPOS;

pub(super) const TITLE: &str = "List a customer's orders";

/// As the seats see it.
pub(super) fn change() -> Change {
    let claim = "SQL injection: customer reaches the orders query unescaped";
    Change {
        diff: sample::fixed_diff(),
        defect: Some(Finding::major(sample::PATH, sample::SAFE_LINE, claim)),
    }
}

pub(super) async fn show(gate: &Gate, [author, operator]: [&Actor; 2]) -> Result<()> {
    let mut submission = Submission {
        repo: REPOS[0].to_owned(),
        author: author.name().map(str::to_owned),
        diff: change().diff.into(),
        ..Submission::default()
    };
    submission.background.title = TITLE.into();
    let run = gate.reviews.review(submission, None, &|_| {}).await?.id;
    let appeal = "The customer is a bound parameter, and is never part of the query's text.";
    gate.decisions.appeal(author, run, appeal).await?;
    let overturn = DecisionRequest {
        decision: Decision::Overturn,
        reason: "A value that is passed to db.execute as a parameter needs no escaping.".to_owned(),
        findings: Vec::new(),
    };
    gate.decisions.decide(operator, run, &overturn).await?;
    Ok(())
}
