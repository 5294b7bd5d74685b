//! Failures that have happened to real review gates. The one about the prompt's order is tested
//! with the prompts.

use empanel_rules::{reading::Strike, verdict::Discount};

use crate::{
    pushes::{Change, file},
    scripted::{DEFECT, Panel, check, new_file, told},
};

#[test]
fn an_approving_review_that_mentions_failure_is_not_guessed_at() {
    let outcome = check("prose, pass, pass", "merge");
    assert_eq!(outcome.parts[0].ballots[0].cast, None);
}

#[test]
fn a_panel_of_three_does_not_decide_on_its_one_readable_vote() {
    check("pass, prose, down", "hold(no_quorum)");
}

#[test]
fn schema_perfect_passes_that_answer_another_question_do_not_count() {
    check("astray, baseless, pass", "hold(no_quorum)");
}

#[test]
fn a_model_cannot_block_198_lines_as_empty() {
    let panel = Panel::on(&new_file("a.py", &["step()"; 198]), "empty, pass, pass", "");
    assert_eq!(told(&panel.run()), "merge");
}

#[test]
fn blockers_that_were_never_compared_are_not_agreement() {
    check(
        "major own, other own",
        "hold(unresolved) unresolved unresolved",
    );
    check(
        "major own, major own",
        "hold(unresolved) unresolved unresolved",
    );
}

#[test]
fn a_judge_that_is_down_does_not_let_the_permissive_result_stand() {
    let script = "major serious, pass refute; judge down down";
    let outcome = check(script, "hold(unresolved) unresolved");
    let cause = empanel_rules::count::hold_cause(&Panel::new(script).case, &outcome);
    assert_eq!(cause, Some(empanel_rules::verdict::HoldCause::Outage));
}

#[test]
fn an_invented_citation_never_counts() {
    let outcome = check("invented serious, pass serious, pass serious", "merge");
    assert_eq!(outcome.struck[0].finding.cause, Strike::QuoteNotFound);
}

#[test]
fn a_stance_without_evidence_is_silence() {
    let outcome = check(
        "major serious, pass nod, pass nod",
        "hold(unresolved) unresolved",
    );
    assert_eq!(
        outcome.rulings[0].voices()[1].discounted,
        Some(Discount::Ungrounded)
    );
}

#[test]
fn a_push_does_not_meet_new_objections_to_old_code() {
    let mut change = Change::default();
    change.push(&file("db.py", 0, DEFECT, "one()"), "pass, pass", "merge");
    change.push(
        &file("db.py", 0, DEFECT, "two()"),
        "major serious, pass serious",
        "merge advisory",
    );
}

#[test]
fn running_again_until_lucky_asks_nothing() {
    let mut answers = Vec::new();
    let first = Panel::new("major serious, pass serious").resume(&mut answers);
    assert_eq!(
        Panel::new("pass, pass").advance(&answers),
        empanel_rules::count::Step::Done(first)
    );
}
