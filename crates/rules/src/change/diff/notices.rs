//! The lines between patches, where tools name the files that they leave out.

use super::{Mention, Opaque, names::shared_tail};
use crate::{
    limits::{NAME_CHARS, PATH_BYTES},
    one_line,
};

/// `diff -r` words its notices in the user's language, so no list of them is complete. But it
/// writes nothing else between patches, not even a blank line. Any line in one paragraph with its
/// patches is therefore taken for a notice.
#[derive(Default)]
pub(super) struct Notices<'a> {
    mentions: Vec<Mention>,
    /// The lines of this paragraph that nothing has explained yet.
    unexplained: Vec<&'a str>,
    touches_diff: bool,
}

impl<'a> Notices<'a> {
    pub fn read(&mut self, line: &'a str) {
        if matches!(line.trim(), "" | "--") {
            self.end_paragraph();
        } else if let Some(mention) = known(line) {
            self.mentions.push(mention);
        } else if !is_harmless(line) {
            self.unexplained.push(line);
        }
    }

    pub fn meet_patch(&mut self) {
        let is_by_diff = self
            .unexplained
            .pop_if(|line| is_diff_command(line))
            .is_some();
        self.touches_diff |= is_by_diff;
        self.end_paragraph();
        self.touches_diff = is_by_diff;
    }

    pub fn finish(mut self) -> Vec<Mention> {
        self.end_paragraph();
        self.mentions
    }

    fn end_paragraph(&mut self) {
        if std::mem::take(&mut self.touches_diff) && !self.unexplained.is_empty() {
            self.mentions.push(withheld(&self.unexplained.join("; ")));
        }
        self.unexplained.clear();
    }
}

/// Mercurial writes `diff -r COMMIT FILE`, and puts its commit messages right next to it.
fn is_diff_command(line: &str) -> bool {
    let is_commit =
        |word: &str| word.len() >= 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_mercurial = line
        .strip_prefix("diff -r ")
        .and_then(|rest| rest.split(' ').next())
        .is_some_and(is_commit);
    line.starts_with("diff ") && !is_mercurial
}

fn is_harmless(line: &str) -> bool {
    ["Index: ", "====", "```"]
        .iter()
        .any(|opening| line.starts_with(opening))
        || (line.starts_with("Files ") && line.ends_with(" are identical"))
}

/// A notice that `diff`, Mercurial, Subversion or git prints in English.
fn known(line: &str) -> Option<Mention> {
    let between = |prefix, suffix| line.strip_prefix(prefix)?.strip_suffix(suffix);
    let binary = |path: Option<String>| match path {
        Some(path) if path.len() <= PATH_BYTES => Mention {
            path,
            cause: Opaque::Binary,
        },
        _ => withheld(line),
    };
    if let Some(pair) = between("Binary files ", " differ") {
        return Some(binary(one_of_pair(pair)));
    }
    if let Some(name) = between("Binary file ", " has changed") {
        return Some(binary(Some(name.to_owned())));
    }
    if let Some((folder, name)) = line
        .strip_prefix("Only in ")
        .and_then(|rest| rest.split_once(": "))
    {
        return Some(withheld(
            format!("{}/{name}", folder.trim_end_matches('/')).trim_start_matches("./"),
        ));
    }
    let is_submodule = line.starts_with("Submodule ")
        && ((line.contains("..") && line.ends_with([':', ')']))
            || line.ends_with(" contains modified content"));
    let is_subversion =
        line.starts_with("Cannot display: ") || line.starts_with("Property changes on: ");
    if !is_submodule && !is_subversion && between("Files ", " differ").is_none() {
        return None;
    }
    Some(withheld(line))
}

/// `img/a.png`, from `old/img/a.png and new/img/a.png`. The name itself may hold an "and".
fn one_of_pair(pair: &str) -> Option<String> {
    const AND: &str = " and ";
    let splits = pair
        .match_indices(AND)
        .take(20)
        .map(|(at, _)| (&pair[..at], &pair[at + AND.len()..]));
    splits
        .filter_map(|(old, new)| shared_tail(old, new))
        .max_by_key(String::len)
}

fn withheld(name: &str) -> Mention {
    Mention {
        path: one_line(name, NAME_CHARS),
        cause: Opaque::Withheld,
    }
}
