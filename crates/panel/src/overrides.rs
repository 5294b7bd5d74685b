//! Other wording to try in a live replay. A gating run always has the built-in prompts, since
//! answers are kept by their version.

use std::collections::HashMap;

use itertools::Itertools;
use rules::reading::{CallKind, Prompt, Question};

use crate::{pack::PackedPart, prompt, tokens::Room};

/// Where a question's findings go.
const EXHIBITS: &str = "{{ exhibits }}";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Prompts {
    system: Option<String>,
    questions: HashMap<CallKind, String>,
}

impl Prompts {
    /// `name` is `system`, or the kind of call that `text` is the question of.
    pub fn replace(&mut self, name: &str, text: &str) -> Result<(), String> {
        let text = text.trim().replace("\r\n", "\n");
        match name.parse() {
            Err(_) if name == "system" => self.system = Some(text),
            Ok(CallKind::Debate | CallKind::Rebuttal | CallKind::Judge)
                if !text.contains(EXHIBITS) =>
            {
                return Err(format!(
                    "it must say where the findings go, with {EXHIBITS}"
                ));
            }
            Ok(CallKind::Summary | CallKind::Ask) | Err(_) => {
                return Err(
                    "a prompt is named system, review, debate, rebuttal, judge or audit".to_owned(),
                );
            }
            Ok(kind) => drop(self.questions.insert(kind, text)),
        }
        Ok(())
    }

    pub fn write(&self, question: &Question, part: &PackedPart, room: Room) -> Prompt {
        let ours = prompt::write(question, part, room);
        let question = self.questions.get(&question.kind()).map(|text| {
            let lines = ours.question.as_str().lines();
            let fence = lines
                .skip_while(|line| !line.starts_with("BEGIN "))
                .take_while_inclusive(|line| !line.starts_with("END "))
                .join("\n");
            text.replace(EXHIBITS, &format!("\n{fence}\n")).into()
        });
        Prompt {
            system: self.system.as_deref().map_or(ours.system, Into::into),
            question: question.unwrap_or(ours.question),
            ..ours
        }
    }
}
