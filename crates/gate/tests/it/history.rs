//! Filtering, searching and paging past runs.

use empanel_gate::{Actor, RunFilter, Submission};
use jiff::Timestamp;
use rules::VerdictKind;
use scripted::sample;

use crate::team::{DAY, Team, change};

/// Three runs on three days from 2 March: a block by Ana, a merge in another repository, and a
/// merge with a fourth seat.
async fn three_days() -> Team {
    let team = Team::watchful().await;
    team.review(Submission {
        author_emails: vec!["ana@example.com".into()],
        ..change("orders", sample::diff())
    })
    .await;
    team.pass_seconds(DAY);
    let mut elsewhere = Submission {
        repo: "blog".into(),
        ..change("paging", sample::harmless(1))
    };
    elsewhere.background.title = "Shorten the café menu".into();
    team.review(elsewhere).await;
    team.pass_seconds(DAY);
    team.configure(&team.seats.seat("d", "")).await;
    team.review(change("limits", sample::harmless(2))).await;
    team
}

async fn found(team: &Team, narrow: impl FnOnce(&mut RunFilter)) -> Vec<i64> {
    let mut filter = RunFilter::default();
    narrow(&mut filter);
    team.gate
        .runs
        .history(&Actor::Local, &filter, 50)
        .await
        .unwrap()
        .runs
        .iter()
        .map(|row| row.id.0)
        .collect()
}

fn march(day: u8) -> Option<Timestamp> {
    Some(format!("2026-03-{day:02}T00:00:00Z").parse().unwrap())
}

#[tokio::test]
async fn filters_narrow_alone_and_together() {
    let team = three_days().await;
    assert_eq!(found(&team, |_| {}).await, [3, 2, 1]);
    assert_eq!(found(&team, |f| f.repo = Some("SHOP".into())).await, [3, 1]);
    assert_eq!(
        found(&team, |f| f.verdict = Some(VerdictKind::Merge)).await,
        [3, 2]
    );
    assert_eq!(
        found(&team, |f| f.author = Some("Ana@example.com".into())).await,
        [1]
    );
    assert_eq!(found(&team, |f| f.model = Some("d".into())).await, [3]);
    assert_eq!(
        found(&team, |f| (f.since, f.until) = (march(3), march(4))).await,
        [2]
    );
    assert_eq!(found(&team, |f| f.since = march(9)).await, [0; 0]);
    assert_eq!(
        found(&team, |f| (f.model, f.repo) =
            (Some("a".into()), Some("blog".into())))
        .await,
        [2]
    );
    assert_eq!(
        found(&team, |f| (f.search, f.since) =
            (Some("shop".into()), march(3)))
        .await,
        [3]
    );

    let facets = team.gate.runs.facets(&Actor::Local).await.unwrap();
    assert_eq!(
        (facets.repos.join(" "), facets.models.join(" ")),
        ("blog shop".into(), "a b c d".into())
    );
}

#[tokio::test]
async fn search_finds_titles_paths_and_claims_and_has_no_syntax() {
    let team = three_days().await;
    for (words, runs) in [
        ("CAFE short", &[2][..]),
        ("src/limit_2.py", &[3]),
        ("inject", &[1]),
        ("SRC/Lim", &[3, 2]),
        ("s", &[3, 2, 1]),
        ("café,", &[2]),
        ("injection - sql", &[1]),
        ("menu OR injection", &[]),
        ("title:menu", &[]),
        ("\"menu", &[2]),
        ("NEAR( * ^ '", &[]),
        (" ", &[3, 2, 1]),
        ("=>", &[]),
        ("#3", &[3]),
        ("run 1", &[1]),
    ] {
        assert_eq!(
            found(&team, |f| f.search = Some(words.into())).await,
            runs,
            "{words}"
        );
    }
}

#[tokio::test]
async fn a_new_run_does_not_disturb_the_next_page() {
    let team = three_days().await;
    let first = team
        .gate
        .runs
        .history(&Actor::Local, &RunFilter::default(), 2)
        .await
        .unwrap();
    team.submit(change("late", sample::harmless(3))).await;

    let rest = RunFilter {
        before: first.next,
        ..Default::default()
    };
    let second = team
        .gate
        .runs
        .history(&Actor::Local, &rest, 2)
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(first.runs.iter().chain(&second.runs).map(|row| row.id.0)),
        [3, 2, 1]
    );
    assert_eq!(second.next, None);
}

#[tokio::test]
async fn search_finds_words_in_text_that_has_no_spaces() {
    let team = Team::new().await;
    for (number, title) in ["修复订单查询的注入漏洞", "ページ送りを直すfix"]
        .into_iter()
        .enumerate()
    {
        let mut titled = change(title, sample::harmless(number));
        titled.background.title = title.into();
        team.review(titled).await;
    }
    for (words, runs) in [
        ("订单", &[1][..]),
        ("注入 查询", &[1]),
        ("单订", &[]),
        ("送り", &[2]),
        ("fix", &[2]),
    ] {
        assert_eq!(
            found(&team, |f| f.search = Some(words.into())).await,
            runs,
            "{words}"
        );
    }
}
