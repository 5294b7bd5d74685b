//! Who may read a repository, who decides in it, and which seats see it.

use empanel_gate::{Actor, Eligibility, Error, RunFilter, Submission};
use ledger::{Period, ScoreFilter};
use rules::{
    people::{Decision, Role},
    scoreboard::Count,
    settings::Settings,
};
use scripted::sample;

use crate::team::{Team, VOTERS, assert_refused, change, request};

const TABLES: &str = "[[team]]\nname = 'payments'\nmembers = ['olu']\n\
    [[repo]]\nname = 'acme/*'\nreaders = ['oda']\napprovers = ['@payments']\n";

fn to(repo: &str, diff: String) -> Submission {
    Submission {
        repo: repo.into(),
        ..change("orders", diff)
    }
}

/// With an approver, a reader and an outsider, who are all operators.
async fn staffed(more: &str) -> (Team, [Actor; 3]) {
    let team = Team::watchful().await;
    let people = [
        team.hire("olu", Role::Operator).await,
        team.hire("oda", Role::Operator).await,
        team.hire("otto", Role::Operator).await,
    ];
    team.configure(&format!("{TABLES}{more}")).await;
    (team, people)
}

/// Everything that `actor` is told of many runs at once.
async fn told(team: &Team, actor: &Actor) -> String {
    let gate = &team.gate;
    let search = RunFilter {
        search: Some("orders".into()),
        ..RunFilter::default()
    };
    let (raised, model) = (Count::Raised.into(), "a".into());
    let behind = gate
        .study
        .behind(actor, &model, &raised, &ScoreFilter::default(), None, 50)
        .await
        .unwrap();
    let (counters, _, waiting) = gate.upkeep.measurements(actor).await.unwrap();
    let audit = gate.upkeep.audit_log(actor, None, 50).await.unwrap();
    format!(
        "{:#?}",
        (
            gate.runs
                .history(actor, &RunFilter::default(), 50)
                .await
                .unwrap()
                .runs,
            gate.runs.history(actor, &search, 50).await.unwrap().runs,
            (
                gate.runs.facets(actor).await.unwrap().repos,
                gate.runs.authors(actor).await.unwrap()
            ),
            (
                gate.decisions
                    .inbox(actor, &Default::default(), None, 0, 50)
                    .await
                    .unwrap()
                    .waiting
                    .len(),
                waiting,
                counters
            ),
            gate.decisions.spot_checks(actor).await.unwrap(),
            gate.study
                .scoreboard(actor, &ScoreFilter::default())
                .await
                .unwrap()
                .records,
            gate.study
                .compare(actor, &model, &"b".into())
                .await
                .unwrap()
                .0,
            (
                behind.len(),
                audit.iter().map(|entry| entry.seq).collect::<Vec<_>>()
            ),
            gate.overview
                .figures(actor, &Period::default())
                .await
                .unwrap()
                .overview,
        )
    )
}

#[tokio::test]
async fn nothing_that_an_outsider_is_told_changes_with_a_hidden_repository() {
    // With more shown than hidden, sums are made by subtraction.
    for shown in [1, 3] {
        let (team, [olu, _, otto]) = staffed("").await;
        for number in 0..shown {
            team.review(to(&format!("open/{number}"), sample::diff()))
                .await;
        }
        let (before, inside) = (told(&team, &otto).await, told(&team, &olu).await);
        let mut hidden = to("ACME/vault", sample::diff());
        hidden.author = Some("insider".into());
        let run = team.review(hidden).await.id;
        team.gate
            .decisions
            .appeal(&olu, run, "It is a constant")
            .await
            .unwrap();
        team.configure(&format!(
            "{TABLES}[[repo]]\nname = 'acme/vault'\nrule.audit = false"
        ))
        .await;

        assert_eq!(told(&team, &otto).await, before);
        assert_ne!(told(&team, &olu).await, inside);
        assert!(matches!(
            team.gate.runs.report(&otto, run).await,
            Err(Error::NotFound(_))
        ));
        let named = ScoreFilter {
            repo: Some("acme/vault".into()),
            ..ScoreFilter::default()
        };
        let records = team
            .gate
            .study
            .scoreboard(&otto, &named)
            .await
            .unwrap()
            .records;
        assert!(
            records
                .iter()
                .all(|record| record.count(Count::Ballots) == 0)
        );
        for repo in ["acme/vault", " Acme/new "] {
            assert_refused(
                team.gate
                    .reviews
                    .submit(&otto, to(repo, sample::diff()))
                    .await,
                "may not submit",
            );
        }
        team.assert_intact().await;
    }
}

#[tokio::test]
async fn only_approvers_and_admins_decide() {
    let (team, [olu, oda, otto]) = staffed("").await;
    team.hire("root", Role::Admin).await;
    let run = team.review(to("acme/vault", sample::diff())).await.id;
    let decide = async |actor| {
        team.gate
            .decisions
            .decide(actor, run, &request(Decision::Overturn))
            .await
    };
    assert!(matches!(decide(&otto).await, Err(Error::NotFound(_))));
    assert_refused(decide(&oda).await, "approvers");
    let eligibility = team.gate.runs.detail(&oda, run).await.unwrap().eligibility;
    assert!(matches!(eligibility, Eligibility::MayNot { others, .. } if others == ["olu", "root"]));
    assert!(decide(&olu).await.unwrap().approved);
}

#[tokio::test]
async fn each_key_comes_from_the_most_exact_entry_that_states_it() {
    let more = "[[repo]]\nname = 'acme/pay-*'\nseats = ['a', 'b']\n[[repo]]\nname = 'acme/pay-docs'\nreaders = ['otto']\n";
    let (team, [_, oda, otto]) = staffed(more).await;
    for (repo, voters, reader, other) in [
        ("acme/pay-api", 2, &oda, &otto),
        ("acme/pay-docs", 2, &otto, &oda),
        ("acme/team/shop", 3, &oda, &otto),
    ] {
        let report = team.review(to(repo, sample::diff())).await;
        team.gate
            .study
            .drill(&Actor::Local, None, false)
            .await
            .unwrap();
        assert_eq!(report.ballots.len(), voters, "{repo}");
        assert_eq!(
            team.seats
                .take_log()
                .iter()
                .any(|call| call.ends_with(":c")),
            voters == 3
        );
        assert!(team.gate.runs.report(reader, report.id).await.is_ok());
        assert!(team.gate.runs.report(other, report.id).await.is_err());
    }
}

#[tokio::test]
async fn a_mistake_is_refused_by_name() {
    let (team, _) = staffed("").await;
    for (tables, words) in [
        (
            "[[repo]]\nname = 'x'\nreaders = ['@nobody']",
            "repo x: readers: no team is named @nobody",
        ),
        (
            "[[repo]]\nname = 'x'\napprovers = ['zed']",
            "repo x: approvers: no account is named zed",
        ),
        (
            "[[team]]\nname = 't'\nmembers = ['zed']",
            "team t: members: no account is named zed",
        ),
        (
            "[[repo]]\nname = 'x'\nseats = ['a', 'z']",
            "no seat has the model z",
        ),
        (
            "[[repo]]\nname = 'x'\nseats = ['a']",
            "has 1 voter, which is below its quorum of 2",
        ),
        (
            "[rule]\nquorum = 3\n[[repo]]\nname = 'x'\nseats = ['a', 'b']",
            "below its quorum of 3",
        ),
        (
            "[[repo]]\nname = 'acme/*'\n[[repo]]\nname = '*/shop'",
            "it ties with */shop",
        ),
    ] {
        let draft = Settings::parse_draft(&(team.seats.settings(&VOTERS) + tables)).unwrap();
        assert_refused(
            team.gate
                .settings
                .save(&Actor::Local, &draft, "Try", None)
                .await,
            words,
        );
    }
    team.configure("[[repo]]\nname = 'acme/*'\n[[repo]]\nname = 'beta/*'")
        .await;
    let exception = "[[repo]]\nname = 'acme/*'\nforge = 'g'\nmode = 'merge'\n[[repo]]\nname = 'acme/vault'\nmode = 'observe'";
    assert_eq!(
        Settings::parse_draft(exception).unwrap_err().key,
        "repo.acme/vault.mode"
    );
}

/// Adds runs like the first to `repo`, with no scores, until there are `last` in all.
async fn pad(team: &Team, repo: &str, last: u32) {
    let same = "change, content, prompt_version, policy, title, author, files, added, removed, opened_at, state, verdict";
    let runs = format!(
        "WITH RECURSIVE more (number) AS (SELECT max(id) + 1 FROM run UNION SELECT number + 1 FROM more WHERE number < {last})
         INSERT INTO run (id, repo, {same}) SELECT number, '{repo}', {same} FROM more, run WHERE id = 1"
    );
    team.sql(&runs).await.unwrap();
}

#[tokio::test]
async fn a_confined_comparison_reaches_past_many_runs_that_the_models_did_not_share() {
    let (team, [_, _, otto]) = staffed("").await;
    team.review(to("open", sample::harmless(1))).await;
    team.review(to("acme/vault", sample::harmless(2))).await;
    team.review(to("open", sample::harmless(3))).await;
    pad(&team, "open", 1_200).await;

    let ballots = async |actor| {
        let (a, b) = ("a".into(), "b".into());
        let (records, _) = team.gate.study.compare(actor, &a, &b).await.unwrap();
        records.map(|record| record.count(Count::Ballots))
    };
    assert_eq!(ballots(&otto).await, [2, 2]);
    assert_eq!(ballots(&Actor::Local).await, [3, 3]);
}

#[tokio::test]
async fn a_confined_reader_is_offered_spot_checks_from_the_latest_two_thousand() {
    let (team, [_, _, otto]) = staffed("").await;
    team.review(to("open", sample::harmless(1))).await;
    for (drawn, offered) in [(2_000, 1), (2_001, 0)] {
        pad(&team, "acme/vault", drawn).await;
        team.sql("INSERT OR IGNORE INTO spot_check SELECT id FROM run")
            .await
            .unwrap();
        let checks = team.gate.decisions.spot_checks(&otto).await.unwrap();
        assert_eq!(checks.len(), offered);
    }
}
