//! SARIF 2.1.0, for code-scanning views.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rules::{
    Status,
    reading::Side,
    report::{Explain, FindingReport, Report, evidence_of},
    verdict::HoldReason,
};
use serde_json::{Value, json};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

const LEVELS: [(Status, &str); 5] = [
    (Status::Blocking, "error"),
    (Status::Unresolved, "warning"),
    (Status::Coordination, "warning"),
    (Status::Advisory, "note"),
    (Status::Suggestion, "note"),
];

/// The rule of a result that stands for a hold, or for a run with no verdict.
const HELD: &str = "held";

pub fn sarif(report: &Report) -> Value {
    let rules = LEVELS.map(|(status, level)| {
        json!({"id": status, "shortDescription": {"text": status.explain()}, "defaultConfiguration": {"level": level}})
    });
    let held = "The change may not merge, for a reason other than a finding.";
    let held = json!({"id": HELD, "shortDescription": {"text": held}, "defaultConfiguration": {"level": "warning"}});
    let results = LEVELS.iter().flat_map(|(status, level)| {
        report
            .groups(*status)
            .into_iter()
            .map(|group| result(&group, level))
    });

    let holds = report
        .holds
        .iter()
        .map(|hold| hold.cause())
        .chain(report.failure.as_deref());
    let notifications: Vec<_> = holds
        .map(|cause| json!({"level": "error", "message": {"text": plain(cause)}}))
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Empanel", "version": env!("CARGO_PKG_VERSION"), "rules": ([&rules[..], &[held]].concat())}},
            "invocations": [{"executionSuccessful": notifications.is_empty(), "toolExecutionNotifications": notifications}],
            "results": results.chain(obstacles(report)).collect::<Vec<_>>(),
            "properties": {
                "verdict": report.verdict,
                "holdReasons": report.hold_reasons,
                "approved": report.approved,
                "struckFindings": report.count(Status::Struck),
                "unread": report.change.unread,
            },
        }],
    })
}

/// Viewers show results and not notifications, and an empty list must not read as a clean one.
fn obstacles(report: &Report) -> Vec<Value> {
    if report.may_merge() {
        return Vec::new();
    }
    let holds = report
        .holds
        .iter()
        .filter(|hold| hold.reason != HoldReason::Unresolved);
    let holds = holds.map(|hold| (format!("Held: {}.", hold.cause()), hold.paths.first()));
    let failure = report
        .failure
        .iter()
        .map(|cause| (format!("No verdict. {cause}"), None));
    let result = |(words, path): (String, Option<&String>)| {
        // Code scanning refuses a result that is in no file.
        let place = path.or(report.change.paths.first());
        let place = place.map(|path| json!({"physicalLocation": location(path, 1)}));
        json!({"ruleId": HELD, "level": "warning", "message": {"text": plain(&words)}, "locations": Vec::from_iter(place)})
    };
    holds.chain(failure).map(result).collect()
}

fn location(path: &str, line: u32) -> Value {
    let mut location =
        json!({"artifactLocation": {"uri": utf8_percent_encode(path, IN_PATH).to_string()}});
    if line > 0 {
        location["region"] = json!({"startLine": line});
    }
    location
}

fn result(group: &[&FindingReport], level: &str) -> Value {
    let finding = group[0];
    // SARIF can only point into the new file.
    let location = location(
        &finding.path,
        if finding.side == Side::New {
            finding.line
        } else {
            0
        },
    );
    let evidence = evidence_of(group).into_iter().map(|line| {
        json!({"physicalLocation": self::location(&line.path, line.line), "message": {"text": plain(&line.quote)}})
    });
    let mut result = json!({
        "ruleId": finding.status,
        "level": level,
        "message": {"text": format!("{} ({})", plain(&finding.claim), finding.support())},
        "locations": [{"physicalLocation": location}],
        "properties": {"severity": finding.published_severity()},
    });
    if let Some(patch) = &finding.patch {
        // From the start of the first line to the start of the one after the last.
        let region = json!({"startLine": patch.start_line, "startColumn": 1, "endLine": patch.end_line + 1, "endColumn": 1});
        let mut change = self::location(&patch.path, 0);
        change["replacements"] =
            json!([{"deletedRegion": region, "insertedContent": {"text": patch.replacement}}]);
        result["fixes"] = json!([{"description": {"text": "A patch that the panel backed"}, "artifactChanges": [change]}]);
    }
    if evidence.len() > 0 {
        result["relatedLocations"] = evidence.collect();
    }
    result
}

/// SARIF reads `[text](target)` as a link, and `{0}` as a placeholder.
fn plain(text: &str) -> String {
    rules::one_line(text, 1_500)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}
