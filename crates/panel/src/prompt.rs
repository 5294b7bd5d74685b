//! The words that models are sent. The pack comes first and the question last: with the diff last,
//! models summarised it.

use askama::Template;
use itertools::Itertools;
use rules::{
    Text, VerdictKind,
    reading::{Exhibit, Finding, Order, Prompt, Question, Round},
};
use serde_json::{Value, json};

use crate::{
    fence::Fenced,
    pack::{PackedPart, sendable},
    scrub::{scrub, scrub_claim},
    tokens::{self, Room},
};

/// Answers are reused only under the version that they were given in. Raise it with any change to a
/// template or a pack.
pub const VERSION: u32 = 4;

#[derive(Template)]
enum Wording {
    #[template(path = "system.txt")]
    System,
    #[template(path = "review.txt")]
    Review,
    #[template(path = "audit.txt")]
    Audit,
    #[template(path = "stances.txt")]
    Stances {
        is_rebuttal: bool,
        has_neighbours: bool,
        exhibits: Fenced,
    },
    #[template(path = "judge.txt")]
    Judge { exhibit: Fenced },
    #[template(path = "ask.txt")]
    Ask {
        words: Fenced,
        finding: Option<Fenced>,
    },
    #[template(path = "summary.txt")]
    Summary {
        verdict: VerdictKind,
        findings: Option<Fenced>,
    },
}

/// Takes out of `question` each patch that there is no room to show, so that nobody backs one unseen.
pub fn fit_patches(question: &mut Question, room: Room) {
    let share = room.exhibits / question.exhibits().len().max(1);
    let is_shown = matches!(question, Question::Stances { .. });
    for finding in question.findings_mut() {
        let fits =
            patch(finding).is_some_and(|patch| tokens::at_most(&patch.to_string()) <= share / 2);
        finding.patch.take_if(|_| !(is_shown && fits));
    }
}

fn patch(finding: &Finding) -> Option<Value> {
    let patch = finding.patch.as_ref()?;
    let (old, new) = (patch.old.get()?, patch.new.get()?);
    // A voter must see exactly what would be written.
    (scrub(new) == new).then(|| json!({ "old": old, "new": new }))
}

pub fn write(question: &Question, part: &PackedPart, room: Room) -> Prompt {
    let wording = match question {
        Question::Review => Wording::Review,
        Question::Audit => Wording::Audit,
        Question::Stances { round, exhibits } => stances(*round, exhibits, room.exhibits),
        Question::Judge {
            order,
            exhibit: tied,
        } => Wording::Judge {
            exhibit: Fenced(exhibit(0, tied, *order, room.exhibits)),
        },
        Question::Ask { words, about } => Wording::Ask {
            words: Fenced(clip(words.as_str(), room.exhibits / 2)),
            finding: about
                .as_ref()
                .map(|asked| Fenced(exhibit(0, asked, Order::ForFirst, room.exhibits / 2))),
        },
        Question::Summary { verdict, findings } => {
            let share = room.exhibits / findings.len().max(1);
            let mut lines = findings
                .iter()
                .map(|(status, finding)| format!("{status}: {}", clip(claim(finding), share - 10)));
            Wording::Summary {
                verdict: *verdict,
                findings: if findings.is_empty() {
                    None
                } else {
                    Some(Fenced(lines.join("\n")))
                },
            }
        }
    };
    Prompt {
        system: Wording::System.to_string().into(),
        pack: match (question, &part.brief) {
            (Question::Summary { .. }, Some(brief)) => brief.clone(),
            _ => part.text.clone(),
        },
        offers_lookups: false,
        may_go_on: false,
        turns: Vec::new(),
        question: wording.to_string().into(),
    }
}

fn stances(round: Round, exhibits: &[Exhibit], room: usize) -> Wording {
    let neighbours = neighbours(exhibits, room / 4);
    let share = room.saturating_sub(
        neighbours
            .iter()
            .map(|line| tokens::at_most(line) + 1)
            .sum(),
    ) / exhibits.len().max(1);
    let asked = exhibits
        .iter()
        .enumerate()
        .map(|(index, asked)| exhibit(index, asked, Order::ForFirst, share));
    Wording::Stances {
        is_rebuttal: round == Round::Rebuttal,
        has_neighbours: !neighbours.is_empty(),
        exhibits: Fenced(asked.chain(neighbours).join("\n")),
    }
}

/// A line for each, as far as `room` goes. They are not JSON, so that none can be taken for a
/// finding to answer.
fn neighbours(exhibits: &[Exhibit], mut room: usize) -> Vec<String> {
    const CLAIM_TOKENS: usize = 70;
    let mut lines = Vec::new();
    for (label, finding) in Exhibit::neighbours_of(exhibits) {
        let Some(claim) = finding.claim.get() else {
            continue;
        };
        let path = sendable(&finding.place.path);
        let line = format!(
            "{label} at {path}:{}: {}",
            finding.place.line(),
            clip(claim, CLAIM_TOKENS)
        );
        if let Some(left) = room.checked_sub(tokens::at_most(&line) + 1) {
            room = left;
            lines.push(line);
        }
    }
    lines
}

/// One line of JSON, within about `room` tokens.
fn exhibit(index: usize, exhibit: &Exhibit, order: Order, room: usize) -> String {
    const KEYS: usize = 50;
    /// Its quotation marks and ellipsis, and its share of the two keys that hold arguments.
    const ARGUMENT_FRAME: usize = 12;
    let Exhibit {
        finding,
        is_own,
        arguments_for,
        arguments_against,
        ..
    } = exhibit;
    let path = sendable(&finding.place.path);
    let arguments = arguments_for.len() + arguments_against.len();
    let evidence = evidence(finding, room / 3);
    let evidence_tokens = evidence
        .as_ref()
        .map_or(0, |list| KEYS / 5 + tokens::at_most(&list.to_string()));
    let patch = patch(finding);
    let patch_tokens = patch
        .as_ref()
        .map_or(0, |patch| tokens::at_most(&patch.to_string()));
    let frame =
        KEYS + patch_tokens + tokens::at_most(&path) + arguments * ARGUMENT_FRAME + evidence_tokens;
    let room = room.saturating_sub(frame).max(KEYS);
    let own_room = if arguments == 0 { room } else { room / 2 };
    let quote = clip_code(finding.quote.get().unwrap_or_default(), own_room / 3);

    let mut line = json!({
        "id": Exhibit::label(index),
        "path": path,
        "line": finding.place.line(),
        "quote": quote,
    });
    if let Some(evidence) = evidence {
        line["evidence"] = evidence;
    }
    let claim_room = own_room.saturating_sub(tokens::at_most(&quote));
    line["claim"] = json!(clip(claim(finding), claim_room));
    if let Some(patch) = patch {
        line["patch"] = patch;
    }
    line["yours"] = json!(is_own);
    if arguments > 0 {
        let side = |texts: &[Text]| {
            texts
                .iter()
                .filter_map(Text::get)
                .map(|t| clip(t, room / 2 / arguments))
                .collect::<Value>()
        };
        let mut sides = [
            ("arguments_for", side(arguments_for)),
            ("arguments_against", side(arguments_against)),
        ];
        if order == Order::AgainstFirst {
            sides.reverse();
        }
        for (key, arguments) in sides {
            line[key] = arguments;
        }
    }
    line.to_string()
}

/// As many of the finding's references as fit in `room`. Nothing if none does.
fn evidence(finding: &Finding, mut room: usize) -> Option<Value> {
    const QUOTE_TOKENS: usize = 100;
    let mut listed = Vec::new();
    for reference in &finding.evidence {
        let item = json!({
            "path": sendable(&reference.path),
            "line": reference.line,
            "quote": clip_code(reference.quote.as_str(), QUOTE_TOKENS),
        });
        if let Some(left) = room.checked_sub(tokens::at_most(&item.to_string())) {
            room = left;
            listed.push(item);
        }
    }
    (!listed.is_empty()).then(|| listed.into())
}

fn claim(finding: &Finding) -> &str {
    finding
        .claim
        .get()
        .unwrap_or("This line, or the code around it, has a serious defect.")
}

/// As much of `prose`, on one line, as takes `room` tokens once it is written as JSON.
fn clip(prose: &str, room: usize) -> String {
    shortened(scrub_claim(&rules::one_line(prose, usize::MAX)), room)
}

/// The same for a quote, which keeps its own white space.
fn clip_code(code: &str, room: usize) -> String {
    shortened(scrub(&code.lines().map(rules::visible).join("\n")), room)
}

fn shortened(line: String, room: usize) -> String {
    let escapes = tokens::split(&line, room)
        .0
        .matches(['"', '\\', '\n', '\t'])
        .count();
    match tokens::split(&line, room.saturating_sub(escapes).max(room / 2)) {
        (_, "") => line,
        (kept, _) => format!("{kept}…"),
    }
}
