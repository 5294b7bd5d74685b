//! One call to a mock provider.

use empanel_panel::{Client, Endpoint, Exchange, Request, Secrets};
use rules::{
    reading::{CallKind, FailureCause, Prompt, Turn},
    settings::Settings,
};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::any};

pub const KEY: &str = "the-key-of-this-seat";
pub const TEAM: &str = "blue7";
pub const GATEWAY: &str = "Bearer pass/of-the-gateway";
pub const OPENAI: &str = "provider = 'openai'";
pub const ANTHROPIC: &str = "provider = 'anthropic'";
pub const OLLAMA: &str = "provider = 'ollama'";

pub struct Called {
    pub exchange: Exchange,
    pub requests: Vec<wiremock::Request>,
}

impl Called {
    pub fn result(&self) -> Result<&str, FailureCause> {
        self.exchange
            .content
            .as_deref()
            .map_err(|failure| failure.cause)
    }

    pub fn body(&self) -> Value {
        self.requests[0].body_json().unwrap()
    }
}

/// `seat` is the rest of a `[[seat]]` table. The last response is repeated.
pub async fn call(seat: &str, responses: &[ResponseTemplate]) -> Called {
    call_for(CallKind::Review, seat, responses).await
}

pub async fn call_for(kind: CallKind, seat: &str, responses: &[ResponseTemplate]) -> Called {
    call_after(Vec::new(), kind, seat, responses).await
}

pub async fn call_after(
    turns: Vec<Turn>,
    kind: CallKind,
    seat: &str,
    responses: &[ResponseTemplate],
) -> Called {
    let server = MockServer::start().await;
    for (index, response) in responses.iter().enumerate() {
        let times = if index + 1 == responses.len() {
            u64::MAX
        } else {
            1
        };
        Mock::given(any())
            .respond_with(response.clone())
            .up_to_n_times(times)
            .mount(&server)
            .await;
    }
    let endpoint = endpoint(&server, seat);
    let prompt = Prompt {
        system: "SYSTEM".into(),
        pack: "some code ".repeat(50).into(),
        question: "QUESTION".into(),
        offers_lookups: !turns.is_empty(),
        may_go_on: false,
        turns,
    };
    let request = Request {
        kind,
        prompt,
        reply_tokens: 900,
    };
    let exchange = Client::default().call(&endpoint, &request, &|_| {}).await;
    Called {
        exchange,
        requests: server.received_requests().await.unwrap(),
    }
}

pub fn endpoint(server: &MockServer, seat: &str) -> Endpoint {
    let model = if seat.contains("model = ") {
        ""
    } else {
        "model = 'm'"
    };
    let table = format!(
        "[[seat]]\n{model}\nbase_url = '{}/v1'\napi_key_env = 'KEY'\n{seat}",
        server.uri()
    );
    let seat = Settings::parse_draft(&table).unwrap().seats.remove(0);
    Endpoint::new(&seat, &Secrets::new(variable)).unwrap()
}

fn variable(name: &str) -> Option<String> {
    let value = match name {
        "TEAM" => TEAM,
        "GATEWAY" => GATEWAY,
        "IN_THE_CODE" => "some code",
        "TWO_LINES" => "one\ntwo",
        _ => KEY,
    };
    Some(value.to_owned())
}

pub fn status(code: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(code).set_body_json(body)
}

pub fn ok(body: Value) -> [ResponseTemplate; 1] {
    [status(200, body)]
}

/// A response that each of the three APIs finds its own fields in.
pub fn stopping(reason: &str) -> Value {
    json!({
        "choices": [{"message": {"content": "{}", "refusal": null}, "finish_reason": reason}],
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "{}"}], "stop_reason": reason,
        "message": {"content": "{}"}, "done": true, "done_reason": reason,
    })
}

pub fn with(mut object: Value, more: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    object
}
