//! Writing to a terminal. Outside text passes through here, so it cannot send escape codes.

use std::io::{self, IsTerminal, Write};

use itertools::Itertools;

/// Keeps line breaks, and spells out every other control character.
pub fn inert(text: &str) -> String {
    text.split('\n').map(rules::visible).join("\n")
}

pub fn note(message: impl AsRef<str>) {
    // With standard error gone, there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", inert(message.as_ref()));
}

/// Prints text that is already safe. A reader that has gone away, such as `head`, does not change
/// the exit code.
pub fn print(text: impl AsRef<str>) -> io::Result<()> {
    match writeln!(io::stdout(), "{}", text.as_ref().trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// JSON leaves some control characters as they are. Here they are escaped too, which changes no
/// value.
pub fn json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let escaped = |c: char| {
        if c > '~' && c.is_control() {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.into()
        }
    };
    Ok(serde_json::to_string_pretty(value)?
        .chars()
        .map(escaped)
        .collect())
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table
        .load_preset(comfy_table::presets::NOTHING)
        .set_header(headings)
        .add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// Whether a person is there to be asked.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question whose default is no. With nobody there to ask, the answer is no.
pub fn confirm(question: &str) -> Result<bool, dialoguer::Error> {
    if !is_interactive() {
        return Ok(false);
    }
    dialoguer::Confirm::new()
        .with_prompt(question)
        .default(false)
        .interact()
}
