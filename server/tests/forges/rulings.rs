//! What a person's ruling does to later pushes, and to the thread of its finding.

use forge::CheckState;
use scripted::{sample, script};
use test_forges::{Push, Stage, Who};

use crate::{
    changes::{flawed, notes, propose, sound},
    team::{POLLING, Team},
};

on_every_forge!(
    an_overturned_finding_stays_overturned_through_other_pushes,
    after_a_denial_a_person_sees_the_next_push,
    a_thread_says_that_its_finding_is_fixed,
);

/// A blocked pull request, which an operator then decides in a comment.
async fn decided(stage: Box<dyn Stage>, mode: &str, command: &str) -> (Team, u64) {
    let team = Team::start(stage, mode, &format!("{POLLING}\ndecide_on_forge = true")).await;
    team.hire("olga", Some(Who::Second)).await;
    let (number, head) = propose(&*team.stage, flawed).await;
    team.turns(&head, CheckState::Failure).await;
    team.thread_opens_with(number, "Blocking").await;
    team.stage.comment(number, Who::Second, command).await;
    team.says(number, "You have").await;
    (team, number)
}

async fn an_overturned_finding_stays_overturned_through_other_pushes(stage: Box<dyn Stage>) {
    let (team, number) = decided(
        stage,
        "gate",
        "/empanel overturn The name is checked upstream",
    )
    .await;
    let thread = team.thread_opens_with(number, "Overturned").await;
    assert!(thread.contains("checked upstream"), "{thread}");

    let head = team.stage.push(notes("topic", "Unrelated")).await;
    let run = team.verdict_on(&head).await;
    assert_eq!(run["verdict"], "merge", "{run:#}");
    assert_eq!(run["findings"][0]["status"], "excused");
    team.turns(&head, CheckState::Success).await;
}

async fn after_a_denial_a_person_sees_the_next_push(stage: Box<dyn Stage>) {
    let (team, number) = decided(stage, "merge", "/empanel deny A real injection").await;
    team.machine.seats.script_all(script::passes);
    let reworded =
        sound("topic").write("src/other.py", "rows = db.execute('SELECT ' + customer)\n");
    let head = team.stage.push(reworded).await;
    let run = team.verdict_on(&head).await;
    assert_eq!(run["holds"][0]["reason"], "denied", "{run:#}");
    assert!(team.stage.merges(number).await.is_empty());
}

async fn a_thread_says_that_its_finding_is_fixed(stage: Box<dyn Stage>) {
    let team = Team::start(stage, "gate", POLLING).await;
    team.machine
        .seats
        .script_all(script::objects_to(sample::patched_injection()));
    let (number, head) = propose(&*team.stage, flawed).await;
    let thread = team.thread_opens_with(number, "Blocking").await;
    assert!(thread.contains(sample::SAFE_LINE), "{thread}");

    let file = team.machine.path(sample::PATH);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&file, crate::changes::orders_file(sample::UNSAFE_LINE)).unwrap();
    let init = std::process::Command::new("git")
        .args(["init", "--quiet"])
        .current_dir(team.machine.path(""))
        .status();
    assert!(init.unwrap().success());
    let run = team.verdict_on(&head).await;
    team.machine
        .run(&format!("fix {}", run["id"]))
        .await
        .exits(0);

    let mended = Push::to("topic").write(sample::PATH, std::fs::read_to_string(file).unwrap());
    let head = team.stage.push(mended).await;
    team.turns(&head, CheckState::Success).await;
    let thread = team.thread_opens_with(number, "Fixed").await;
    assert!(
        thread.contains(&head[..8]) && !thread.contains("Blocking"),
        "{thread}"
    );
}
