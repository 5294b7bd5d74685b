//! The changes that drills are tried on.

use empanel_panel::pack::Pack;
use itertools::Itertools;
use proptest::prelude::*;
use rules::{
    change::{Background, ChangedFile, diff::Diff},
    limits::MIN_CONTEXT_TOKENS,
    reading::{self, Call, Finding, Question, Reply, Shown},
    settings::Rule,
};

pub const ROOMY: u32 = 100_000;
pub const TIGHT: u32 = MIN_CONTEXT_TOKENS;

pub const RENAME: &str =
    "diff --git a/old.py b/new.py\nsimilarity index 100%\nrename from old.py\nrename to new.py\n";
pub const DELETED_FILE: &str = "diff --git a/gone.py b/gone.py\ndeleted file mode 100644\n--- a/gone.py\n+++ /dev/null\n\
    @@ -1,2 +0,0 @@\n-def gone():\n-    return 1\n";

pub struct Change {
    pub diff: Diff,
    pub files: Vec<ChangedFile>,
}

impl Change {
    pub fn parse(text: &str) -> Self {
        let diff = Diff::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}:\n{text}"));
        Self {
            files: ChangedFile::measure(&diff, &Default::default(), &Rule::default_for(3)),
            diff,
        }
    }

    pub fn pack(&self, context_tokens: u32) -> Pack {
        Pack::build(
            &self.diff,
            &self.files,
            &Background::default(),
            context_tokens,
        )
    }

    pub fn shown(&self) -> Shown {
        self.pack(ROOMY)
            .parts
            .into_iter()
            .exactly_one()
            .unwrap()
            .shown
    }
}

/// One hunk from the top of a file. Each row starts with its marker.
pub fn edit(path: &str, rows: &[impl AsRef<str>]) -> String {
    let range = |without| match rows
        .iter()
        .filter(|row| !row.as_ref().starts_with(without))
        .count()
    {
        0 => "0,0".to_owned(),
        count => format!("1,{count}"),
    };
    let (old, new, rows) = (
        range('+'),
        range('-'),
        rows.iter().map(AsRef::as_ref).join("\n"),
    );
    format!(
        "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -{old} +{new} @@\n{rows}\n"
    )
}

pub fn two_line_python_file() -> String {
    "diff --git a/add.py b/add.py\nnew file mode 100644\n--- /dev/null\n+++ b/add.py\n\
     @@ -0,0 +1,2 @@\n+def add(a, b):\n+    return a + b\n"
        .to_owned()
}

/// Few distinct lines, so that repeats, moves and near misses are common.
pub fn awkward() -> impl Strategy<Value = String> {
    const LINES: [&str; 20] = [
        "total = price(10)",
        "    total = price(10)",
        "total = price(100)",
        "    return total",
        "total",
        "toatl = total",
        "charge(total,",
        "charge(total)",
        "charge(\")\"",
        "charge(total # )",
        "# total = price(10)",
        "limit: 60 * 10",
        "mode = 0755",
        "let größe = maß(3);",
        "Use `total` (see above).",
        "owner = \"someone@example.com\"",
        "}",
        "",
        "if (total) {\r",
        "-- total",
    ];
    let line = prop_oneof![
        20 => prop::sample::select(&LINES[..]).prop_map(String::from),
        1 => (50..400usize).prop_map(|words| format!("total = {}price(10)", "lengthy + ".repeat(words))),
    ];
    let row = ("[ +-]", line).prop_map(|(marker, line)| marker + &line);
    let path =
        prop::sample::select(&["a.py", "a.rs", "a.js", "a.go", "a.md", "a.yaml", "Makefile"][..]);
    (path, prop::collection::vec(row, 0..25)).prop_map(|(path, mut rows)| {
        rows.push("+finish()".into());
        edit(path, &rows)
    })
}

/// Has a seat raise `finding`, and requires that it comes through grounding and the fact check as
/// it is.
pub fn assert_a_seat_could_raise(finding: &Finding, pack: &Pack, part: usize) {
    let (path, quote) = (&finding.place.path, finding.quote.as_str());
    let reply = serde_json::json!({
        "path": path, "quote": quote, "reason": "This line is wrong.", "vote": "fail", "confidence": 0.9,
        "findings": [{
            "path": path, "line": finding.place.line(), "quote": quote,
            "claim": finding.claim.as_str(), "severity": finding.severity, "fix": "",
        }],
    });
    let part = &pack.parts[part];
    let call = Call {
        model: "seat".into(),
        part: part.part.id,
        question: Question::Review,
    };
    let Reply::Ballot(ballot) = reading::read(&call, &part.shown, &reply.to_string()) else {
        panic!("unreadable")
    };
    let raised = ballot
        .inspection
        .findings
        .into_iter()
        .map(|raised| Finding {
            id: finding.id,
            ..raised
        });
    assert_eq!(raised.collect_vec(), std::slice::from_ref(finding));
    assert!(finding.severity.is_serious());
}
