//! The same reply, in each of the shapes that servers give it.

use rules::reading::FailureCause::{Refused, Truncated};
use serde_json::{Value, json};

use crate::mock::*;

/// `message` where each of the three APIs has it.
fn carrying(message: &Value) -> Value {
    let rest = json!({"choices": [{"message": message, "finish_reason": "stop"}], "message": message, "done": true});
    with(message.clone(), rest)
}

#[tokio::test]
async fn content_may_come_in_parts_or_as_thinking() {
    let text = |text| json!({"type": "text", "text": text});
    for (message, expected) in [
        (json!({"content": [text("{"), text("}")]}), Ok("{}")),
        (
            json!({"content": [{"type": "thinking", "thinking": [text("Hm.")]}, text("{}")]}),
            Ok("{}"),
        ),
        (
            json!({"content": [{"type": "reasoning", "text": "Hm."}, {"type": "output_text", "text": "{}"}]}),
            Ok("{}"),
        ),
        (json!({"content": "", "reasoning_content": "{}"}), Ok("{}")),
        (
            json!({"content": "\n\n", "reasoning_content": null, "reasoning": "{}"}),
            Ok("{}"),
        ),
        (json!({"content": [], "thinking": "{}"}), Ok("{}")),
        (
            json!({"content": [{"type": "thinking", "thinking": "{}"}]}),
            Ok("{}"),
        ),
        (
            json!({"content": "I cannot say.", "reasoning_content": "{}"}),
            Ok("I cannot say."),
        ),
        (
            json!({"content": [{"type": "refusal", "refusal": "No."}], "reasoning_content": "{}"}),
            Err(Refused),
        ),
    ] {
        for seat in [OPENAI, ANTHROPIC, OLLAMA] {
            assert_eq!(
                call(seat, &ok(carrying(&message))).await.result(),
                expected,
                "{seat} {message}"
            );
        }
    }
}

#[tokio::test]
async fn an_unfamiliar_stop_is_normal_and_a_bad_one_is_bad_in_any_api() {
    for (reason, expected) in [
        ("eos", Ok("{}")),
        ("stop_sequence", Ok("{}")),
        ("", Ok("{}")),
        ("MAX_TOKENS", Err(Truncated)),
        ("model_length", Err(Truncated)),
        ("SAFETY", Err(Refused)),
        ("content_filter: RECITATION", Err(Refused)),
    ] {
        for seat in [OPENAI, ANTHROPIC, OLLAMA] {
            assert_eq!(
                call(seat, &ok(stopping(reason))).await.result(),
                expected,
                "{seat} {reason}"
            );
        }
    }
}

#[tokio::test]
async fn thinking_that_ran_out_of_room_is_no_reply() {
    let choice =
        json!({"message": {"content": null, "reasoning_content": "{}"}, "finish_reason": "length"});
    let failure = call(OPENAI, &ok(json!({"choices": [choice]})))
        .await
        .exchange
        .content
        .unwrap_err();
    assert!(
        failure.cause == Truncated && failure.detail.as_str().contains("reply_tokens"),
        "{failure:?}"
    );
}

#[tokio::test]
async fn no_server_is_left_to_stream() {
    for seat in [OPENAI, ANTHROPIC, OLLAMA] {
        assert_eq!(
            call(seat, &ok(stopping("stop"))).await.body()["stream"],
            false,
            "{seat}"
        );
    }
}
