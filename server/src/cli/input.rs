//! What commands read: files, standard input and secrets.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use rules::{
    change::diff::BoundedDiff,
    limits::SETTINGS_BYTES,
    settings::{Settings, WebUrl},
};
use secrecy::SecretString;

/// Reads one byte past `limit` at most, so that the caller can refuse an endless input at once.
pub fn bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    read_with(path, |source| {
        let mut bytes = Vec::new();
        source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    })
}

pub fn diff(path: &Path) -> Result<Vec<u8>> {
    read_with(path, |source| BoundedDiff::read(source))
}

/// `-` is standard input.
fn read_with(
    path: &Path,
    read: impl FnOnce(&mut dyn Read) -> io::Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let result = if path == "-" {
        read(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| read(&mut file))
    };
    result.with_context(|| format!("{} cannot be read", path.display()))
}

/// A file of settings, or a prompt.
pub fn text(path: &Path) -> Result<String> {
    let bytes = bytes(path, SETTINGS_BYTES)?;
    let most = SETTINGS_BYTES >> 20;
    ensure!(
        bytes.len() <= SETTINGS_BYTES,
        "{} is larger than the limit of {most} MiB for settings",
        path.display()
    );
    Ok(rules::decode(&bytes).into_owned())
}

pub fn settings(path: &Path) -> Result<Settings> {
    Settings::parse(&text(path)?)
        .with_context(|| format!("the settings in {} are refused", path.display()))
}

pub fn web_url(text: &str) -> Result<WebUrl, &'static str> {
    text.to_owned().try_into()
}

/// From a prompt that does not echo, or else the first line of standard input.
pub fn secret(prompt: &str) -> Result<SecretString> {
    if io::stdin().is_terminal() {
        return Ok(dialoguer::Password::new()
            .with_prompt(prompt)
            .with_confirmation("Again", "The two differ.")
            .interact()?
            .into());
    }
    let mut line = Vec::new();
    io::BufRead::read_until(&mut io::stdin().lock().take(1 << 16), b'\n', &mut line)?;
    ensure!(
        !line.is_empty(),
        "standard input is empty; pipe in the {}, or use a terminal",
        prompt.to_lowercase()
    );
    Ok(rules::decode(&line).trim_end_matches(['\r', '\n']).into())
}
