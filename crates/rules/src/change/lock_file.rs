//! Lock files: their names, their hashes, and the hosts that they fetch from. No format is parsed.

use std::{borrow::Cow, collections::BTreeSet, sync::LazyLock};

use regex::{Captures, Regex};

use super::diff::{FileDiff, LineKind};

const NAMES: &str = "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock \
    deno.lock cargo.lock go.sum go.work.sum gopkg.lock glide.lock poetry.lock pipfile.lock uv.lock \
    pdm.lock pylock.toml pixi.lock conda-lock.yml requirements.lock requirements-dev.lock \
    gemfile.lock gems.locked composer.lock packages.lock.json paket.lock podfile.lock \
    package.resolved cartfile.resolved pubspec.lock mix.lock rebar.lock flake.lock devbox.lock \
    mise.lock gradle.lockfile buildscript-gradle.lockfile maven_install.json module.bazel.lock \
    conan.lock stack.yaml.lock cabal.project.freeze renv.lock shard.lock chart.lock \
    .terraform.lock.hcl";

const KEPT_OF_A_HASH: usize = 8;

/// Hex, base64 with its padding, or base64 after the name of its algorithm.
static HASH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) (?<name>\bsha[0-9]+-|\bh1:) (?<named>[A-Za-z0-9+/]{27,}=*)
        | (?<bare>\b[0-9a-fA-F]{32,}\b)",
    )
});

/// Up to the path: what follows `//`, `https:` or a user's `@`, or begins a line as a Go module does.
static AUTHORITY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi) (?: (?: [/\\]*// | :[/\\]{2,} | \bhttps?:[/\\]* | \bgit@ ) (?<of_url>[^/?\#"\s]+) )
        | @ (?<of_user>[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z][a-z0-9-]+) \.? (?: [/?\#\\] | :[^\s"'] )
               | ^\s* (?<of_module>[a-z0-9-]+(?:\.[a-z0-9-]+)+) /"#,
    )
});

/// A character as JSON, YAML or a URL may spell it.
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)(?:\\u00|\\U000000|\\x|%)(?<code>[0-7][0-9a-f])"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub fn is_lock_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut known = NAMES.split(' ');
    known.any(|known| known.eq_ignore_ascii_case(name))
}

pub(super) fn with_short_hashes(line: &str) -> Cow<'_, str> {
    HASH.replace_all(line, |found: &Captures| {
        let part = |name| found.name(name).map(|part| part.as_str());
        let hash = part("named").or(part("bare")).unwrap_or_default();
        let name = part("name").unwrap_or_default();
        format!("{name}{}...", &hash[..KEPT_OF_A_HASH])
    })
}

/// The hosts in the added lines that neither `known` nor the patch's other lines have.
pub(super) fn new_hosts(patch: &FileDiff, known: Option<&BTreeSet<String>>) -> Vec<String> {
    let (added, old): (Vec<_>, Vec<_>) =
        patch.lines().partition(|line| line.kind == LineKind::Added);
    let old = hosts_in(old.iter().map(|line| line.code()));
    hosts_in(added.iter().map(|line| line.code()))
        .into_iter()
        .filter(|host| !old.contains(host) && known.is_none_or(|known| !known.contains(host)))
        .collect()
}

/// The host of each address, in lower case. A line is read both as it is and with its escapes
/// undone, since either reading may be the package manager's.
pub(super) fn hosts_in<'a>(lines: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let mut hosts = BTreeSet::new();
    for line in lines {
        // Base64 can hold `//`.
        let line = HASH.replace_all(line, "${name}0");
        let unescaped = ESCAPE.replace_all(&line, |found: &Captures| {
            let code = u8::from_str_radix(&found["code"], 16).unwrap_or_default();
            char::from(code).to_string()
        });
        let readings = [&*line, &*unescaped].into_iter();
        for found in readings.flat_map(|line| AUTHORITY.captures_iter(line)) {
            let groups = ["of_url", "of_user", "of_module"];
            let authority = groups.into_iter().find_map(|name| found.name(name));
            hosts.extend(authority.and_then(|authority| host_of(authority.as_str())));
        }
    }
    hosts
}

/// Leaves out the user and the port. A backslash stays, since parsers disagree on what it means.
fn host_of(authority: &str) -> Option<String> {
    let authority = authority.trim_end_matches('\\');
    let host = if authority.contains('\\') {
        authority
    } else {
        let after_user = authority.rsplit('@').next()?;
        match after_user.strip_prefix('[') {
            Some(ipv6) => ipv6.split(']').next()?,
            None => after_user
                .split(':')
                .next()?
                .trim_end_matches(['\'', ',', ';', ')', '>']),
        }
    };
    (!host.is_empty()).then(|| crate::one_line(&host.to_lowercase(), 255))
}
