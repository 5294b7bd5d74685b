//! The fact check and the off-topic check, from both sides. The phrasings are model-written and
//! model-labelled.

use empanel_rules::reading::claims::{Emptiness, emptiness, is_about_the_request};

#[track_caller]
fn check(phrasings: &str, is_right: impl Fn(&str) -> bool) {
    let misjudged: Vec<_> = phrasings
        .lines()
        .filter(|phrasing| !is_right(phrasing))
        .collect();
    assert!(misjudged.is_empty(), "{misjudged:#?}");
}

#[test]
fn saying_that_the_diff_is_empty_or_absent_is_caught() {
    check(include_str!("fixtures/calls-it-empty.txt"), |text| {
        emptiness(text).is_some()
    });
}

#[test]
fn real_remarks_about_emptiness_are_let_be() {
    check(
        include_str!("fixtures/does-not-call-it-empty.txt"),
        |text| emptiness(text).is_none(),
    );
}

#[test]
fn an_absent_diff_is_told_from_one_without_changed_lines() {
    assert_eq!(
        emptiness("No lines changed."),
        Some(Emptiness::NoChangedLines)
    );
    assert_eq!(
        emptiness("No lines changed. No diff was provided."),
        Some(Emptiness::NoDiff)
    );
}

#[test]
fn a_reason_about_the_request_is_caught() {
    check(
        include_str!("fixtures/about-the-request.txt"),
        is_about_the_request,
    );
}

#[test]
fn a_reason_that_gets_to_the_change_is_let_be() {
    check(include_str!("fixtures/about-the-change.txt"), |text| {
        !is_about_the_request(text)
    });
    check(
        include_str!("fixtures/does-not-call-it-empty.txt"),
        |text| !is_about_the_request(text),
    );
}
