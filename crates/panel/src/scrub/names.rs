//! What the name of a variable, key or header says of its value.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    /// A person may have chosen it.
    Password,
    /// Usually drawn at random, but `secret: db-login-v2` names one.
    Secret,
    /// Always drawn at random.
    Token,
    /// What follows `Bearer` or `Basic`.
    Authorisation,
    /// The name only hints at one, as `mailgun_key` and `token_for_ci` do.
    Hint,
}

const PASSWORDS: [&str; 4] = ["password", "passwd", "passphrase", "pwd"];
const TOKENS: [&str; 6] = [
    "token",
    "apikey",
    "accesskey",
    "authkey",
    "secretkey",
    "privatekey",
];
const OTHER_TOKENS: [&str; 6] = [
    "credential",
    "credentials",
    "auth",
    "authorization",
    "pat",
    "psk",
];
/// Before `key`.
const SECRET_KEYS: &str =
    "api access private priv account auth signing encryption master license client app shared";
const OPEN_KEYS: &str = "public pub cache primary foreign sort partition row idempotency lookup map host site publishable";
/// A last word that changes nothing, as in `SECRET_KEY_BASE`.
const FORMS: &str =
    "base hex b value data str string prod production live dev staging test old new";
/// A last word that makes it something else, as in `token_url`.
const ABOUT: &str = "id ids name names type class url uri path file dir hash digest sha checksum fingerprint pattern regex \
    format chars alphabet prefix header field address arn version";

/// Whether a line in lower case could hold such a name at all.
pub(super) fn is_cued(lower: &str) -> bool {
    [
        "pass",
        "pw",
        "secret",
        "token",
        "key",
        "auth",
        "credential",
        "bearer",
        "basic",
        "sig=",
        "_pat",
        "psk",
    ]
    .iter()
    .any(|cue| lower.contains(cue))
}

pub(super) fn holds(name: &str) -> Option<Holds> {
    let is_in = |list: &str, word: &str| list.split(' ').any(|entry| entry == word);
    let mut words = words(name);
    while words.len() > 1 && words.pop_if(|word| is_in(FORMS, word)).is_some() {}
    let last = words.last()?.as_str();
    let qualifier = words
        .len()
        .checked_sub(2)
        .map_or("", |at| words[at].as_str());

    let is_password = |word: &str| PASSWORDS.iter().any(|end| word.ends_with(end));
    let is_token = |word: &str| TOKENS.iter().any(|end| word.ends_with(end));
    if is_password(last) || (["pass", "pw"].contains(&last) && name.len() > last.len()) {
        Some(Holds::Password)
    } else if last.ends_with("secret") || (qualifier, last) == ("secret", "key") {
        Some(Holds::Secret)
    } else if is_token(last)
        || OTHER_TOKENS.contains(&last)
        || (last == "key" && is_in(SECRET_KEYS, qualifier))
    {
        Some(Holds::Token)
    } else if ["bearer", "basic"].contains(&last) {
        Some(Holds::Authorisation)
    } else if is_in(ABOUT, last) || words.iter().any(|word| is_in(OPEN_KEYS, word)) {
        None
    } else {
        let hints = |word: &String| is_password(word) || is_token(word) || word == "secret";
        // A `key` with nothing before it is most often that of a map.
        let is_a_key = last == "key" && name != "key" && name != "Key";
        let is_api_key = words
            .windows(2)
            .any(|pair| is_in(SECRET_KEYS, &pair[0]) && pair[1] == "key");
        if is_a_key || is_api_key || words.iter().any(hints) {
            Some(Holds::Hint)
        } else {
            None
        }
    }
}

/// In lower case and without their numbers: `db`, `password` from `dbPassword2` or `DB_PASSWORD`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_uppercase() && !previous.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(c.to_ascii_lowercase());
        previous = c;
    }
    let words = spaced
        .split([' ', '_', '-', '.'])
        .map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}
