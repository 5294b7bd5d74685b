//! Accounts, sign-in and tokens.

use empanel_gate::{Actor, Error, NewAccount};
use rules::people::Role;
use secrecy::ExposeSecret;

use crate::team::{PASSWORD, Team, assert_refused};

#[tokio::test]
async fn a_bad_account_is_refused_by_field() {
    let team = Team::new().await;
    team.hire("ana", Role::Member).await;
    for (name, email, password, refusal) in [
        ("ANA", "a@example.com", PASSWORD, "name: ana is taken"),
        ("bo b", "b@example.com", PASSWORD, "name: must be"),
        ("bo", "nowhere", PASSWORD, "email: nowhere is not"),
        ("bo", "b@example.com", "short", "password: must be 10 to"),
    ] {
        let (name, emails, password) = (name.into(), vec![email.into()], Some(password.into()));
        let account = NewAccount {
            name,
            role: Role::Member,
            emails,
            password,
        };
        assert_refused(
            team.gate.people.add_account(&Actor::Local, account).await,
            refusal,
        );
    }
}

#[tokio::test]
async fn a_wrong_password_an_unknown_name_and_a_service_are_refused_alike() {
    let team = Team::new().await;
    team.hire("ana", Role::Member).await;
    team.hire("bot", Role::Service).await;
    for (name, password) in [
        ("ana", "not her password"),
        ("nobody", PASSWORD),
        ("bot", ""),
    ] {
        assert_refused(
            team.gate.access.sign_in(name, &password.into()).await,
            "The name or the password is wrong.",
        );
    }
    team.gate
        .access
        .sign_in(" Ana ", &PASSWORD.into())
        .await
        .unwrap();
}

#[tokio::test]
async fn guessing_is_throttled_for_longer_each_time_and_forgotten_in_the_end() {
    let team = Team::new().await;
    team.hire("ana", Role::Member).await;
    let sign_in = async |password: &str| team.gate.access.sign_in("ana", &password.into()).await;
    let guesses = futures_util::future::join_all((0..8).map(|_| sign_in("a guess"))).await;
    assert_eq!(
        guesses
            .iter()
            .filter(|guess| matches!(guess, Err(Error::Unauthenticated(_))))
            .count(),
        5
    );
    assert_refused(sign_in(PASSWORD).await, "in 30 seconds");

    team.pass_seconds(30);
    assert_refused(sign_in("a guess").await, "wrong");
    assert_refused(sign_in(PASSWORD).await, "in 60 seconds");

    team.pass_seconds(3_600);
    assert_refused(sign_in("a guess").await, "wrong");
    sign_in(PASSWORD).await.unwrap();
}

#[tokio::test]
async fn disabling_stops_tokens_and_ends_sessions_for_good() {
    let team = Team::new().await;
    let (ana, gate) = (team.hire("ana", Role::Member).await, &team.gate);
    let session = gate.access.sign_in("ana", &PASSWORD.into()).await.unwrap();
    let token = gate
        .people
        .create_token(&ana, "ana", "laptop", Default::default())
        .await
        .unwrap();

    gate.people
        .set_disabled(&Actor::Local, "ana", true)
        .await
        .unwrap();
    assert_eq!(
        gate.access
            .authenticate(token.expose_secret())
            .await
            .unwrap(),
        None
    );
    assert_refused(gate.access.sign_in("ana", &PASSWORD.into()).await, "wrong");
    gate.people
        .set_disabled(&Actor::Local, "ana", false)
        .await
        .unwrap();
    assert_eq!(gate.access.resume_session(&session).await.unwrap(), None);
}

#[tokio::test]
async fn a_new_password_needs_the_old_and_ends_other_sessions() {
    let team = Team::new().await;
    let (ana, gate, new) = (
        team.hire("ana", Role::Member).await,
        &team.gate,
        "a much better one".into(),
    );
    let elsewhere = gate.access.sign_in("ana", &PASSWORD.into()).await.unwrap();

    assert_refused(
        gate.people
            .change_password(&ana, &"a guess".into(), &new)
            .await,
        "current: is not your password",
    );
    let here = gate
        .people
        .change_password(&ana, &PASSWORD.into(), &new)
        .await
        .unwrap();
    assert_eq!(gate.access.resume_session(&here).await.unwrap(), Some(ana));
    assert_eq!(gate.access.resume_session(&elsewhere).await.unwrap(), None);
}

#[tokio::test]
async fn a_token_is_its_holders_to_revoke_and_carries_no_privilege() {
    let team = Team::new().await;
    let (ana, bo, gate) = (
        team.hire("ana", Role::Admin).await,
        team.hire("bo", Role::Operator).await,
        &team.gate,
    );
    let token = gate
        .people
        .create_token(&ana, "ana", "CI", Default::default())
        .await
        .unwrap();
    let bearer = gate
        .access
        .authenticate(token.expose_secret())
        .await
        .unwrap()
        .unwrap()
        .actor;
    let id = gate.people.tokens(&ana).await.unwrap()[0].id;

    assert_refused(gate.settings.current(&bearer).await, "never a token");
    assert_refused(
        gate.people
            .create_token(&bearer, "ana", "another", Default::default())
            .await,
        "never a token",
    );
    assert_refused(
        gate.people
            .create_token(&bo, "ana", "borrowed", Default::default())
            .await,
        "needs the admin role",
    );
    assert_refused(
        gate.people.revoke_token(&bo, id).await,
        "needs the admin role",
    );
    assert_eq!(gate.people.tokens(&bo).await.unwrap(), []);
    gate.people.revoke_token(&ana, id).await.unwrap();
    assert_eq!(
        gate.access
            .authenticate(token.expose_secret())
            .await
            .unwrap(),
        None
    );
}

#[tokio::test]
async fn the_last_admin_stays() {
    let team = Team::new().await;
    let (ana, gate) = (team.hire("ana", Role::Admin).await, &team.gate);
    assert_refused(
        gate.people.set_role(&ana, "ana", Role::Operator).await,
        "only admin",
    );
    assert_refused(
        gate.people.set_disabled(&ana, "ana", true).await,
        "only admin",
    );

    let bo = team.hire("bo", Role::Admin).await;
    let (first, second) = tokio::join!(
        gate.people.set_disabled(&ana, "bo", true),
        gate.people.set_disabled(&bo, "ana", true)
    );
    assert_ne!(first.is_ok(), second.is_ok());
}

#[tokio::test]
async fn the_set_up_link_works_once() {
    let team = Team::new().await;
    let code = team.gate.access.setup_code().await.unwrap().unwrap();
    let set_up = async |code, name| {
        team.gate
            .people
            .set_up(code, name, Vec::new(), &PASSWORD.into())
            .await
    };

    assert_refused(set_up("", "eve").await, "not valid");
    let (first, second) = tokio::join!(set_up(code, "ana"), set_up(code, "bo"));
    assert_ne!(first.is_ok(), second.is_ok());
    assert_refused(set_up(code, "eve").await, "not valid");
}
