//! Email addresses, and the passwords in URLs.

use super::{Found, run, shape::is_random, values::is_template};

const COUNTRIES: &str = "ac ad ae af ag ai al am ao ar at au az ba bd be bf bg bh bi bj bn bo br bt bw by bz ca cc cd ch ci \
    cl cm cn co cr cu cx cy cz de dk do dz ec ee eg es et eu fi fj fm fo fr ga gd ge gg gh gl gr gs gt hk hn hr ht hu id ie \
    il im in io iq ir is it je jm jo jp ke kg kh kr kw kz la lb li lk lt lu lv ly ma mc md me mg mk ml mm mn mo ms mt mu mv \
    mw mx my mz na nc ng ni nl no np nu nz om pa pe ph pk pl pm pr ps pt pw py qa re ro rs ru rw sa sd se sg sh si sk sm sn \
    so st su sv sy tf th tj tk tm tn to tr tt tv tw tz ua ug uk us uy uz vc ve vn ws ye za zm zw";
const GENERIC: &str = "com org net edu gov mil int info biz name pro dev app xyz tech cloud email online site studio \
    systems software digital agency company team works codes coop cat eus gal asia example test invalid local internal";
/// As in `logo@2x.png` and `getty@tty1.service`.
const FILES: &str = "png jpg jpeg gif webp avif svg service socket timer target js mjs ts css json tgz zip patch html txt";
/// SSH names its algorithms like addresses, as in `zlib@openssh.com`.
const NAMESPACES: [&str; 4] = [
    "openssh.com",
    "libssh.org",
    "ssh.com",
    "putty.projects.tartarus.org",
];

pub(super) fn passwords(line: &str, found: &mut Vec<Found>) {
    if !line.contains('@') {
        return;
    }
    for (at, slashes) in line.match_indices("://") {
        let start = at + slashes.len();
        let Some((login, _)) = run(&line[start..], "_-.:@%!$^&*+=~#?,").rsplit_once('@') else {
            continue;
        };
        let end = start + login.len();
        match login.split_once(':') {
            Some((_, password)) if !is_no_password(password) => {
                found.push(Found {
                    at: end - password.len()..end,
                    kind: "password",
                });
            }
            None if login.len() >= 20 && is_random(login) => found.push(Found {
                at: start..end,
                kind: "credential",
            }),
            _ => {}
        }
    }
}

fn is_no_password(text: &str) -> bool {
    // `http://host:80?to=ana@example.org`
    let is_port = text
        .split_once(['?', '#'])
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let is_example = ["password", "passwd", "pass", "pwd", "x-oauth-basic"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word));
    is_port || is_example || is_template(text) || !text.contains(char::is_alphanumeric)
}

pub(super) fn emails(line: &str, found: &mut Vec<Found>) {
    for (at, _) in line.match_indices('@') {
        let (before, after) = (&line[..at], &line[at + 1..]);
        let local = &before[before
            .trim_end_matches(|c: char| c.is_alphanumeric() || "._%+-".contains(c))
            .len()..];
        let local = local.trim_start_matches(|c: char| !c.is_alphanumeric());
        let rest = after.trim_start_matches(|c: char| c.is_alphanumeric() || ".-".contains(c));
        let domain = after[..after.len() - rest.len()].trim_end_matches(['.', '-']);
        let (start, end) = (at - local.len(), at + 1 + domain.len());
        if is_email(&line[..start], local, &domain.to_lowercase(), &line[end..]) {
            found.push(Found {
                at: start..end,
                kind: "email",
            });
        }
    }
}

fn is_email(before: &str, local: &str, domain: &str, after: &str) -> bool {
    let Some((host, top)) = domain.rsplit_once('.') else {
        return false;
    };
    let is_in = |list: &str| list.split(' ').any(|entry| entry == top);
    if local.is_empty()
        || top.len() < 2
        || !top.chars().all(char::is_alphabetic)
        || host.split('.').any(str::is_empty)
    {
        return false;
    }
    // `x@self.weight` multiplies matrices, `this@Outer.name` is Kotlin, and
    // `left-pad@1.3.0-rc.final` is a version.
    let is_version = host
        .split('.')
        .take(2)
        .filter(|label| label.starts_with(|c: char| c.is_ascii_digit()))
        .count()
        == 2;
    let is_code = after.starts_with(['(', '_'])
        || host.split('.').next() == Some("self")
        || ["this", "super"].contains(&local);
    // Where code connects to is for the seats to see.
    let is_host =
        local == "git" || after.starts_with(":/") || after.starts_with(":~") || is_in_url(before);
    if is_version || is_code || is_host || is_in(FILES) || NAMESPACES.contains(&domain) {
        return false;
    }
    // Any word can be a top-level domain, but also an attribute.
    let is_set_off = before.ends_with(['<', '"', '\'']) && after.starts_with(['>', '"', '\'']);
    is_set_off || before.ends_with("mailto:") || is_in(GENERIC) || is_in(COUNTRIES)
}

/// Whether `before` ends in the part of a URL that names the user.
fn is_in_url(before: &str) -> bool {
    const LONGEST_LOGIN: usize = 256;
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(LONGEST_LOGIN))..];
    near.trim_end_matches(|c: char| !c.is_whitespace() && !"/\"'?<>,=".contains(c))
        .ends_with("://")
}

/// Whether `email` is at a domain that is reserved for examples.
pub(super) fn is_an_example(email: &str) -> bool {
    let mut labels = email.rsplit(['.', '@']);
    matches!(
        (labels.next(), labels.next()),
        (Some("example"), _) | (Some("com" | "net" | "org"), Some("example"))
    )
}
