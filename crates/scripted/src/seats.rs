//! The endpoint, its scripts and its log.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::HeaderMap,
    response::Response,
    routing::{get, post},
};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch};
use tokio_util::task::AbortOnDropHandle;

use crate::{Call, Reply, script};

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

type Script = Arc<dyn Fn(&Call) -> Reply + Send + Sync>;
type Shared = watch::Sender<Stage>;

struct Stage {
    scripts: BTreeMap<String, Script>,
    for_the_rest: Script,
    calls: Vec<Call>,
    in_flight: usize,
    most_in_flight: usize,
}

/// One endpoint that answers for any model name, until it is dropped.
pub struct Seats {
    base_url: String,
    stage: Shared,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Seats {
    pub async fn start() -> Self {
        let stage = Shared::new(Stage {
            scripts: BTreeMap::new(),
            for_the_rest: Arc::new(script::passes),
            calls: Vec::new(),
            in_flight: 0,
            most_in_flight: 0,
        });
        let routes = Router::new()
            .route("/v1/chat/completions", post(complete))
            .route("/v1/models", get(models))
            .layer(DefaultBodyLimit::disable())
            .with_state(stage.clone());
        let listener = TcpListener::bind("127.0.0.1:0")
            .await
            .expect("loopback has a free port");
        let base_url = format!(
            "http://{}/v1",
            listener
                .local_addr()
                .expect("a bound listener has an address")
        );
        let server = tokio::spawn(axum::serve(listener, routes).into_future());
        Self {
            base_url,
            stage,
            _server: AbortOnDropHandle::new(server),
        }
    }

    pub fn base_url(&self) -> &str {
        &self.base_url
    }

    /// Replaces one model's script from the next call on. The endpoint lists each model that has
    /// one.
    pub fn script(&self, model: &str, script: impl Fn(&Call) -> Reply + Send + Sync + 'static) {
        self.stage
            .send_modify(|stage| drop(stage.scripts.insert(model.into(), Arc::new(script))));
    }

    /// Replaces every model's script from the next call on.
    pub fn script_all(&self, script: impl Fn(&Call) -> Reply + Send + Sync + 'static) {
        let script: Script = Arc::new(script);
        self.stage.send_modify(|stage| {
            for own in stage.scripts.values_mut() {
                *own = script.clone();
            }
            stage.for_the_rest = script;
        });
    }

    /// A `[[seat]]` table, ending in `more`, such as `role = "judge"`.
    pub fn seat(&self, model: &str, more: &str) -> String {
        format!(
            "[[seat]]\nmodel = \"{model}\"\nprovider = \"openai\"\nbase_url = \"{}\"\n{more}\n",
            self.base_url
        )
    }

    /// A settings file that seats these models as voters. Other tables can be appended to it.
    pub fn settings(&self, voters: &[&str]) -> String {
        voters.iter().map(|model| self.seat(model, "")).collect()
    }

    /// Every call that has arrived, answered or not, in order.
    pub fn calls(&self) -> Vec<Call> {
        self.stage.borrow().calls.clone()
    }

    /// Empties the log, and returns it sorted, as words like `review:a`.
    pub fn take_log(&self) -> Vec<String> {
        let mut log = Vec::new();
        self.stage.send_modify(|stage| {
            log.extend(
                stage
                    .calls
                    .drain(..)
                    .map(|call| format!("{}:{}", call.kind, call.model)),
            );
        });
        log.sort();
        log
    }

    /// The most calls that were ever unanswered at once.
    pub fn most_in_flight(&self) -> usize {
        self.stage.borrow().most_in_flight
    }

    /// Waits until the log has at least `count` calls.
    pub async fn until_called(&self, count: usize) {
        self.until(|calls| calls.len() >= count).await;
    }

    /// Waits until `holds` is true of the log, and panics if it never is.
    pub async fn until(&self, holds: impl Fn(&[Call]) -> bool) {
        let mut changes = self.stage.subscribe();
        let held = tokio::time::timeout(PATIENCE, changes.wait_for(|stage| holds(&stage.calls)))
            .await
            .is_ok();
        assert!(
            held,
            "the awaited calls never came, only {:?}",
            self.take_log()
        );
    }
}

/// Counts a call as in flight until it is answered or its caller hangs up.
struct InFlight(Shared);

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.send_modify(|stage| stage.in_flight -= 1);
    }
}

async fn complete(
    State(shared): State<Shared>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let call = Call::new(headers, request);
    let script = {
        let stage = shared.borrow();
        stage
            .scripts
            .get(&call.model)
            .unwrap_or(&stage.for_the_rest)
            .clone()
    };
    let reply = script(&call);
    shared.send_modify(|stage| {
        stage.calls.push(call.clone());
        stage.in_flight += 1;
        stage.most_in_flight = stage.most_in_flight.max(stage.in_flight);
    });
    let _in_flight = InFlight(shared);
    reply.send(&call).await
}

async fn models(State(shared): State<Shared>) -> Json<Value> {
    Json(
        json!({"data": shared.borrow().scripts.keys().map(|id| json!({"id": id})).collect::<Value>()}),
    )
}
