//! Replaces emails and credentials with typed placeholders, so that a seat can still report that one was committed.
//!
//! Every pattern matches a single token and never a stretch of code, or the scrubber would be a place to hide a defect.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

struct Kind {
    /// A line must hold one of these, in lower case, before the pattern is compiled or run.
    cues: &'static [&'static str],
    placeholder: &'static str,
    /// Replaces its group `secret`.
    pattern: LazyLock<Regex>,
    is_real: fn(&str) -> bool,
}

macro_rules! kind {
    ($placeholder:literal, $cues:expr, $pattern:expr) => {
        kind!($placeholder, $cues, $pattern, |_| true)
    };
    ($placeholder:literal, $cues:expr, $pattern:expr, $is_real:expr) => {
        Kind {
            cues: &$cues,
            placeholder: concat!("[redacted ", $placeholder, "]"),
            pattern: LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid")),
            is_real: $is_real,
        }
    };
}

static KINDS: [Kind; 13] = [
    kind!(
        "private key",
        ["private key"],
        r"PRIVATE KEY(?: BLOCK)?-----(?:\\r|\\n| )*(?<secret>(?:[A-Za-z0-9+/=]{16,}(?:\\r|\\n| )*)+(?:[A-Za-z0-9+/]*=+)?)"
    ),
    kind!(
        "GitHub token",
        ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(?<secret>gh[pousr]_[A-Za-z0-9_]{30,}|github_pat_[A-Za-z0-9_]{30,})"
    ),
    kind!(
        "GitLab token",
        ["glpat-", "glrt-", "gldt-", "glptt-", "glcbt-"],
        r"(?<secret>gl(?:pat|rt|dt|ptt|cbt)-[A-Za-z0-9_.-]{20,})"
    ),
    kind!("AWS key", ["akia", "asia"], r"(?-u:\b)(?<secret>A[KS]IA[A-Z0-9]{16})(?-u:\b)"),
    kind!(
        "Slack token",
        ["xox", "xapp-", "hooks.slack"],
        r"(?<secret>(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[A-Za-z0-9/]{20,})"
    ),
    kind!("Google key", ["aiza", "ya29."], r"(?<secret>AIza[A-Za-z0-9_-]{30,}|ya29\.[A-Za-z0-9_-]{30,})"),
    kind!(
        "API key",
        ["sk-", "k_live_", "k_test_", "xai-", "hf_", "npm_", "pypi-", "whsec_", "gsk_", "empanel_", "sg."],
        r"(?-u:\b)(?<secret>(?:sk-|xai-|pypi-)[A-Za-z0-9_-]{20,}|(?:[sr]k_(?:live|test)|hf|npm|whsec|gsk|empanel)_[A-Za-z0-9]{20,}|SG\.[A-Za-z0-9_-]{20,}\.[A-Za-z0-9_-]{20,})",
        |key| has_digit(key) || key.rsplit(['-', '_']).next().is_some_and(|end| end.len() >= 20)
    ),
    kind!("JWT", ["eyj"], r"(?<secret>eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)"),
    kind!("password", ["://"], r#"://[^\s/:@'"]*:(?<secret>[^\s/'"(){}$;]+)@"#),
    kind!("credential", ["bearer ", "basic "], r"(?i-u:bearer|basic) +(?<secret>[A-Za-z0-9._~+/-]{16,}=*)", has_digit),
    kind!(
        "secret",
        SECRET_WORDS,
        r#"(?i-u:passw(?:or)?d|passphrase|pwd|secret|token|credentials?|(?:api|access|private|account|auth)[_-]?key)[A-Za-z0-9_]*['"]? *(?:: *&?[A-Za-z]+ *)?(?::=|=>|[=:]) *['"](?<secret>[A-Za-z0-9_+/=.!@#%^&*~-]{8,})['"]"#,
        is_random
    ),
    kind!(
        "secret",
        SECRET_WORDS,
        r"(?i-u:passw(?:or)?d|passphrase|pwd|secret|token|credentials?|(?:api|access|private|account|auth)[_-]?key)[A-Za-z0-9_]*(?:=|: | = )(?<secret>[A-Za-z0-9_+/=!@#%^~-]{8,})(?:$|[\s&;])",
        |value| is_random(value) && has_digit(value) && (value.len() >= 20 || !value.contains('_'))
    ),
    kind!(
        "email",
        ["@"],
        r"(?<secret>[\p{L}0-9][\p{L}0-9._%+-]*@(?:[\p{L}0-9-]+\.)+\p{L}{2,})(?<call>\()?",
        is_address
    ),
];

const SECRET_WORDS: [&str; 7] = ["passw", "passphrase", "pwd", "secret", "token", "credential", "key"];

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Tells `hunter2!x` from `access_token`, `X-Auth-Token` and `DATABASE_PASSWORD`, which name a secret and are not one.
fn is_random(value: &str) -> bool {
    let is_one_word = value.chars().all(char::is_alphabetic) && value.len() >= 20;
    value.contains(char::is_alphanumeric)
        && (has_digit(value) || value.contains(['!', '@', '#', '%', '^', '&', '*']) || is_one_word)
}

fn is_address(text: &str) -> bool {
    let is_file = [".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".service"].iter().any(|end| text.ends_with(end));
    !is_file && !text.starts_with("git@")
}

/// Scrubs a file line by line. It remembers being inside a private key, whose last lines look like any short word.
#[derive(Default)]
pub struct Scrubber {
    in_private_key: bool,
}

impl Scrubber {
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let body = unquoted(line);
        let is_base64 = body.trim_end_matches('=').bytes().all(|b| b.is_ascii_alphanumeric() || b"+/".contains(&b));
        // A hunk can begin in the middle of a key, whose full lines are 64 or 70 characters long.
        let is_key_line = [64, 70].contains(&body.len())
            && has_digit(body)
            && body.contains(char::is_uppercase)
            && body.contains(char::is_lowercase);
        if is_base64 && !body.is_empty() && (self.in_private_key || is_key_line) {
            // A short line is the key's last. Words on the lines after it are code again.
            self.in_private_key = body.len() >= 16;
            return Cow::Borrowed("[redacted private key]");
        }
        let is_key_header = body.is_empty() || body.starts_with("Proc-Type:") || body.starts_with("DEK-Info:");
        self.in_private_key = (self.in_private_key && is_key_header)
            || (line.contains("-----BEGIN") && line.contains("PRIVATE KEY") && !line.contains("-----END"));

        let lower = line.to_ascii_lowercase();
        let is_cued = |kind: &&Kind| kind.cues.iter().any(|cue| lower.contains(cue));
        KINDS.iter().filter(is_cued).fold(Cow::Borrowed(line), |line, kind| match kind.replace(&line) {
            Cow::Borrowed(_) => line,
            Cow::Owned(scrubbed) => Cow::Owned(scrubbed),
        })
    }
}

/// A line without what makes it a string or a comment in source code.
fn unquoted(line: &str) -> &str {
    let line = line.trim().trim_end_matches(" +");
    let line = ["+ ", "# ", "// "].iter().find_map(|opening| line.strip_prefix(opening)).unwrap_or(line);
    line.trim_matches([' ', '"', '\'', '`', ',', ';', '\\']).trim_end_matches("\\n").trim_end_matches("\\r")
}

impl Kind {
    fn replace<'a>(&self, line: &'a str) -> Cow<'a, str> {
        self.pattern.replace_all(line, |found: &Captures| {
            let whole = found.get_match();
            // `weights@inputs.transpose()` is a product of matrices.
            let secret =
                found.name("secret").filter(|secret| (self.is_real)(secret.as_str()) && found.name("call").is_none());
            secret.map_or_else(
                || whole.as_str().to_owned(),
                |secret| {
                    [&line[whole.start()..secret.start()], self.placeholder, &line[secret.end()..whole.end()]].concat()
                },
            )
        })
    }
}

/// Keeps the number of lines.
pub fn scrub(text: &str) -> String {
    let mut scrubber = Scrubber::default();
    itertools::join(text.split('\n').map(|line| scrubber.line(line)), "\n")
}
