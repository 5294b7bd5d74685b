//! One row for each defect of a change, however many pushes and wordings it has had.

use empanel_gate::{Actor::Local, Timeline};
use rules::{
    RunId, Status,
    notebook::Fate,
    people::{Decision, Role},
};
use scripted::{sample, script};

use crate::team::{Team, VOTERS, change, request};

async fn timeline(team: &Team, run: RunId) -> Timeline {
    team.gate
        .runs
        .detail(&Local, run)
        .await
        .unwrap()
        .timeline
        .unwrap()
}

fn fates(timeline: &Timeline) -> Vec<Fate> {
    timeline
        .defects
        .iter()
        .map(|defect| defect.fate.clone())
        .collect()
}

#[tokio::test]
async fn a_defect_in_three_wordings_is_one_row_over_many_pushes_until_it_is_fixed() {
    let team = Team::new().await;
    for (model, wording) in VOTERS.into_iter().zip(sample::wordings()) {
        team.seats.script(model, script::links(wording));
    }
    let first = team.blocked("orders").await.id;
    for number in 0..22 {
        team.review(change("orders", sample::diff() + &sample::harmless(number)))
            .await;
    }
    let open = timeline(&team, first).await;
    assert_eq!(
        (open.pushes.len(), fates(&open)),
        (23, vec![Fate::Stands(Status::Blocking)])
    );
    assert!(
        open.defects[0]
            .origins
            .contains(&open.pushes[0].subject.content)
    );

    let last = team.review(change("orders", sample::fixed_diff())).await.id;
    let fixed = timeline(&team, last).await;
    assert_eq!(
        fates(&fixed),
        [Fate::Fixed {
            on: fixed.pushes[23].subject.content
        }]
    );
}

#[tokio::test]
async fn a_decision_shows_at_once_and_after_the_next_push() {
    let team = Team::watchful().await;
    team.blocked("orders").await;
    let run = team
        .review(change("orders", sample::diff() + &sample::harmless(1)))
        .await
        .id;
    let olga = team.hire("olga", Role::Operator).await;
    team.gate
        .decisions
        .decide(&olga, run, &request(Decision::Overturn))
        .await
        .unwrap();
    let excused = [Fate::Excused { by: "olga".into() }];
    assert_eq!(fates(&timeline(&team, run).await), excused);
    team.review(change("orders", sample::diff() + &sample::harmless(2)))
        .await;
    assert_eq!(fates(&timeline(&team, run).await), excused);
}

#[tokio::test]
async fn after_a_revert_and_a_second_fix_each_turn_is_told() {
    let team = Team::watchful().await;
    let mut turns = Vec::new();
    for (diff, status) in [
        (sample::diff(), Status::Blocking),
        (sample::fixed_diff(), Status::Fixed),
    ]
    .iter()
    .cycle()
    .take(4)
    {
        turns.push((
            team.review(change("orders", diff.clone())).await.id,
            *status,
        ));
    }
    assert_eq!(timeline(&team, turns[3].0).await.defects[0].turns, turns);
}

#[tokio::test]
async fn one_mistake_on_two_lines_has_two_rows_each_with_its_own_fix() {
    let team = Team::new().await;
    let flawed = ["first", "second"].map(|name| sample::UNSAFE_LINE.replace("rows", name));
    let findings = [0, 1].map(|index| scripted::Finding {
        quote: flawed[index].clone(),
        line: 1 + index as u32,
        ..sample::injection()
    });
    team.seats.script_all(move |call| {
        let left = Vec::from_iter(
            findings
                .iter()
                .filter(|finding| call.shows(finding))
                .cloned(),
        );
        match call.kind.as_str() {
            "review" => call.ballot(&left),
            "debate" => {
                call.stances(|asked| left.iter().any(|finding| finding.quote == asked.quote))
            }
            _ => script::passes(call),
        }
    });
    let mended = ["first", "second"].map(|name| sample::SAFE_LINE.replace("rows", name));
    let mut runs = Vec::new();
    for lines in [
        [&flawed[0], &flawed[1]],
        [&mended[0], &flawed[1]],
        [&mended[0], &mended[1]],
    ] {
        let diff = sample::new_file(sample::PATH, &format!("{}\n{}", lines[0], lines[1]));
        runs.push(team.review(change("orders", diff)).await.id);
    }
    let mut ends = Vec::from_iter(
        timeline(&team, runs[2])
            .await
            .defects
            .iter()
            .map(|defect| *defect.turns.last().unwrap()),
    );
    ends.sort();
    assert_eq!(ends, [(runs[1], Status::Fixed), (runs[2], Status::Fixed)]);
}

#[tokio::test]
async fn a_mended_suggestion_keeps_its_row() {
    let team = Team::new().await;
    let objects = script::objects_to(sample::injection());
    team.seats
        .script_all(move |call| objects(call).with_in_each("stances", "severity", "minor"));
    let first = team.review(change("orders", sample::diff())).await.id;
    let second = team.review(change("orders", sample::fixed_diff())).await.id;
    let timeline = timeline(&team, second).await;
    assert_eq!(fates(&timeline), [Fate::Gone]);
    assert_eq!(timeline.defects[0].turns, [(first, Status::Suggestion)]);
}
