//! Cases, in the form in which they are shared.

use serde::{Deserialize, Serialize};

use crate::{
    change::Related,
    limits::{NAME_CHARS, PROSE_CHARS},
    scoreboard::Truth,
};

/// A change with a known answer, as a file holds it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    pub title: String,
    #[serde(default)]
    pub description: String,
    /// `model`, `person`, or wherever the label came from.
    pub labelled_by: String,
    pub expected: Expected,
    pub diff: String,
    pub defect: Option<KnownDefect>,
    /// What was read of the repository.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<Related<String>>,
    /// The repository that it came from, if that limits who may see its code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
}

crate::vocabulary! {
    pub enum Expected {
        Merge,
        Block,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownDefect {
    pub path: String,
    pub quote: String,
    pub claim: String,
}

impl CaseFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        let case: Self = crate::basics::toml_file::parse(text)
            .map_err(|(place, problem)| crate::one_line(&format!("{place}: {problem}"), 300))?;
        let diff = crate::change::diff::Diff::parse(case.diff.as_bytes())
            .map_err(|error| error.to_string())?;
        let limits = [
            ("title", &case.title, NAME_CHARS),
            ("description", &case.description, PROSE_CHARS),
        ];
        if let Some((key, _, limit)) = limits
            .iter()
            .find(|(_, text, limit)| text.chars().count() > *limit)
        {
            return Err(format!(
                "{key} is longer than the limit of {limit} characters"
            ));
        }
        match &case.defect {
            Some(_) if case.expected == Expected::Merge => {
                Err("it has a defect, and yet is expected to merge".to_owned())
            }
            Some(defect) if !diff.files.iter().any(|file| file.path == defect.path) => {
                Err("defect.path is not in the diff".to_owned())
            }
            _ => Ok(case),
        }
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a case has a TOML form")
    }

    pub fn truth(&self) -> Truth {
        if self.expected == Expected::Merge {
            Truth::Clean
        } else {
            Truth::Defective
        }
    }
}
