//! Nobody keeps, or is given, more than an admin meant.

use empanel_gate::{Actor::Local, Edit, TokenLife, ledger::Purge};
use rules::{people::Role, report::RunState, settings::Settings};
use scripted::{Latch, sample, script};
use secrecy::ExposeSecret;

use crate::team::{DAY, PASSWORD, Team, asked, assert_refused, change};

#[tokio::test]
async fn a_token_warns_then_expires_and_ends_with_a_password_reset() {
    let team = Team::new().await;
    team.hire("ana", Role::Member).await;
    let people = &team.gate.people;
    let usual = people
        .create_token(&Local, "ana", "", TokenLife::default())
        .await
        .unwrap();
    let lasting = people
        .create_token(&Local, "ana", "", TokenLife::Unlimited)
        .await
        .unwrap();
    let warns = async |token: &secrecy::SecretString| {
        let bearer = team
            .gate
            .access
            .authenticate(token.expose_secret())
            .await
            .unwrap();
        bearer.map(|bearer| bearer.expires_soon.is_some())
    };
    assert_eq!(warns(&usual).await, Some(false));
    team.pass_seconds(360 * DAY);
    assert_eq!(warns(&usual).await, Some(true));
    team.pass_seconds(6 * DAY);
    assert_eq!(
        (warns(&usual).await, warns(&lasting).await),
        (None, Some(false))
    );

    people
        .reset_password(&Local, "ana", &PASSWORD.into())
        .await
        .unwrap();
    assert_eq!(warns(&lasting).await, None);
}

#[tokio::test]
async fn an_admins_browser_cannot_have_a_variable_or_a_file_sent_elsewhere() {
    let team = Team::new().await;
    let admin = team.hire("ada", Role::Admin).await;
    for secret in [
        "api_key_env = 'DATABASE_URL'",
        "api_key_file = '/run/secret'",
    ] {
        let settings = team.settings(&team.seats.seat("d", secret));
        let seat = settings
            .seats
            .iter()
            .find(|seat| &*seat.model == "d")
            .unwrap();
        assert_refused(
            team.gate
                .settings
                .save(&admin, &settings, "More", None)
                .await,
            "settings import",
        );
        assert_refused(
            team.gate.doctor.examine(&admin, seat).await,
            "settings import",
        );
        assert_refused(
            team.gate.doctor.offered_models(&admin, seat).await,
            "settings import",
        );
    }
    assert!(team.seats.calls().is_empty());
}

#[tokio::test]
async fn a_reserved_seat_sits_and_is_named_only_where_it_is_listed() {
    let team = Team::new().await;
    let (insider, outsider) = (
        team.hire("ida", Role::Member).await,
        team.hire("otto", Role::Member).await,
    );
    let seat = team.seats.seat("own", "reserved = true");
    team.configure(&format!(
        "{seat}[[repo]]\nname = 'vault'\nreaders = ['ida']\nseats = ['a', 'own']"
    ))
    .await;
    team.review(change("orders", sample::harmless(1))).await;
    assert!(team.seats.calls().iter().all(|call| call.model != "own"));
    for (actor, is_named) in [(insider, true), (outsider, false)] {
        let board = team
            .gate
            .study
            .scoreboard(&actor, &Default::default())
            .await
            .unwrap();
        assert_eq!(
            board.records.iter().any(|record| &*record.model == "own"),
            is_named
        );
    }
}

#[tokio::test]
async fn narrower_readers_shut_out_wider_approvers_and_widening_them_is_asked_first() {
    let team = Team::new().await;
    let admin = team.hire("ada", Role::Admin).await;
    team.hire("olga", Role::Operator).await;
    let wide = "[[repo]]\nname = 'team/*'\napprovers = ['olga']\n";
    let version = team
        .configure(&format!(
            "{wide}[[repo]]\nname = 'team/vault'\nreaders = []"
        ))
        .await;
    let store = &team.gate.settings;
    assert_eq!(
        store.readers_of(&admin, "team/vault").await.unwrap(),
        ["ada"]
    );

    let draft = team.settings(wide);
    let edit = |consent| Edit {
        draft: &draft,
        reason: "Tidy",
        based_on: version,
        consent,
    };
    let consent = asked(
        store.apply(&admin, edit(None)).await,
        "olga read team/vault",
    );
    store.apply(&admin, edit(consent)).await.unwrap();
}

#[tokio::test]
async fn two_admins_who_change_one_seats_model_get_a_clash_and_one_seat() {
    let team = Team::new().await;
    let base = team.gate.settings.current(&Local).await.unwrap();
    let with_model = |model: &str| {
        let mut settings: Settings = base.settings.clone();
        settings.seats[2].model = model.into();
        settings
    };
    team.save(&with_model("d")).await;
    let draft = with_model("e");
    team.insist(base.version, &draft, "is now d, and you have e")
        .await;
    assert_eq!(
        team.gate.settings.current(&Local).await.unwrap().settings,
        draft
    );

    let doubled = with_model("a");
    let edit = Edit {
        draft: &doubled,
        reason: "Another",
        based_on: base.version,
        consent: None,
    };
    assert_refused(team.gate.settings.apply(&Local, edit).await, "twice");
}

#[tokio::test]
async fn a_requested_drill_takes_no_run_that_its_operator_cannot_read() {
    let team = Team::new().await;
    let olga = team.hire("olga", Role::Operator).await;
    team.configure("[[repo]]\nname = 'shop'\nreaders = []")
        .await;
    team.review(change("orders", sample::fixed_diff())).await;
    team.seats.take_log();
    let _executor = team.serve();
    team.gate.study.request_drill(&olga, false).await.unwrap();
    team.until_idle().await;
    assert_eq!(team.seats.take_log(), [""; 0]);
}

#[tokio::test]
async fn a_purge_stops_a_run_that_would_store_the_text_again() {
    let team = Team::new().await;
    let never = Latch::default();
    team.seats
        .script_all(move |call| script::passes(call).held_by(&never));
    let _executor = team.serve();
    let run = team
        .submit(change(
            "door",
            sample::new_file("door.py", "WORD = 'swordfishcakes'"),
        ))
        .await;
    team.seats.until_called(3).await;
    let purge = async || {
        team.gate
            .upkeep
            .purge(&Local, Purge::Containing("swordfishcakes"), "Leaked")
            .await
            .unwrap()
    };
    assert!(purge().await > 0);
    assert_eq!(
        (team.report(run).await.state, purge().await),
        (RunState::Failed, 0)
    );
}

#[tokio::test]
async fn someone_who_has_left_the_provider_keeps_a_session_for_a_day_and_a_token_for_thirty() {
    let team = Team::new().await;
    team.hire("ana", Role::Member).await;
    let access = &team.gate.access;
    let session = access.sign_in("ana", &PASSWORD.into()).await.unwrap();
    let token = team
        .gate
        .people
        .create_token(&Local, "ana", "", TokenLife::Unlimited)
        .await
        .unwrap();
    // What a sign-in through the provider leaves.
    let now = team.ledger.now().as_millisecond();
    team.sql(&format!(
        "UPDATE password SET hash = '', vouched_at = {now}"
    ))
    .await
    .unwrap();

    for (days, has_session, has_token) in [(0, true, true), (1, false, true), (29, false, false)] {
        team.pass_seconds(days * DAY);
        assert_eq!(
            access.resume_session(&session).await.unwrap().is_some(),
            has_session
        );
        assert_eq!(
            access
                .authenticate(token.expose_secret())
                .await
                .unwrap()
                .is_some(),
            has_token
        );
    }
}

#[tokio::test]
async fn thousands_of_ungrounded_findings_are_not_kept() {
    let team = Team::new().await;
    let invented =
        |number| scripted::Finding::major("nowhere.py", &format!("call_{number}()"), "It fails");
    let invented = Vec::from_iter((0..6_000).map(invented));
    team.seats
        .script("a", move |call| match call.kind.as_str() {
            "review" => call.ballot(&invented),
            _ => script::passes(call),
        });
    let report = team.review(change("orders", sample::harmless(1))).await;
    assert_eq!(
        report.findings.len(),
        rules::limits::FINDINGS_KEPT_PER_REPLY
    );
    assert!(team.number("SELECT sum(length(body)) FROM entry").await < 200_000);
}
