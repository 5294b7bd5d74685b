//! A mistake in the settings is refused by name, and never weakens the gate.

use empanel_rules::settings::Settings;

use crate::scripted::{seat, settings};

#[track_caller]
fn check(text: &str, named: &str) -> String {
    let refusal = Settings::parse(text).unwrap_err().to_string();
    assert!(refusal.contains(named), "{refusal}");
    refusal
}

#[test]
fn a_bad_rule_is_refused_by_its_key() {
    for line in [
        "qourum = 2",
        "quorum = 4",
        "quorum = 1",
        "vote_confidence = 1.5",
        "consensus_confidence = -0.1",
        "canary_rate = nan",
        "stuck_after = 0",
        "audit = 'no'",
        "skipped_only = 'pass'",
        "skip_paths = ['[']",
        "human_paths = ['!']",
        r"human_paths = ['src\auth\**']",
        "human_paths = ['src/auth/ ']",
        "skip_paths = ['']",
    ] {
        let key = line.split(' ').next().unwrap();
        check(&format!("{}[rule]\n{line}", settings(3)), key);
        check(
            &format!("{}[[repo]]\nname = 'app'\n[repo.rule]\n{line}", settings(3)),
            key,
        );
    }
}

#[test]
fn a_bad_seat_is_refused_by_its_key() {
    for line in [
        "context_tokens = 3999",
        "timeout_secs = 0",
        "concurrency = 0",
        "temperature = 1",
        "reply_tokens = 0",
        "reply_tokens = 32",
        "reply_format = 'xml'",
        "headers_env = ['A']",
        "headers_env = { 'X Team' = 'A' }",
        "headers_env = { X-Team = 'A', x-team = 'B' }",
        "headers_env = { Content-Length = 'A' }",
    ] {
        check(&(settings(2) + line), line.split(' ').next().unwrap());
    }
    check(&settings(2).replace("http:", "ftp:"), "base_url");
    check(&(settings(2) + "[budget]\ndaily_usd = 5"), "price");
}

#[test]
fn a_panel_needs_two_different_voters_and_a_judge_of_its_own() {
    check(&(settings(1) + &seat("b", "trial")), "two voters");
    check(&(settings(2) + &seat("A", "voter")), "a has two seats");
    check(&(settings(2) + &seat("b", "judge")), "b has two seats");
    check(
        &(settings(2) + &seat("x", "judge") + &seat("y", "judge")),
        "only one",
    );
    assert!(Settings::parse(&(settings(2) + &seat("b", "auditor"))).is_ok());
}

#[test]
fn a_pasted_key_is_refused_and_not_repeated() {
    for (text, key) in [
        (settings(2) + "api_key_env = 'sk-hunter2'", "api_key_env"),
        (
            settings(2) + "headers_env = { Authorization = 'Bearer hunter2' }",
            "headers_env",
        ),
        (
            settings(2) + "headers_env = { 'X-Key: hunter2' = 'KEY' }",
            "headers_env",
        ),
        (settings(2) + "api_key = 'sk-hunter2'", "api_key"),
        (settings(2).replace("/v1", "/v1?apiKey=hunter2"), "base_url"),
        (settings(2).replace("//", "//me:hunter2@"), "base_url"),
    ] {
        assert!(!check(&text, key).contains("hunter2"));
    }
}

#[test]
fn quorum_defaults_to_a_majority_and_settings_survive_export() {
    for (voters, quorum) in [(2, 2), (3, 2), (4, 3), (5, 3)] {
        let parsed = Settings::parse(&settings(voters)).unwrap();
        assert_eq!(parsed.rule_for(None).quorum, quorum);
        assert_eq!(Settings::parse(&parsed.to_toml()), Ok(parsed));
    }
}

#[test]
fn a_seats_reply_and_headers_survive_export() {
    let more =
        "reply_tokens = 32000\nreply_format = 'json_object'\nheaders_env = { X-Team = 'TEAM_ID' }";
    let parsed = Settings::parse(&(settings(2) + more)).unwrap();
    assert_eq!(parsed.seats[1].headers_env.to_lines(), "X-Team=TEAM_ID");
    assert_eq!(Settings::parse(&parsed.to_toml()), Ok(parsed));
}
