//! The report as SARIF.

use empanel_forge::publish::sarif;
use rules::{
    Digest, RunId, Status,
    change::Subject,
    reading::{Severity, Side},
    report::{FindingReport, HoldReport, Report, RunState},
    verdict::HoldReason,
};
use serde_json::{Value, json};

fn report() -> Report {
    let subject = Subject {
        repo: "app".into(),
        change: "main".into(),
        content: Digest::default(),
    };
    Report::pending(RunId(1), RunState::Done, &subject, "", &[])
}

fn finding(status: Status) -> FindingReport {
    let finding = json!({
        "id": status, "group": status, "model": "a", "path": "docs/a b#é.md", "line": 12, "side": Side::New,
        "quote": "", "claim": format!("Said to be {status}"), "fix": "", "severity": Severity::Major, "status": status,
        "carried_over": false, "from_audit": false, "positions": rules::report::Positions::default(),
    });
    serde_json::from_value(finding).unwrap()
}

fn run(findings: Vec<FindingReport>) -> Value {
    sarif(&Report {
        findings,
        ..report()
    })["runs"][0]
        .take()
}

#[test]
fn only_findings_that_stand_are_results() {
    use Status::*;
    let run = run([Blocking, Unresolved, Suggestion, Fixed, Dismissed, Struck]
        .map(finding)
        .into());
    let levels: Vec<_> = run["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| &result["level"])
        .collect();
    assert_eq!(levels, ["error", "warning", "note"]);
    assert_eq!(run["properties"]["struckFindings"], 1);
    assert!(!run.to_string().contains("Said to be struck"));
}

#[test]
fn a_location_is_a_uri_with_a_region_only_in_the_new_file() {
    for (line, side, region) in [
        (12, Side::New, json!({"startLine": 12})),
        (12, Side::Old, Value::Null),
        (0, Side::New, Value::Null),
    ] {
        let run = run(vec![FindingReport {
            line,
            side,
            ..finding(Status::Blocking)
        }]);
        let location = &run["results"][0]["locations"][0]["physicalLocation"];
        assert_eq!(
            location["artifactLocation"]["uri"],
            "docs/a%20b%23%C3%A9.md"
        );
        assert_eq!(location["region"], region);
    }
}

#[test]
fn a_claim_holds_no_link_or_placeholder() {
    let run = run(vec![FindingReport {
        claim: "[a](b)\n{0}".into(),
        ..finding(Status::Blocking)
    }]);
    assert!(
        run["results"][0]["message"]["text"]
            .as_str()
            .unwrap()
            .starts_with(r"\[a\](b) {{0}}")
    );
}

#[test]
fn a_hold_or_a_failure_does_not_read_as_clean() {
    let is_clean =
        |report| sarif(&report)["runs"][0]["invocations"][0]["executionSuccessful"] == true;
    let hold = HoldReport {
        hosts: Vec::new(),
        source_problem: None,
        crashed: false,
        reason: HoldReason::NoQuorum,
        seats: vec![],
        paths: vec![],
    };
    assert!(is_clean(report()));
    assert!(!is_clean(Report {
        holds: vec![hold],
        ..report()
    }));
    assert!(!is_clean(Report {
        failure: Some("The disk is full".into()),
        ..report()
    }));
}

#[test]
fn a_hold_with_no_finding_is_a_result() {
    let hold = HoldReport {
        reason: HoldReason::HumanPath,
        seats: vec![],
        paths: vec!["REVIEW.md".into()],
        hosts: Vec::new(),
        source_problem: None,
        crashed: false,
    };
    let held = sarif(&Report {
        holds: vec![hold],
        ..report()
    });
    let result = &held["runs"][0]["results"][0];
    assert_eq!(
        result["message"]["text"],
        "Held: it touches files that need a person."
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "REVIEW.md"
    );
}
