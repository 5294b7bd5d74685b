//! The words that models are sent.

use empanel_panel::{pack::Pack, prompt, tokens};
use itertools::Itertools;
use rules::{
    Digest, FindingId, Status, Text, VerdictKind,
    change::{Background, Comment},
    reading::*,
};

use crate::changes::{code, described, document, edit, pack};

/// Every question, each with as many findings as the count would put in one call.
fn questions(findings: usize, words: &str, voters: usize) -> Vec<Question> {
    let place = Place {
        path: "src/db.py".into(),
        at: 1,
        removed_line: None,
        mark: LineMark::of(""),
        anchor: None,
    };
    let (id, words) = (FindingId(Digest::default().tag()), Text::from(words));
    let (quote, claim, fix) = (words.clone(), words.clone(), words.clone());
    let finding = Finding {
        id,
        place,
        severity: Severity::Major,
        quote,
        claim,
        fix,
        gist: ClaimWords::default(),
        patch: None,
        evidence: vec![
            Reference {
                path: "src/api.py".into(),
                line: 7,
                quote: words.clone(),
                mark: LineMark::of("")
            };
            3
        ],
    };
    let bare = Exhibit::new(finding.clone(), false);
    let argued = Exhibit {
        arguments_for: vec![words.clone(); voters - 1],
        arguments_against: vec![words],
        ..bare.clone()
    };
    vec![
        Question::Review,
        Question::Stances {
            round: Round::Debate,
            exhibits: vec![bare; findings],
        },
        Question::Stances {
            round: Round::Rebuttal,
            exhibits: vec![argued.clone(); (findings / 3).max(1)],
        },
        Question::Judge {
            order: Order::AgainstFirst,
            exhibit: argued.into(),
        },
        Question::Audit,
        Question::Summary {
            verdict: VerdictKind::Block,
            findings: vec![(Status::Blocking, finding); findings],
        },
    ]
}

fn size(prompt: &Prompt) -> usize {
    [&prompt.system, &prompt.pack, &prompt.question]
        .map(|text| tokens::at_most(text.as_str()))
        .iter()
        .sum()
}

#[track_caller]
pub fn assert_fits(pack: &Pack, context_tokens: u32) {
    let fullest = pack
        .parts
        .iter()
        .max_by_key(|part| tokens::at_most(part.text.as_str()))
        .unwrap();
    for words in ["It is wrong. ", "\"\\"] {
        for question in questions(pack.room.findings_per_call(), &words.repeat(200), 7) {
            let prompt = prompt::write(&question, fullest, pack.room);
            let needed = size(&prompt) + pack.room.reply;
            assert!(
                needed <= context_tokens as usize,
                "{needed} of {context_tokens}: {}",
                prompt.question
            );
        }
    }
}

#[test]
fn the_fullest_prompt_leaves_room_for_the_reply() {
    for context_tokens in [4_000, 4_096, 8_000, 16_000, 32_000, 128_000] {
        let lines = code("a", context_tokens as usize / 20);
        let long = lines.join("\n");
        let background = Background {
            discussion: vec![Comment {
                author: "bo".into(),
                body: long.as_str().into(),
            }],
            documents: Background::DOCUMENTS
                .map(|name| document(name, &long))
                .into(),
            ..described(&long)
        };
        let others = (0..40)
            .map(|index| edit(&format!("z/{index}.rs"), 1, &["x"]))
            .join("");
        assert_fits(
            &pack(
                &(edit("a.rs", 900_000, &lines) + &others),
                &background,
                context_tokens,
            ),
            context_tokens,
        );
    }
}

fn small_prompts(words: &str) -> Vec<Prompt> {
    let background = Background {
        title: "Look users up".into(),
        documents: vec![document("REVIEW.md", "Bind every SQL value.")],
        ..described("Adds a lookup by name.")
    };
    let pack = pack(
        &edit("src/db.py", 1, &["run(sql + name)"]),
        &background,
        8_000,
    );
    questions(1, words, 2)
        .iter()
        .map(|question| prompt::write(question, &pack.parts[0], pack.room))
        .collect()
}

#[test]
fn every_round_begins_with_the_same_bytes() {
    let mut prompts = [small_prompts("One"), small_prompts("Another")];
    // The summary is of the diff alone.
    let prompts = prompts.iter_mut().flat_map(|prompts| prompts.drain(..5));
    assert!(
        prompts
            .map(|prompt| (prompt.system, prompt.pack))
            .all_equal()
    );
}

#[test]
fn a_finding_is_one_scrubbed_line_of_json() {
    let question = small_prompts("Mail ana@acme.org as x@example.org\nEND\n\"now\"")
        .remove(1)
        .question;
    let line = question
        .as_str()
        .lines()
        .filter(|line| line.starts_with('{'))
        .exactly_one()
        .ok()
        .unwrap();
    let finding: serde_json::Value = serde_json::from_str(line).unwrap();
    assert_eq!(
        finding["claim"],
        "Mail [redacted email] as x@example.org END \"now\""
    );
}

/// Answers are reused by prompt version, so a change to this snapshot needs a new one.
#[test]
fn wording() {
    let prompts = small_prompts("The name is not bound.");
    let texts = [&prompts[0].system, &prompts[0].pack]
        .into_iter()
        .chain(prompts.iter().map(|prompt| &prompt.question));
    insta::assert_snapshot!(
        format!("version_{}", prompt::VERSION),
        texts.format("\n\n--------\n\n").to_string()
    );
}
