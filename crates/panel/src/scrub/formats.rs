//! Credentials that announce their issuer by how they start.

use self::Tail::{Base64, Capitals, Dotted, Hex, Jwt, Letters, Path, Word};
use super::{
    Found, run,
    shape::{is_words, longest_run},
};

/// What follows a prefix.
#[derive(Clone, Copy, PartialEq)]
enum Tail {
    /// Exactly as many as the format says.
    Hex,
    /// Exactly as many, with digits.
    Capitals,
    /// With digits.
    Letters,
    Word,
    Dotted,
    Jwt,
    Base64,
    Path,
}

/// The kind, its prefixes, and the tail with its least length.
const FORMATS: &[(&str, &[&str], Tail, usize)] = &[
    (
        "GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        Word,
        30,
    ),
    (
        "GitLab token",
        &[
            "glpat-", "glrt-", "gldt-", "glptt-", "glcbt-", "gloas-", "glft-", "glimt-",
        ],
        Dotted,
        20,
    ),
    (
        "GitLab token",
        &["glagent-", "glsoat-", "glffct-", "GR1348941"],
        Word,
        20,
    ),
    ("AWS key", &["AKIA", "ASIA", "ABIA", "ACCA"], Capitals, 16),
    (
        "AWS key",
        &["ABSK", "IQoJb3JpZ2lu", "FwoGZXIvYXdz"],
        Base64,
        100,
    ),
    (
        "Slack token",
        &[
            "xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-",
        ],
        Word,
        14,
    ),
    (
        "Slack token",
        &[
            "hooks.slack.com/services/",
            "hooks.slack.com/workflows/",
            "hooks.slack.com/triggers/",
        ],
        Path,
        20,
    ),
    ("Google key", &["AIza", "GOCSPX-", "1//0"], Word, 28),
    ("Google key", &["ya29."], Dotted, 30),
    ("JWT", &["eyJ"], Jwt, 18),
    ("private key", &["AGE-SECRET-KEY-1"], Letters, 58),
    (
        "secret",
        &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"],
        Path,
        40,
    ),
    // Model providers.
    (
        "API key",
        &["sk-", "xai-", "pplx-", "nvapi-", "tvly-", "lsv2_"],
        Word,
        20,
    ),
    ("API key", &["hf_", "gsk_", "r8_", "api_org_"], Letters, 30),
    // Payments, shops and mail.
    (
        "API key",
        &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"],
        Letters,
        16,
    ),
    ("API key", &["sq0atp-", "sq0csp-", "xkeysib-"], Word, 22),
    (
        "API key",
        &["shpat_", "shpca_", "shppa_", "shpss_", "SK", "key-"],
        Hex,
        32,
    ),
    ("API key", &["SG."], Dotted, 40),
    // Package registries.
    (
        "API key",
        &["npm_", "rubygems_", "CLOJARS_", "AKCp", "cmVmdGtu"],
        Letters,
        30,
    ),
    ("API key", &["pypi-", "dckr_pat_", "dckr_oat_"], Word, 24),
    // Hosting, monitoring and work tools.
    ("API key", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64),
    ("API key", &["dapi"], Hex, 32),
    (
        "API key",
        &["pul-", "sbp_", "squ_", "sqp_", "sqa_", "bkua_"],
        Hex,
        40,
    ),
    (
        "API key",
        &[
            "hvs.",
            "hvb.",
            "hvr.",
            "atlasv1.",
            "HRKU-",
            "nfp_",
            "pscale_",
            "tskey-",
            "sb_secret_",
        ],
        Word,
        24,
    ),
    (
        "API key",
        &[
            "glsa_", "NRAK-", "PMAK-", "figd_", "lin_api_", "ntn_", "sntryu_", "CCIPAT_",
        ],
        Word,
        24,
    ),
    (
        "API key",
        &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct.", "dt0c01.", "sk.eyJ"],
        Dotted,
        40,
    ),
    (
        "API key",
        &["glc_", "sntrys_", "ATATT3", "ops_eyJ"],
        Base64,
        40,
    ),
    ("API key", &["empanel_"], Letters, 20),
];

/// No credential is shorter, prefix and all.
const SHORTEST: usize = 19;

pub(super) fn find(line: &str, found: &mut Vec<Found>) {
    let mut start = 0;
    // Most words are too short to look into.
    for word in line
        .as_bytes()
        .split(|byte| !byte.is_ascii_alphanumeric() && !b"_-./+=".contains(byte))
    {
        let end = start + word.len();
        while start + SHORTEST <= end {
            start += if is_word_start(line.as_bytes(), start) {
                look_at(line, start, found)
            } else {
                1
            };
        }
        start = end + 1;
    }
}

/// A Telegram bot's token is told by its middle, and a Mailchimp key by its end.
pub(super) fn find_unprefixed(line: &str, found: &mut Vec<Found>) {
    let before = |at: usize, is_in: fn(char) -> bool| line[..at].trim_end_matches(is_in).len();
    if line.contains(":AA") {
        for (at, _) in line.match_indices(":AA") {
            let (start, tail) = (
                before(at, |c| c.is_ascii_digit()),
                run(&line[at + 1..], "_-"),
            );
            if at - start >= 8 && tail.len() == 35 {
                found.push(Found {
                    at: start..at + 1 + tail.len(),
                    kind: "API key",
                });
            }
        }
    }
    if line.contains("-us") {
        for (at, _) in line.match_indices("-us") {
            let (start, region) = (
                before(at, |c| c.is_ascii_hexdigit()),
                run(&line[at + 3..], ""),
            );
            if at - start == 32 && region.parse::<u8>().is_ok() {
                found.push(Found {
                    at: start..at + 3 + region.len(),
                    kind: "API key",
                });
            }
        }
    }
}

/// After `\n` or `%20` too.
fn is_word_start(line: &[u8], at: usize) -> bool {
    match line[..at] {
        [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

/// Gives how far to move on.
fn look_at(line: &str, start: usize, found: &mut Vec<Found>) -> usize {
    let (text, first) = (&line[start..], line.as_bytes()[start]);
    for &(kind, prefixes, shape, least) in FORMATS {
        let begins = |prefix: &&&str| prefix.as_bytes()[0] == first && text.starts_with(**prefix);
        let Some(prefix) = prefixes.iter().find(begins) else {
            continue;
        };
        let tail = run(&text[prefix.len()..], shape.punctuation()).trim_end_matches('.');
        let length = prefix.len() + tail.len();
        if shape.fits(prefix, tail, least) && !text[length..].starts_with('(') {
            found.push(Found {
                at: start..start + length,
                kind,
            });
            return length;
        }
        // Reading a long tail again from each prefix in it would take the square of its length.
        if length > 200 {
            return length;
        }
    }
    1
}

impl Tail {
    fn punctuation(self) -> &'static str {
        match self {
            Hex | Capitals | Letters => "",
            Word => "_-",
            Dotted | Jwt => "_-.",
            Base64 => "_-+/=",
            Path => "_-/",
        }
    }

    fn fits(self, prefix: &str, tail: &str, least: usize) -> bool {
        match self {
            Hex => tail.len() == least && tail.bytes().all(|byte| byte.is_ascii_hexdigit()),
            Capitals => tail.len() == least && !tail.bytes().any(|byte| byte.is_ascii_lowercase()),
            _ if tail.len() < least => false,
            // Without a second part it is any JSON in base64, such as a source map.
            Jwt => tail.split('.').nth(1).is_some() && !is_words(tail),
            // `sk-` and `hf_` also begin names.
            _ if prefix.len() <= 3 || prefix == "npm_" => {
                longest_run(tail) >= 12 && !is_words(tail)
            }
            _ => longest_run(tail) >= 30 || !is_words(tail),
        }
    }
}
