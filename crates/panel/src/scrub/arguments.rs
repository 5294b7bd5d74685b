//! Credentials that follow their name or flag after a space, as in commands, Dockerfiles and SQL.

use super::{
    Found,
    names::{self, Holds},
    shape::{has_digit, is_random},
    values::{SYMBOLS, is_template},
    words::{self, CommandWord},
};

/// A word of a command, and the short flag that then takes a password.
const SHORT_FLAGS: [(&str, &str); 11] = [
    ("sshpass", "-p"),
    ("login", "-p"),
    ("mongosh", "-p"),
    ("mysql", "-p"),
    ("mysqladmin", "-p"),
    ("mysqldump", "-p"),
    ("mariadb", "-p"),
    ("redis-cli", "-a"),
    ("sqlcmd", "-P"),
    ("curl", "-u"),
    ("curl", "--user"),
];
const SETTERS: &str = "ENV ARG export setenv SetEnv setx set SET -x -gx -Ux";
/// Names that start a line of configuration, as in `.netrc`.
const DIRECTIVES: &str = "password passwd auth_pass rootpw bindpw";
/// A word of a flag that takes no credential, as in `--no-password` and `--next-token`.
const OTHER_FLAGS: &str = "no ask prompt skip use with show reset change generate random run \
    next starting page continuation sequence request idempotency";
/// Words that make a line a sentence.
const PROSE: &str = "the The a an is are be to of or if If use Use with when via that you";
/// What usage text puts in a value's place, and values that are no password.
const STAND_INS: &str = "password passwd passphrase pass secret token key string value option \
    argument parameter required optional instead enabled disabled prompt xxxxxx";

/// Whether a line is only a flag in a list, so that its value is on the next.
pub(super) fn lone_flag(line: &str) -> Option<&str> {
    let item = line
        .trim()
        .strip_prefix("- ")
        .or(line.trim().strip_suffix(','))?;
    Some(item.trim_matches(['"', '\'']))
        .filter(|flag| flag.starts_with("--") && !flag.contains(' '))
}

/// Finds the value of `flag`, which was on the line before.
pub(super) fn find_listed(flag: &str, line: &str, found: &mut Vec<Found>) {
    let value = words::split(line).find(|word| word.text != "-");
    let is_item = |word: &CommandWord| word.is_quoted() || line.trim_start().starts_with("- ");
    if let Some(word) = value.filter(|word| is_item(word) && word.is_last())
        && is_credential(flag, word.text, true)
    {
        found.push(placeholder(line, word, word.text));
    }
}

pub(super) fn find(line: &str, found: &mut Vec<Found>) {
    let lower = line.to_ascii_lowercase();
    let has = |cues: &[&str]| cues.iter().any(|cue| lower.contains(cue));
    let has_short_flag = line.contains('-')
        && SHORT_FLAGS
            .iter()
            .any(|(program, _)| line.contains(program));
    if !has_short_flag && !names::is_cued(&lower) && !has(&["identified"]) {
        return;
    }
    let mut place = ArgumentPlace {
        is_prose: line.split(' ').any(|word| is_in(PROSE, word)),
        is_sql: has(&["create user", "create role", "alter user", "alter role"]),
        is_env: line.trim_start().starts_with("ENV "),
        is_netrc: line.trim_start().starts_with("machine ") && has(&[" login "]),
        ..ArgumentPlace::default()
    };
    for word in words::split(line) {
        if word.is_argument()
            && let Some(value) = place
                .after_short_flag(word)
                .or_else(|| place.after_name(word))
        {
            found.push(placeholder(line, word, value));
        }
        place.pass(word);
    }
}

/// What a line, and the words read so far, say of the next word.
#[derive(Default)]
struct ArgumentPlace<'a> {
    is_prose: bool,
    is_sql: bool,
    is_env: bool,
    is_netrc: bool,
    /// The program of `SHORT_FLAGS` whose arguments these are.
    program: &'a str,
    /// The word before `name`.
    lead: &'a str,
    /// The last word read.
    name: &'a str,
}

impl<'a> ArgumentPlace<'a> {
    /// Moves on by one word.
    fn pass(&mut self, word: CommandWord<'a>) {
        let program = word.text.rsplit("bin/").next().unwrap_or_default();
        if SHORT_FLAGS.iter().any(|(known, _)| *known == program) {
            self.program = program;
        } else if is_in("& | ; ssh", program) {
            self.program = "";
        }
        (self.lead, self.name) = (self.name, word.text);
    }

    /// The password in `word`, if the program's short flag takes one.
    fn after_short_flag(&self, word: CommandWord<'a>) -> Option<&'a str> {
        let is_mysql = self.program.starts_with("mysql") || self.program == "mariadb";
        let value = match word.text.strip_prefix("-p") {
            Some(attached) if is_mysql => attached,
            _ if !SHORT_FLAGS.contains(&(self.program, self.name)) => return None,
            // In `mysql -p shop`, the word names a database.
            _ if is_mysql && word.gap.starts_with(' ') => return None,
            _ if self.program == "curl" => word.text.split_once(':')?.1,
            _ => word.text,
        };
        is_credential("password", value, !self.is_prose).then_some(value)
    }

    /// The credential in `word`, if the word before it names one.
    fn after_name(&self, word: CommandWord<'a>) -> Option<&'a str> {
        let (lead, name) = (self.lead, self.name);
        let is_spaced = word.gap.starts_with([' ', '\t']) && !word.gap.contains('=');
        let is_alone = is_spaced && lead.is_empty() && word.is_last();
        let is_named = |keyword: &str| is_spaced && name.eq_ignore_ascii_case(keyword);
        let is_sql_clause = is_named("by") || is_named("password");
        let is_found = if name.starts_with('-') {
            // Usage text starts with the flag, and a command goes on with another.
            let is_flag_next = word.after.trim_start().starts_with(['-', '\\']);
            let is_command = !lead.is_empty() || is_flag_next || word.is_quoted();
            let is_word_list = word.gap.contains(',') && !name.starts_with("--");
            let is_proved = is_command && !is_word_list && !self.is_prose;
            is_credential(name, word.text, is_proved)
        } else if is_in(SETTERS, lead) || (self.is_env && word.gap.starts_with('=')) {
            // `SET password = hash1` is code.
            let is_environment = !name.contains(char::is_lowercase);
            let is_set = self.is_env || (word.is_last() && (is_spaced || is_environment));
            let is_proved = (is_environment || name.contains('_')) && !self.is_prose;
            is_set && is_credential(name, word.text, is_proved)
        } else if is_sql_clause && (self.is_sql || lead == "IDENTIFIED" || name == "PASSWORD") {
            let is_literal = word.is_quoted() || lead == "IDENTIFIED";
            is_literal && is_credential("password", word.text, word.is_quoted())
        } else if is_named("requirepass") || is_named("masterauth") {
            is_credential("password", word.text, is_alone)
        } else if self.is_netrc && is_named("password") {
            is_credential(name, word.text, true)
        } else {
            // A directive, unless it is as short as the type in `password uint32`.
            let is_directive = is_alone && is_in(DIRECTIVES, name) && word.text.len() >= 8;
            is_directive && is_credential("password", word.text, false)
        };
        is_found.then_some(word.text)
    }
}

/// Whether `text` is a credential under `name`. Plain words are one only if their place proves it.
fn is_credential(name: &str, text: &str, is_proved: bool) -> bool {
    let is_path_or_flag = text.starts_with(['-', '+', '.', '/', '~', '*']) || text.contains(':');
    let is_variable = is_template(text) || text.contains("&&") || has_variable(text);
    let is_constant = text.contains('_') && !text.contains(char::is_lowercase);
    let is_other_flag = name.split('-').any(|word| is_in(OTHER_FLAGS, word));
    if text.len() < 6 || is_path_or_flag || is_variable || is_constant || is_other_flag {
        return false;
    }
    let has_symbol = text.trim_start_matches(SYMBOLS).contains(SYMBOLS);
    let is_chosen = has_digit(text) || has_symbol;
    let is_one_piece = !text.contains(['_', '-', '.', '/']);
    let is_stand_in = text
        .split(['_', '-', '.'])
        .any(|word| is_in(STAND_INS, &word.to_ascii_lowercase()));
    let is_plain = text.contains(char::is_lowercase) && !text.contains(['.', '/']) && !is_stand_in;
    let is_keytool = name.ends_with("storepass") || name.ends_with("keypass");
    match names::holds(if is_keytool { "password" } else { name }) {
        Some(Holds::Password) => is_chosen || (is_proved && is_plain),
        Some(Holds::Secret | Holds::Token) => {
            is_random(text) || (is_chosen && (is_one_piece || has_symbol))
        }
        _ => false,
    }
}

/// True of `app_$SUFFIX`, and false of `pa$$w0rd`.
fn has_variable(text: &str) -> bool {
    text.starts_with('$')
        || text
            .split('$')
            .skip(1)
            .any(|rest| rest.starts_with(char::is_uppercase))
}

/// Covers `value`, which is the end of `word`.
fn placeholder(line: &str, word: CommandWord, value: &str) -> Found {
    let end = line.len() - word.after.len();
    Found {
        at: end - value.len()..end,
        kind: "secret",
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}
