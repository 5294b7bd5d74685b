//! More headers for a seat's requests. Settings are stored and shown, so each names the variable
//! that holds its value.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::EnvName;

/// These describe the request's body or its connection, and another value would only break it.
const RESERVED: [&str; 5] = [
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "transfer-encoding",
];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct HeadersEnv(BTreeMap<String, EnvName>);

impl HeadersEnv {
    /// From lines such as `X-Team=TEAM_ID`, as they are typed into a form or a command.
    pub fn from_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut headers = Self::default();
        for line in lines.into_iter().filter(|line| !line.trim().is_empty()) {
            let (name, variable) = line
                .split_once(['=', ':'])
                .ok_or("expected a header and its variable, such as X-Team=TEAM_ID")?;
            headers.add(name.trim(), variable.trim())?;
        }
        Ok(headers)
    }

    pub fn to_lines(&self) -> String {
        self.iter()
            .map(|(name, variable)| format!("{name}={variable}"))
            .join("\n")
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &EnvName)> {
        self.0
            .iter()
            .map(|(name, variable)| (name.as_str(), variable))
    }

    /// An error repeats neither a bad name nor a bad variable, since either may be a pasted secret.
    fn add(&mut self, name: &str, variable: &str) -> Result<(), String> {
        if name.is_empty() || !crate::is_plain(name, "-_.") {
            return Err("expected the name of a header, such as X-Team".to_owned());
        }
        if RESERVED
            .iter()
            .any(|reserved| reserved.eq_ignore_ascii_case(name))
        {
            return Err(format!("{name} is set by Empanel"));
        }
        if self.0.keys().any(|other| other.eq_ignore_ascii_case(name)) {
            return Err(format!("{name} is listed twice"));
        }
        let variable = EnvName::try_from(variable.to_owned())
            .map_err(|problem| format!("for {name}, {problem}"))?;
        self.0.insert(name.to_owned(), variable);
        Ok(())
    }
}

impl TryFrom<BTreeMap<String, String>> for HeadersEnv {
    type Error = String;

    fn try_from(table: BTreeMap<String, String>) -> Result<Self, String> {
        let mut headers = Self::default();
        for (name, variable) in &table {
            headers.add(name, variable)?;
        }
        Ok(headers)
    }
}
