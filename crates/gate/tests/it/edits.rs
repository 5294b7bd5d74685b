//! Two admins who edit the settings at once.

use empanel_gate::{Actor::Local, Edit, Error, Result};
use rules::settings::Settings;

use crate::team::{Team, assert_refused};

const GUARDED: &str = "[rule]\nhuman_paths = ['billing/']\n";

async fn apply(team: &Team, based_on: i64, tables: &str, overrules: Option<i64>) -> Result<i64> {
    let edit = Edit {
        draft: &team.settings(tables),
        reason: "Mine",
        based_on,
        overrules,
        disputed: Default::default(),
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
    let theirs = apply(
        &team,
        seen,
        "[rule]\nhuman_paths = ['billing/', 'auth/']\nstuck_after = 4",
        None,
    )
    .await
    .unwrap();
    let mine = format!("{GUARDED}stuck_after = 5");
    for overrules in [None, Some(seen)] {
        assert_refused(
            apply(&team, seen, &mine, overrules).await,
            "rule.stuck_after is now 4, and you have 5",
        );
    }
    apply(&team, seen, &mine, Some(theirs)).await.unwrap();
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
        let theirs = team.save(&theirs).await;
        let edit = |draft, overrules, disputed| Edit {
            draft,
            reason: "Mine",
            based_on: original.version,
            overrules,
            disputed,
        };

        let refusal = team
            .gate
            .settings
            .apply(&Local, edit(&mine, None, Default::default()))
            .await;
        let Err(Error::Unconfirmed { disputed, .. }) = refusal else {
            panic!("{refusal:?}")
        };
        team.gate
            .settings
            .apply(&Local, edit(&original.settings, Some(theirs), disputed))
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
    assert_refused(
        apply(&team, seen, &forge("127.0.0.1:2"), None).await,
        "identities of olga",
    );
    apply(&team, seen, &forge("127.0.0.1:2"), Some(seen))
        .await
        .unwrap();
}
