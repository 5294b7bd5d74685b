//! One request, as a script sees it.

use axum::http::HeaderMap;
use serde_json::Value;

use crate::{Finding, Reply};

#[derive(Debug, Clone)]
pub struct Call {
    pub model: String,
    /// `review`, `debate`, `rebuttal`, `judge`, `audit` or `summary`.
    pub kind: String,
    /// Every message, in order.
    pub prompt: String,
    /// The findings put to the seat.
    pub findings: Vec<Exhibit>,
    pub headers: HeaderMap,
    pub request: Value,
}

/// A finding that a seat is asked about.
#[derive(Debug, Clone)]
pub struct Exhibit {
    pub id: String,
    pub path: String,
    pub quote: String,
    pub claim: String,
}

impl Call {
    pub(crate) fn new(headers: HeaderMap, request: Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let messages = request["messages"].as_array().into_iter().flatten();
        let prompt = messages
            .map(|message| text(&message["content"]))
            .collect::<Vec<_>>()
            .join("\n");
        let objects = prompt
            .lines()
            .filter(|line| line.starts_with('{'))
            .flat_map(serde_json::from_str::<Value>);
        let findings = objects
            .filter(|object| object["id"].is_string())
            .map(|object| {
                let [id, path, quote, claim] =
                    ["id", "path", "quote", "claim"].map(|key| text(&object[key]));
                Exhibit {
                    id,
                    path,
                    quote,
                    claim,
                }
            });
        let named_in_prompt = || prompt.rsplit_once("the schema named ")?.1.split(':').next();
        let kind = request["response_format"]["json_schema"]["name"]
            .as_str()
            .or_else(named_in_prompt);
        Self {
            model: text(&request["model"]),
            kind: kind.unwrap_or_default().to_owned(),
            findings: findings.collect(),
            prompt,
            headers,
            request,
        }
    }

    /// The path and text of the first changed line in the prompt, or else of the first file's
    /// header.
    pub fn citation(&self) -> (&str, &str) {
        let mut header = None;
        for line in self.prompt.lines() {
            if let Some(names) = line.strip_prefix("diff --git ") {
                header = names.rsplit_once(" b/").map(|(_, path)| (path, line));
            }
            let changed = line
                .split_once(' ')
                .filter(|(number, _)| number.parse::<u32>().is_ok());
            let code = changed.and_then(|(_, rest)| rest.strip_prefix(['+', '-']));
            if let (Some((path, _)), Some(code)) = (
                header,
                code.filter(|code| code.contains(char::is_alphanumeric)),
            ) {
                return (path, code.trim());
            }
        }
        header.unwrap_or_default()
    }

    /// How many times the seat has asked for lookups in this call.
    pub fn turn(&self) -> usize {
        let messages = self.request["messages"].as_array().into_iter().flatten();
        messages
            .filter(|message| message["role"] == "assistant")
            .count()
    }

    pub fn offers_lookups(&self) -> bool {
        self.request["response_format"]["json_schema"]["schema"]["required"][0] == "lookups"
    }

    /// Whether the seat was shown the line that `finding` quotes.
    pub fn shows(&self, finding: &Finding) -> bool {
        let mut code = self.prompt.lines().filter_map(|line| line.split_once(' '));
        code.any(|(number, rest)| {
            number.parse::<u32>().is_ok() && !rest.starts_with('-') && rest.contains(&finding.quote)
        })
    }

    /// A ballot that fails the change if any of `findings` is serious.
    pub fn ballot(&self, findings: &[Finding]) -> Reply {
        let vote = if findings.iter().all(|finding| finding.severity == "minor") {
            "pass"
        } else {
            "fail"
        };
        self.audit(findings)
            .with("vote", vote)
            .with("confidence", 0.9)
    }

    pub fn audit(&self, findings: &[Finding]) -> Reply {
        self.cited().with(
            "findings",
            findings.iter().map(Finding::to_json).collect::<Value>(),
        )
    }

    /// `uphold`, `reject` or `inconclusive`.
    pub fn ruling(&self, word: &str) -> Reply {
        self.cited().with("ruling", word)
    }

    /// Confirms as major each finding for which `confirms` is true, and refutes the rest.
    pub fn stances(&self, confirms: impl Fn(&Exhibit) -> bool) -> Reply {
        let (path, quote) = self.citation();
        let stances = self.findings.iter().map(|exhibit| {
            serde_json::json!({
                "id": exhibit.id, "path": path, "quote": quote, "reason": reason(path, quote),
                "stance": if confirms(exhibit) { "confirm" } else { "refute" },
                "severity": "major", "fixable_here": true, "patch_works": true, "confidence": 0.9,
            })
        });
        Reply::json(serde_json::json!({"stances": stances.collect::<Value>()}))
    }

    fn cited(&self) -> Reply {
        let (path, quote) = self.citation();
        Reply::json(
            serde_json::json!({"path": path, "quote": quote, "reason": reason(path, quote)}),
        )
    }
}

fn reason(path: &str, quote: &str) -> String {
    format!("The line `{quote}` in {path} decides it.")
}
