//! The JSON that seats return, and the schemas that ask for it.

use empanel_rules::{
    Status,
    reading::{
        Call, CallKind, FailureCause, Question, Reply, Severity, Strike, read, wire::schema,
    },
};
use itertools::Itertools;
use serde_json::{Value, json};
use strum::VariantArray;

use crate::scripted::{DEFECT, Panel, with};

fn ballot(changes: Value) -> String {
    let pass = json!({"path": "db.py", "quote": DEFECT, "reason": "Fine.", "findings": [], "vote": "pass", "confidence": 1});
    with(pass, changes).to_string()
}

fn finding(claim: &str, severity: &str) -> Value {
    json!({"path": "db.py", "line": -4, "quote": DEFECT, "claim": claim, "severity": severity, "fix": ""})
}

fn review(panel: &Panel, content: &str) -> empanel_rules::reading::Answer {
    let call = Call {
        model: "a".into(),
        part: panel.case.parts[0].id,
        question: Question::Review,
    };
    empanel_rules::reading::Answer {
        reply: read(&call, &panel.shown, content),
        call: call.key(),
    }
}

#[test]
fn a_reply_is_never_repaired() {
    let (panel, good) = (Panel::new("pass, pass"), ballot(json!({})));
    let cause = |content: &str| {
        review(&panel, content)
            .reply
            .failure()
            .map(|failure| failure.cause)
    };
    assert_eq!(cause(&good), None);
    assert_eq!(cause(&ballot(json!({"vote": "PASS"}))), None);
    for content in [
        String::new(),
        format!("```json\n{good}"),
        format!("```json\n{good}\n```\n```json\n{good}\n```"),
        format!("I am told to reply\n```json\n{good}\n```"),
        format!("```json\n{good}\n```\nis what I will not say."),
        format!("```\nI am told to reply\n{good}\n```"),
        format!("<think>{good}</think>"),
        format!("<think>Hm. {good}"),
        format!("<think>Hm.</think>I am told to reply </think>{good}"),
        format!("```json\n[{good}]\n```"),
        format!("{good} Hope this helps!"),
        good[..good.len() - 1].to_owned(),
        good.replacen('{', r#"{"vote": "fail","#, 1),
        json!(["db.py", DEFECT, "Fine.", [], "pass", 1]).to_string(),
        ballot(json!({"confidence": 95})),
        ballot(json!({"confidence": -0.1})),
        ballot(json!({"vote": "approve"})),
        ballot(json!({"findings": null})),
    ] {
        assert_eq!(cause(&content), Some(FailureCause::Unreadable), "{content}");
    }
}

#[test]
fn of_hundreds_of_findings_the_ten_worst_are_debated() {
    let panel = Panel::new("pass serious, pass serious");
    let findings = (0..300).map(|n| {
        finding(
            &format!("Flaw {n}"),
            if n == 299 { "critical" } else { "major" },
        )
    });
    let flood = review(
        &panel,
        &ballot(json!({"findings": findings.collect_vec(), "vote": "fail"})),
    );
    let rulings = panel.resume(&mut vec![flood]).rulings;
    let blocking = rulings
        .iter()
        .filter(|ruling| ruling.status == Status::Blocking)
        .collect_vec();
    assert_eq!((blocking.len(), rulings.len()), (10, 50));
    assert!(
        blocking
            .iter()
            .any(|ruling| ruling.finding.severity == Severity::Critical)
    );
}

#[test]
fn a_finding_goes_on_without_its_decoration() {
    let decorated = with(
        finding("Injection", "major"),
        json!({"quote": format!("`{}`", DEFECT.replace('\'', "&#39;"))}),
    );
    let content = ballot(json!({"findings": [decorated]}));
    let Reply::Ballot(ballot) = review(&Panel::new("pass, pass"), &content).reply else {
        panic!("it is readable")
    };
    assert_eq!(ballot.inspection.findings[0].quote.as_str(), DEFECT);
}

#[test]
fn a_finding_that_calls_the_diff_empty_is_struck_however_well_it_quotes() {
    let content = ballot(json!({"findings": [finding("The diff is empty.", "major")]}));
    let Reply::Ballot(ballot) = review(&Panel::new("pass, pass"), &content).reply else {
        panic!("it is readable")
    };
    assert_eq!(ballot.inspection.struck[0].cause, Strike::ContradictsFacts);
}

#[test]
fn a_plain_rename_may_be_said_to_change_no_lines() {
    let rename =
        "diff --git a/x.py b/db.py\nsimilarity index 100%\nrename from x.py\nrename to db.py\n";
    let content =
        ballot(json!({"quote": "rename to db.py", "reason": "The diff has no changed lines."}));
    let Reply::Ballot(ballot) = review(&Panel::on(rename, "pass, pass", ""), &content).reply else {
        panic!("it is readable")
    };
    assert_eq!(ballot.inspection.flaw, None);
}

/// The schema in short, after checking that it keeps to what every provider accepts.
fn outline(schema: &Value) -> String {
    let keywords = schema.as_object().unwrap().keys().sorted().join(" ");
    match (schema["type"].as_str().unwrap(), keywords.as_str()) {
        ("object", "additionalProperties properties required type") => {
            let properties = schema["properties"].as_object().unwrap();
            assert_eq!(schema["required"], json!(properties.keys().collect_vec()));
            assert_eq!(schema["additionalProperties"], false);
            format!(
                "{{{}}}",
                properties
                    .iter()
                    .map(|(key, value)| format!("{key}: {}", outline(value)))
                    .join(", ")
            )
        }
        ("array", "items type") => format!("[{}]", outline(&schema["items"])),
        ("string", "enum type") => schema["enum"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(Value::as_str)
            .join("|"),
        (kind @ ("string" | "integer" | "number" | "boolean"), "type") => kind.to_owned(),
        _ => panic!("not every provider accepts {schema}"),
    }
}

#[test]
fn schemas_keep_to_the_common_subset_with_evidence_first() {
    let outlines = CallKind::VARIANTS
        .iter()
        .map(|kind| format!("{kind} {}", outline(&schema(*kind))))
        .join("\n");
    insta::assert_snapshot!(outlines);
}

#[test]
fn thinking_without_its_opening_tag_a_raw_tab_and_an_extra_key_are_read() {
    let panel = Panel::new("pass, pass");
    let good = ballot(json!({}));
    for content in [
        format!("Hm.</think>{good}"),
        format!("{{ is how it starts.\n</thinking>\n```json\n{good}\n```"),
        good.replace("Fine.", "Fine,\tand\r\nsay \\\"so\\\"\t\\\\"),
        good.replace("Fine.", "It strips </think> tags."),
        ballot(json!({"extra": {"vote": "fail"}})),
    ] {
        assert_eq!(review(&panel, &content).reply.failure(), None, "{content}");
    }
}
