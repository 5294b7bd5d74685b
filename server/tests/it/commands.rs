//! The commands that set Empanel up and look after it.

use scripted::{Reply, sample, script};

use crate::machine::{Machine, PASSWORD, finish};

#[tokio::test]
async fn init_lists_the_models_and_then_leads_to_a_first_review() {
    let machine = Machine::bare().await;
    machine.seats.script("small", script::passes);
    machine.seats.script("large", script::passes);
    let init = format!("init vllm --base-url {}", machine.seats.base_url());

    assert_eq!(machine.run(&init).await.exits(2), "large\nsmall\n");
    machine
        .run(&format!("{init} --model small"))
        .await
        .assert_refused("at least two voters");
    let init = format!("{init} --model small --model large");
    machine.run(&init).await.exits(0);
    machine
        .run(&init)
        .await
        .assert_refused("empanel.toml exists already");
    machine
        .pipe(&sample::fixed_diff(), "review --diff -")
        .await
        .exits(0);
}

#[tokio::test]
async fn doctor_says_which_seat_is_unwell_and_how() {
    let machine = Machine::new().await;
    assert!(!machine.run("doctor").await.exits(0).contains("FAIL"));

    machine.seats.script("b", |_| Reply::raw(503, "{}"));
    machine.seats.script("c", |_| Reply::text("LGTM"));
    let ran = machine.run("doctor").await;
    let failures = ran
        .exits(1)
        .lines()
        .filter_map(|line| line.strip_prefix("  FAIL")?.split_whitespace().next());
    assert_eq!(Vec::from_iter(failures), ["reachable", "schema"]);
    // One in the first check, and four in the second: a review would keep trying for a minute.
    let calls = machine.seats.calls();
    assert_eq!(calls.iter().filter(|call| call.model == "b").count(), 5);
}

#[tokio::test]
async fn a_settings_file_in_the_folder_is_pointed_out_and_never_used_unasked() {
    let machine = Machine::bare().await;
    machine.write(
        "empanel.toml",
        machine.seats.settings(&["theirs", "also-theirs"]),
    );
    machine
        .run("doctor")
        .await
        .assert_refused("--config empanel.toml");
    machine
        .pipe(&sample::diff(), "review --diff -")
        .await
        .assert_refused("--config empanel.toml");

    machine.run("settings import panel.toml").await.exits(0);
    assert!(
        machine
            .run("doctor")
            .await
            .err
            .contains("differ from empanel.toml")
    );
    assert!(!machine.seats.take_log().concat().contains("theirs"));
}

#[tokio::test]
async fn exported_settings_import_as_the_same_version() {
    let machine = Machine::bare().await;
    machine
        .run("settings export")
        .await
        .assert_refused("no settings are stored yet");
    machine.run("settings import panel.toml").await.exits(0);

    let exported = machine.run("settings export").await.out;
    assert_eq!(
        machine.pipe(&exported, "settings import -").await.err,
        "Settings version 1 is in force.\n"
    );
    machine
        .pipe(
            &exported.replace("[rule]", "[rule]\nquorum = 1"),
            "settings import -",
        )
        .await
        .assert_refused("rule.quorum");
    assert_eq!(machine.run("settings export").await.out, exported);
}

#[tokio::test]
async fn accounts_and_tokens_are_managed_by_name() {
    let machine = Machine::bare().await;
    machine.hire("ana", "admin").await;
    assert!(machine.hire("ci", "service").await.starts_with("empanel_"));
    machine
        .pipe("short", "user add bo --role member")
        .await
        .assert_refused("password: must be 10");
    machine
        .pipe(PASSWORD, "user add Ana --role member")
        .await
        .assert_refused("ana is taken");
    machine
        .run("user disable ana")
        .await
        .assert_refused("the only admin");
    machine
        .run("token create bo")
        .await
        .assert_refused("no account named bo");

    machine.run("token revoke 1").await.exits(0);
    assert!(
        machine
            .run("token list")
            .await
            .exits(0)
            .starts_with("2\tci\t")
    );
    machine.run("user disable ci").await.exits(0);
    let users = "ana\tadmin\tactive\tana@example.com\nci\tservice\tdisabled\tci@example.com\n";
    assert_eq!(machine.run("user list").await.exits(0), users);
    assert!(!machine.run("token list").await.exits(0).contains("\tci\t"));
}

#[tokio::test]
async fn verify_passes_after_upkeep_and_fails_on_a_damaged_file() {
    let machine = Machine::bare().await;
    machine
        .run("verify")
        .await
        .assert_refused("there is no ledger");
    machine
        .pipe(&sample::fixed_diff(), "review --diff - --config panel.toml")
        .await
        .exits(0);
    std::fs::create_dir(machine.path("copy")).unwrap();
    for command in [
        "purge --run 1 --reason Leaked",
        "rebuild",
        "backup copy/empanel.db",
        "verify",
    ] {
        machine.run(command).await.exits(0);
    }
    let backup = std::fs::read(machine.path("copy/empanel.db")).unwrap();
    assert!(
        machine
            .run("verify --data copy")
            .await
            .exits(0)
            .starts_with("The ledger is intact.")
    );

    std::fs::create_dir(machine.path("torn")).unwrap();
    for torn in [&backup[..backup.len() / 2], &backup[100..], &[]] {
        machine.write("torn/empanel.db", torn);
        let ran = machine.run("verify --data torn").await;
        assert!(ran.exits(1).is_empty() && ran.err.contains("NOT intact"));
    }
}

#[tokio::test]
async fn bash_completes_commands_options_and_values() {
    let machine = Machine::bare().await;
    machine.write(
        "empanel.bash",
        machine.run("completions bash").await.exits(0),
    );
    for (before, typed, expected) in [
        ("", "rev", "review"),
        ("review", "--ba", "--base"),
        ("review --format", "s", "sarif"),
    ] {
        let previous = before.rsplit(' ').next().unwrap();
        let script = format!(
            "source empanel.bash; COMP_WORDS=(empanel {before} {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _empanel empanel {typed} '{previous}'; echo \"${{COMPREPLY[*]}}\""
        );
        assert_eq!(
            finish(&mut machine.program("bash", "-s"), &script)
                .await
                .exits(0)
                .trim_end(),
            expected
        );
    }
    assert!(
        machine
            .run("completions zsh")
            .await
            .exits(0)
            .starts_with("#compdef empanel")
    );
    assert!(
        machine
            .run("completions fish")
            .await
            .exits(0)
            .contains("complete -c empanel")
    );
    machine
        .run("completions csh")
        .await
        .assert_refused("possible values: bash");
    assert!(!machine.path("data").exists());
}

#[tokio::test]
async fn the_grammars_licences_come_with_the_binary() {
    let ran = Machine::bare().await.run("licences").await;
    assert!(
        ran.exits(0).contains("TypeScript") && ran.out.contains("Permission is hereby granted")
    );
}

#[tokio::test]
async fn a_read_only_snapshot_is_verified_and_backed_up() {
    use std::os::unix::fs::MetadataExt;
    let machine = Machine::new().await;
    machine
        .pipe(&scripted::sample::harmless(1), "review --diff -")
        .await
        .exits(0);
    let run = async |program, arguments: &str| {
        crate::machine::finish(&mut machine.program(program, arguments), "").await
    };
    run("chmod", "-R a-w data").await.exits(0);
    // Root writes anywhere, unless it gives that up.
    let is_root = machine.path("data").metadata().unwrap().uid() == 0;
    let (program, options) = if is_root {
        ("setpriv", "--bounding-set=-dac_override")
    } else {
        ("env", "")
    };
    run(program, &format!("{options} touch data/probe"))
        .await
        .exits(1);
    for command in ["verify", "backup copy.db"] {
        run(
            program,
            &format!("{options} {} {command}", crate::machine::binary()),
        )
        .await
        .exits(0);
    }
    run("chmod", "-R u+w data").await.exits(0);
}
