//! What SmolLM2-135M and SmolLM2-360M (q8_0) really answered when asked to review
//! `fixtures/change.diff`.
//!
//! Each fixture is a whole response body, named for its server, its model and the cause of its
//! non-vote.

use rules::{
    change::{Background, ChangedFile, diff::Diff},
    count::{Step, advance},
    reading::{Answer, Call, Question, Reply, read},
    settings::Settings,
};
use wiremock::ResponseTemplate;

use crate::{
    changes::pack,
    mock::{OLLAMA, OPENAI, call},
};

const CHANGE: &str = include_str!("fixtures/change.diff");

/// Both seats give this response.
async fn check(seat: &str, body: &str, cause: &str) {
    let seats = ["a", "b"].map(|model| {
        format!("[[seat]]\nmodel = '{model}'\nbase_url = 'http://127.0.0.1'\n{seat}\n")
    });
    let policy = Settings::parse(&seats.concat())
        .unwrap()
        .policy_for("app")
        .unwrap();
    let pack = pack(CHANGE, &Background::default(), 4_096);
    let case = pack.case(ChangedFile::measure(
        &Diff::parse(CHANGE.as_bytes()).unwrap(),
        &Default::default(),
        &policy.rule,
    ));
    let content = call(seat, &[ResponseTemplate::new(200).set_body_string(body)])
        .await
        .exchange
        .content;
    let answers = policy.seats.iter().map(|seat| {
        let call = Call {
            model: seat.model.clone(),
            part: case.parts[0].id,
            question: Question::Review,
        };
        let reply = content.clone().map_or_else(Reply::Failed, |content| {
            read(&call, &pack.parts[0].shown, &content)
        });
        Answer {
            call: call.key(),
            reply,
        }
    });
    let Step::Done(outcome) = advance(&case, &policy, &answers.collect()) else {
        panic!("the ballots counted")
    };
    assert_eq!(
        outcome.parts[0].ballots[0]
            .standing
            .non_vote()
            .unwrap()
            .to_string(),
        cause
    );
    assert_eq!(
        outcome.verdict.holds()[0].reason,
        rules::verdict::HoldReason::NoQuorum
    );
}

#[tokio::test]
async fn a_confidence_of_one_and_a_half_is_unreadable() {
    check(
        OLLAMA,
        include_str!("fixtures/ollama-smollm2-135m-unreadable.json"),
        "unreadable",
    )
    .await;
}

#[tokio::test]
async fn a_list_of_findings_that_never_ends_is_truncated() {
    check(
        OLLAMA,
        include_str!("fixtures/ollama-smollm2-360m-truncated.json"),
        "truncated",
    )
    .await;
    check(
        OPENAI,
        include_str!("fixtures/llama-smollm2-135m-truncated.json"),
        "truncated",
    )
    .await;
}
