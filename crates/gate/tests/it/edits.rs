//! Two admins who edit the settings at once.

use empanel_gate::{Actor::Local, Edit, Result};
use rules::settings::{Consent, Seat, Settings};

use crate::team::{Team, asked};

const GUARDED: &str = "[rule]\nhuman_paths = ['billing/']\n";

async fn apply(team: &Team, based_on: i64, tables: &str, consent: Option<Consent>) -> Result<i64> {
    let edit = Edit {
        draft: &team.settings(tables),
        reason: "Mine",
        based_on,
        consent,
    };
    team.gate.settings.apply(&Local, edit).await
}

async fn in_force(team: &Team) -> Settings {
    team.gate.settings.current(&Local).await.unwrap().settings
}

#[tokio::test]
async fn only_what_each_changed_is_applied() {
    let seat = |team: &Team, model| team.seats.seat(model, "role = 'trial'");
    let team = Team::new().await;
    for (theirs, mine, both) in [
        (
            "[rule]\nhuman_paths = ['billing/', 'auth/']".to_owned(),
            format!("{GUARDED}quorum = 3"),
            "[rule]\nhuman_paths = ['billing/', 'auth/']\nquorum = 3".to_owned(),
        ),
        (
            "[rule]\nhuman_paths = ['billing/', 'auth/']".to_owned(),
            "[rule]\nhuman_paths = ['keys/']".to_owned(),
            "[rule]\nhuman_paths = ['auth/', 'keys/']".to_owned(),
        ),
        (
            format!("{GUARDED}[[repo]]\nname = 'shop'\nrule.audit = false"),
            format!("{GUARDED}[[repo]]\nname = 'shop'\nrule.quorum = 3"),
            format!("{GUARDED}[[repo]]\nname = 'shop'\nrule = {{ audit = false, quorum = 3 }}"),
        ),
        (
            "[rule]\nhuman_paths = ['billing/', 'auth/']".to_owned(),
            format!("{GUARDED}[[repo]]\nname = 'shop'\nrule.human_paths = ['keys/']"),
            "[rule]\nhuman_paths = ['billing/', 'auth/']\n".to_owned()
                + "[[repo]]\nname = 'shop'\nrule.human_paths = ['keys/']",
        ),
        (
            seat(&team, "d") + GUARDED,
            seat(&team, "e") + GUARDED,
            seat(&team, "d") + &seat(&team, "e") + GUARDED,
        ),
    ] {
        let seen = team.configure(GUARDED).await;
        apply(&team, seen, &theirs, None).await.unwrap();
        apply(&team, seen, &mine, None).await.unwrap();
        assert_eq!(in_force(&team).await, team.settings(&both), "{mine}");
    }
}

#[tokio::test]
async fn a_clash_shows_both_values_and_saving_again_replaces_only_that_one() {
    let team = Team::new().await;
    let seen = team.configure(GUARDED).await;
    let mine = format!("{GUARDED}stuck_after = 5");
    let mut consent = None;
    // A yes to the first of their values is none to the second.
    for theirs in [6, 4] {
        team.configure(&format!(
            "[rule]\nhuman_paths = ['billing/', 'auth/']\nstuck_after = {theirs}"
        ))
        .await;
        let clash = format!("rule.stuck_after is now {theirs}, and you have 5");
        consent = asked(apply(&team, seen, &mine, consent).await, &clash);
    }
    apply(&team, seen, &mine, consent).await.unwrap();
    assert_eq!(
        in_force(&team).await,
        team.settings("[rule]\nhuman_paths = ['billing/', 'auth/']\nstuck_after = 5")
    );
}

#[tokio::test]
async fn several_patterns_on_one_line_are_each_a_pattern() {
    let team = Team::new().await;
    for (line, patterns) in [
        ("billing/, auth/", &["billing/", "auth/"][..]),
        ("billing/,auth/", &["billing/", "auth/"]),
        ("*.pem *.key", &["*.pem", "*.key"]),
        ("Makefile; deploy.sh", &["Makefile", "deploy.sh"]),
        ("*.{pem,key}", &["*.{pem,key}"]),
        ("old notes/", &["old notes/"]),
        ("Node.js docs/", &["Node.js docs/"]),
        ("docs/old notes/", &["docs/old notes/"]),
        ("* copy*", &["* copy*"]),
        ("a,b.txt", &["a,b.txt"]),
        ("a/, !b/", &["a/", "!b/"]),
        ("a.rs,b.rs", &["a.rs", "b.rs"]),
        ("billing/ auth/keys.rs", &["billing/", "auth/keys.rs"]),
    ] {
        let settings = team.settings(&format!("[rule]\nhuman_paths = ['{line}']"));
        assert_eq!(Vec::from(settings.rule.human_paths.unwrap()), patterns);
    }
}

#[tokio::test]
async fn the_audit_log_says_what_changed_and_gives_values_only_to_an_admin() {
    let team = Team::new().await;
    team.configure(GUARDED).await;
    team.configure("[rule]\nhuman_paths = ['auth/']\nquorum = 3")
        .await;
    let member = team.hire("ana", rules::people::Role::Member).await;
    team.gate
        .people
        .set_role(&Local, "ana", rules::people::Role::Operator)
        .await
        .unwrap();
    let entries = team.gate.upkeep.audit_log(&Local, None, 20).await.unwrap();
    let told = async |actor| {
        team.gate
            .upkeep
            .changes_in(actor, &entries)
            .await
            .unwrap()
            .concat()
            .join("\n")
    };

    let (all, some) = (told(&Local).await, told(&member).await);
    for change in [
        "rule.quorum: from 2 to 3",
        "rule.human_paths: added auth/; removed billing/",
        "from member to operator",
    ] {
        assert!(all.contains(change), "{all}");
    }
    assert!(
        some.contains("rule.human_paths") && !some.contains("auth/"),
        "{some}"
    );
}

#[tokio::test]
async fn after_a_clash_the_value_that_both_started_from_can_be_saved() {
    type Change = fn(&mut Settings, u32);
    let changes: [Change; 2] = [
        |settings, number| settings.seats[2].timeout_secs = number,
        |settings, number| settings.seats[2].model = format!("model-{number}").into(),
    ];
    for change in changes {
        let team = Team::new().await;
        let original = team.gate.settings.current(&Local).await.unwrap();
        let [theirs, mine] = [40, 50].map(|number| {
            let mut settings = original.settings.clone();
            change(&mut settings, number);
            settings
        });
        team.save(&theirs).await;
        let edit = |draft, consent| Edit {
            draft,
            reason: "Mine",
            based_on: original.version,
            consent,
        };

        let consent = asked(
            team.gate.settings.apply(&Local, edit(&mine, None)).await,
            "Someone else",
        );
        team.gate
            .settings
            .apply(&Local, edit(&original.settings, consent))
            .await
            .unwrap();
        assert_eq!(in_force(&team).await, original.settings);
    }
}

#[tokio::test]
async fn a_forges_new_address_names_those_whose_identities_it_voids() {
    let team = Team::new().await;
    let forge = |host| {
        format!(
            "[[forge]]\nname = 'git'\nkind = 'gitea'\nurl = 'http://{host}'\ntoken_env = 'TOKEN'"
        )
    };
    let seen = team.configure(&forge("127.0.0.1:1")).await;
    team.hire("olga", rules::people::Role::Operator).await;
    team.gate
        .people
        .add_forge_identity(&Local, "olga", "git", 7)
        .await
        .unwrap();
    let consent = asked(
        apply(&team, seen, &forge("127.0.0.1:2"), None).await,
        "identities of olga",
    );
    apply(&team, seen, &forge("127.0.0.1:2"), consent)
        .await
        .unwrap();
}

#[tokio::test]
async fn going_back_to_a_version_that_more_people_can_read_asks_first() {
    let team = Team::new().await;
    team.hire("max", rules::people::Role::Member).await;
    let open = team.configure("[[repo]]\nname = 'shop'").await;
    let closed = team
        .configure("[[repo]]\nname = 'shop'\nreaders = []")
        .await;
    let revert = async |consent| {
        team.gate
            .settings
            .revert(&Local, open, "Back", Some(closed), consent)
            .await
    };
    let consent = asked(revert(None).await, "newly let max read shop");
    assert_eq!(revert(consent).await.unwrap(), closed + 1);
}

#[tokio::test]
async fn a_yes_to_one_new_reader_is_none_to_another() {
    let team = Team::new().await;
    for name in ["max", "mia"] {
        team.hire(name, rules::people::Role::Member).await;
    }
    let seen = team
        .configure("[[repo]]\nname = 'shop'\nreaders = []")
        .await;
    let to_mia = asked(
        apply(
            &team,
            seen,
            "[[repo]]\nname = 'shop'\nreaders = ['mia']",
            None,
        )
        .await,
        "let mia read",
    );
    asked(
        apply(&team, seen, "[[repo]]\nname = 'shop'", to_mia).await,
        "max",
    );
}

#[tokio::test]
async fn editing_a_seat_that_someone_has_replaced_adds_no_voter() {
    let team = Team::new().await;
    let seen = team.gate.settings.current(&Local).await.unwrap();
    let [mut theirs, mut mine] = [seen.settings.clone(), seen.settings];
    theirs.seats[2].model = "d".into();
    mine.seats[2].timeout_secs = 50;
    team.save(&theirs).await;
    team.insist(seen.version, &mine, "is now d, and you have c.")
        .await;
    assert_eq!(in_force(&team).await, mine);
}

#[tokio::test]
async fn two_admins_can_both_replace_a_seat_that_a_repository_lists() {
    let team = Team::new().await;
    let listed = "[[repo]]\nname = 'shop'\nseats = ['a', 'b', 'c']";
    let (seen, original) = (team.configure(listed).await, team.settings(listed));
    let [theirs, mine] = ["theirs", "mine"].map(|model| {
        let mut settings = original.clone();
        let seat = Seat {
            model: model.into(),
            ..settings.seats[0].clone()
        };
        settings.replace_seat(0, seat);
        settings
    });
    team.save(&theirs).await;
    team.insist(seen, &mine, "is now theirs").await;
    let saved = in_force(&team).await;
    assert_eq!(saved.seats_for(Some("shop")).len(), 3);
    assert!(!saved.to_toml().contains("theirs"));
}

#[tokio::test]
async fn an_auditor_that_takes_another_teams_model_lets_that_voter_in_nowhere() {
    let team = Team::new().await;
    let tables = team.seats.seat("x", "reserved = true")
        + &team.seats.seat("a", "role = 'auditor'")
        + "[[repo]]\nname = 'shop'\nseats = ['a', 'b', 'c']";
    let mut settings = team.settings(&tables);
    let auditor = Seat {
        model: "x".into(),
        ..settings.seats[4].clone()
    };
    settings.replace_seat(4, auditor);
    assert!(
        settings
            .seats_for(Some("shop"))
            .iter()
            .all(|seat| &*seat.model != "x")
    );
}
