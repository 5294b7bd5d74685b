//! What must be true once the storm is over.

use std::{collections::HashSet, path::Path};

use forge::CheckState;
use gate::{
    Event, RunRow,
    ledger::{Ledger, View, event::Failed},
};
use rules::{RunId, VerdictKind, pull::Ending, reading::Prompt, report::RunState};
use scripted::sample;

use super::{authors::Authors, storm::Storm};

pub async fn ledger(folder: &Path, acknowledged: &[(RunId, String)], storm: &Storm) {
    let mut view = Ledger::open(folder).await.unwrap().read().await.unwrap();
    for (run, key) in acknowledged {
        let row = view.run(*run).await.unwrap().unwrap();
        assert_eq!(
            (row.subject.change.as_str(), row.state),
            (key.as_str(), RunState::Done)
        );
        storm.count("reviews acknowledged and finished");
    }
    for row in view.runs(&Default::default(), u32::MAX).await.unwrap() {
        check_outcome(&mut view, &row).await;
        check_calls(&mut view, row.id, storm).await;
        if has_crashed(&mut view, row.id).await {
            storm.count("runs held for meeting five kills in a row");
        }
        storm.count(&format!(
            "runs: {}",
            row.verdict
                .map_or("superseded".to_owned(), |verdict| verdict.to_string())
        ));
    }
}

/// A fault may hold a run, which is then tried again. It may never turn the verdict.
async fn check_outcome(view: &mut View, row: &RunRow) {
    let diff = view
        .opened(row.id, gate::ledger::Texts::Load)
        .await
        .unwrap()
        .diff
        .text;
    let deserved = if diff.as_str().contains(sample::UNSAFE_LINE) {
        VerdictKind::Block
    } else {
        VerdictKind::Merge
    };
    match row.verdict {
        Some(VerdictKind::Hold) => assert!(
            row.latest_run != row.id || row.has_ended || has_crashed(view, row.id).await,
            "left on hold: {row:#?}"
        ),
        Some(verdict) => assert_eq!(verdict, deserved, "{row:#?}"),
        None => assert!(
            matches!(
                view.failed(row.id).await.unwrap(),
                Some(Failed::Superseded { .. })
            ),
            "{row:#?}"
        ),
    }
    assert!(
        !matches!(
            view.ending(row.id).await.unwrap(),
            Some(Ending::Bypassed { .. })
        ),
        "{row:#?}"
    );
}

/// A run that met five kills in a row, with no answer between them, is taken for their cause.
async fn has_crashed(view: &mut View, run: RunId) -> bool {
    let started = view.started(run, gate::ledger::Texts::Omit).await.unwrap();
    started.is_some_and(|started| started.case.has_crashed())
}

/// Only a call that failed is made again, and only by a later run.
async fn check_calls(view: &mut View, run: RunId, storm: &Storm) {
    let mut recorded = HashSet::new();
    for entry in view.record_of(run).await.unwrap() {
        let (call, prompt, is_answer) = match entry.body {
            Event::Answered(one) => {
                let is_answer = one.answer.reply.failure().is_none();
                (one.answer.call, one.prompt, is_answer)
            }
            Event::LookedUp(one) => (one.turn.call, one.prompt, true),
            _ => continue,
        };
        let Prompt {
            system,
            pack,
            question,
            turns,
            ..
        } = prompt;
        assert!(
            recorded.insert((call.clone(), turns.len())),
            "run {run} recorded {call:?} twice"
        );
        if is_answer {
            let asked = storm.last_asked(
                &call.model.to_string(),
                &format!("{system}{pack}{question}"),
                turns.len(),
            );
            assert!(
                asked.unwrap().as_millisecond() <= entry.at.as_millisecond(),
                "{call:?} of run {run} was made again"
            );
        }
        storm.count(if turns.is_empty() {
            "first turns recorded"
        } else {
            "turns after a lookup recorded"
        });
    }
}

pub async fn forge(Authors { stage, pulls, .. }: &Authors<'_>, storm: &Storm) {
    let fake = stage.fake().unwrap();
    assert_eq!(fake.repeated_merges(), [0; 0]);
    assert_eq!(stage.merges(1).await.len(), 1);
    for pull in pulls {
        let (number, merges) = (pull.number, stage.merges(pull.number).await);
        for (head, revision) in &pull.revisions {
            let is_through =
                merges.contains(head) || fake.states_of(head).contains(&CheckState::Success);
            assert!(
                !(revision.is_defective && is_through),
                "{revision:?} was let through"
            );
        }
        let (comments, inline) = (
            stage.comments(number).await,
            stage.inline_comments(number).await,
        );
        // One that was closed as soon as it turned red may have had no comment yet.
        assert!(
            comments.len() == 1 || (comments.is_empty() && pull.is_closed),
            "{comments:#?}"
        );
        assert!(inline.len() <= 1, "{inline:#?}");
        storm.count(if merges.is_empty() {
            "pull requests blocked"
        } else {
            "pull requests merged"
        });
    }
}
