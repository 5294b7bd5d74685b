//! A call's turns: what they send, and that they fit.

use empanel_panel::{Conversation, Request, pack::Pack, prompt, tokens};
use itertools::Itertools;
use rules::{
    change::{Background, Passage},
    reading::*,
    settings::{Seat, Settings},
};
use serde_json::json;

use crate::{
    changes::{code, edit, pack},
    mock::*,
};

const ASKS: &str = r#"{"lookups": [{"tool": "read", "path": "b.rs"}]}"#;

fn seat(context: u32) -> Seat {
    let table = format!(
        "[[seat]]\nmodel = 'm'\n{OPENAI}\nbase_url = 'http://127.0.0.1:1'\ncontext_tokens = {context}"
    );
    Settings::parse_draft(&table).unwrap().seats.remove(0)
}

fn begin<'a>(pack: &'a Pack, seat: &'a Seat) -> Conversation<'a> {
    let prompt = prompt::write(&Question::Review, &pack.parts[0], pack.room);
    let request = Request {
        kind: CallKind::Review,
        prompt,
        reply_tokens: pack.room.reply,
    };
    let mut talk = Conversation::new(request, &pack.parts[0], seat);
    talk.offer_lookups(2);
    talk
}

fn found(lines: usize) -> Looked {
    Looked {
        passages: vec![Passage {
            path: "b.rs".into(),
            first: 1,
            text: code("b", lines).join("\n").into(),
        }],
        ..Looked::noting(&Lookup::all_in(ASKS)[0], "some lines.")
    }
}

#[tokio::test]
async fn every_provider_is_sent_the_turns_and_the_schema() {
    for (provider, schema) in [
        (OPENAI, "/response_format/json_schema/schema"),
        (ANTHROPIC, "/output_config/format/schema"),
        (OLLAMA, "/format"),
    ] {
        let turns = vec![Turn {
            reply: "ASKED".into(),
            answers: "ANSWERED".into(),
        }];
        let body = call_after(turns, CallKind::Debate, provider, &ok(stopping("stop")))
            .await
            .body();
        let message = |role, text| match provider {
            ANTHROPIC => json!({"role": role, "content": [{"type": "text", "text": text}]}),
            _ => json!({"role": role, "content": text}),
        };
        assert_eq!(
            body["messages"].as_array().unwrap().last_chunk(),
            Some(&[message("assistant", "ASKED"), message("user", "ANSWERED")])
        );
        let schema = body.pointer(schema).unwrap();
        assert_eq!(
            schema["properties"]
                .as_object()
                .unwrap()
                .keys()
                .collect_vec(),
            ["lookups", "stances"]
        );
        assert_eq!(schema["required"], json!(["lookups", "stances"]));
    }
}

#[test]
fn no_turn_outgrows_the_context_and_the_last_is_announced() {
    for context in [4_000, 6_000, 8_000, 16_000, 32_000, 128_000] {
        let (pack, seat) = (
            pack(
                &edit("a.rs", 1, &code("a", 5)),
                &Background::default(),
                context,
            ),
            seat(context),
        );
        let mut talk = begin(&pack, &seat);
        assert!(talk.may_look() || context < 6_000);
        while talk.may_look() {
            talk.answer(
                &ASKS.replace("b.rs", &"b".repeat(900)),
                &mut vec![found(200); 8],
                true,
            );
            let Prompt {
                system,
                pack: text,
                question,
                turns,
                ..
            } = &talk.request().prompt;
            let later = turns.iter().flat_map(|turn| [&turn.reply, &turn.answers]);
            let size: usize = [system, text, question]
                .into_iter()
                .chain(later)
                .map(|text| tokens::at_most(text.as_str()))
                .sum();
            assert!(
                size + pack.room.reply <= context as usize,
                "{size} of {context}"
            );
            assert_eq!(
                turns
                    .last()
                    .unwrap()
                    .answers
                    .as_str()
                    .contains("your last turn"),
                !talk.may_look()
            );
        }
    }
}

#[test]
fn evidence_must_be_in_what_was_sent_and_not_only_in_what_was_found() {
    let (pack, seat) = (
        pack(&edit("a.rs", 1, &["go();"]), &Background::default(), 8_000),
        seat(8_000),
    );
    let mut talk = begin(&pack, &seat);
    talk.answer(ASKS, &mut [found(1_000)], true);
    let evidence =
        ["let b_1 =", "let b_999 ="].map(|quote| json!({"path": "b.rs", "quote": quote}));
    let finding = json!({"path": "a.rs", "line": 1, "quote": "go();", "evidence": evidence, "claim": "It fails", "severity": "major", "fix": ""});
    let ballot = json!({"path": "a.rs", "quote": "go();", "reason": "It fails", "findings": [finding], "vote": "fail", "confidence": 0.9});
    let call = Call {
        model: seat.model.clone(),
        part: pack.parts[0].part.id,
        question: Question::Review,
    };

    let reply = talk.read(&call, &ballot.to_string());
    let read = reply.inspection().unwrap();
    let lines = read.findings[0].evidence.iter().map(|found| found.line);
    assert_eq!((lines.collect_vec(), read.invented_evidence), (vec![2], 1));
}

#[test]
fn wording() {
    let (pack, seat) = (
        pack(&edit("a.rs", 1, &["go();"]), &Background::default(), 32_000),
        seat(32_000),
    );
    let mut talk = begin(&pack, &seat);
    talk.answer(ASKS, &mut [found(2)], true);
    talk.answer(ASKS, &mut [found(1)], true);
    let Prompt {
        question, turns, ..
    } = &talk.request().prompt;
    let texts = [question]
        .into_iter()
        .chain(turns.iter().map(|turn| &turn.answers));
    insta::assert_snapshot!(
        format!("version_{}", prompt::VERSION),
        texts.format("\n\n--------\n\n").to_string()
    );
}
