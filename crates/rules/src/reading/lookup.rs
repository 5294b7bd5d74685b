//! A seat's request to see more of the repository, and what came of it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{wire::Asking, wrapping};
use crate::{Text, change::Passage, limits::PATH_BYTES, one_line};

crate::vocabulary! {
    #[derive(schemars::JsonSchema)]
    pub enum Tool {
        Read,
        Before,
        Search,
        Definition,
        Files,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    /// Absent if the seat named no tool that exists.
    pub tool: Option<Tool>,
    pub path: Text,
    pub text: Text,
    pub line: u32,
    /// How many lines to read. 0 is the usual number.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub lines: u32,
}

/// The answer to a lookup, scrubbed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Looked {
    pub lookup: Lookup,
    /// What was found, or why nothing was, in our own words.
    pub note: String,
    pub passages: Vec<Passage>,
    /// A folder's entries, one to a line.
    pub entries: Option<Text>,
}

impl Lookup {
    /// Those that a reply asks for. With none, it is final. The rest of a reply that has some does
    /// not count, and so need not be well formed.
    pub fn all_in(content: &str) -> Vec<Self> {
        let reply: Asking = serde_json::from_str(&wrapping::unwrapped(content)).unwrap_or_default();
        // A request in the wrong form is still a request, and its vote a placeholder.
        match &reply.lookups {
            Value::Null => Vec::new(),
            Value::Array(all) => all.iter().map(Self::read).collect(),
            one => vec![Self::read(one)],
        }
    }

    fn read(asked: &Value) -> Self {
        let words = |key: &str| match &asked[key] {
            Value::Null => String::new(),
            Value::String(text) => text[..text.floor_char_boundary(PATH_BYTES)].to_owned(),
            other => one_line(&other.to_string(), 200),
        };
        // The cast saturates, so no number is refused.
        let number = |key: &str| words(key).trim().parse::<f64>().unwrap_or_default() as u32;
        Self {
            tool: words("tool").trim().parse().ok(),
            path: words("path").into(),
            text: words("text").into(),
            line: number("line"),
            lines: number("lines"),
        }
    }
}

/// On one line.
impl fmt::Display for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [path, text] = [&self.path, &self.text].map(|words| one_line(words.as_str(), 200));
        match self.tool {
            Some(Tool::Read) if self.line > 1 => write!(f, "read {path} from line {}", self.line),
            Some(Tool::Read) => write!(f, "read {path}"),
            Some(Tool::Before) => write!(
                f,
                "read {path} as it was before the change, from line {}",
                self.line.max(1)
            ),
            Some(Tool::Search) if path.is_empty() => write!(f, "search for \"{text}\""),
            Some(Tool::Search) => write!(f, "search for \"{text}\" under {path}"),
            Some(Tool::Definition) => write!(f, "definition of {text}"),
            Some(Tool::Files) if path.is_empty() => f.write_str("files at the root"),
            Some(Tool::Files) => write!(f, "files in {path}"),
            None => f.write_str("an unknown tool"),
        }
    }
}

impl Looked {
    /// An answer in words alone.
    pub fn noting(lookup: &Lookup, note: impl Into<String>) -> Self {
        Self {
            lookup: lookup.clone(),
            note: note.into(),
            passages: Vec::new(),
            entries: None,
        }
    }
}
