//! File names, as the headers of a diff write them.

use diffy::patch_set::FileOperation;

use super::Operation;

/// The file's path and what is done to it. `git_names` is the rest of its `diff --git` line.
pub(super) fn read(
    operation: &FileOperation<'_, [u8]>,
    git_names: Option<&str>,
) -> (String, Operation) {
    let text = crate::escaped;
    let lone = |name: &[u8]| {
        let name = text(name);
        let has_prefix = match git_names {
            // Without prefixes, git writes the same name twice.
            Some(both) => both.get(..both.len() / 2) != both.get(both.len() / 2 + 1..),
            None => name.starts_with("a/") || name.starts_with("b/"),
        };
        name.split_once('/')
            .filter(|_| has_prefix)
            .map_or(name.as_str(), |(_, rest)| rest)
            .to_owned()
    };
    match operation {
        FileOperation::Create(name) => (lone(name), Operation::Add),
        FileOperation::Delete(name) => (lone(name), Operation::Delete),
        // These come without a prefix. Stripping one would turn `auth/keys.py` into `keys.py`, past
        // `human_paths`.
        FileOperation::Rename { from, to } => (text(to), Operation::Rename { from: text(from) }),
        FileOperation::Copy { from, to } => (text(to), Operation::Copy { from: text(from) }),
        FileOperation::Modify { original, modified } => {
            match shared_tail(&text(original), &text(modified)) {
                Some(path) => (path, Operation::Modify),
                None if git_names.is_some() => (
                    lone(modified),
                    Operation::Rename {
                        from: lone(original),
                    },
                ),
                None => (lone(modified), Operation::Modify),
            }
        }
    }
}

/// `src/db.py`, from `old/src/db.py` and `new/src/db.py`.
pub(super) fn shared_tail(old: &str, new: &str) -> Option<String> {
    let mut shared: Vec<_> = old
        .rsplit('/')
        .zip(new.rsplit('/'))
        .take_while(|(a, b)| a == b)
        .map(|(a, _)| a)
        .collect();
    shared.reverse();
    if shared.is_empty() {
        return None;
    }
    Some(shared.join("/"))
}

/// `name` as a header must give it. Unlike git, this quotes for a space too, so that no header can
/// be read in two ways.
pub fn quoted(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\');
    if name.bytes().all(is_plain) {
        return name.to_owned();
    }
    let escaped = name.bytes().map(|byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
