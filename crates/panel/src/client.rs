//! Makes one call, with its retries, and keeps a receipt of every attempt.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::{RequestBuilder, header::HeaderMap};
use rules::{
    Attempt, CallKind, Charge, Failure, FailureCause, Prompt, Receipt, Usage,
    limits::REPLY_BYTES,
    settings::{Price, Seat},
};

use crate::{
    Endpoint, Http,
    providers::{self, Completion, Rejection, Tokens},
    tokens,
};

const RETRIES: usize = 3;

pub struct Request {
    pub kind: CallKind,
    pub prompt: Prompt,
    pub reply_tokens: usize,
}

impl Request {
    fn texts(&self) -> [&str; 3] {
        [&self.prompt.system, &self.prompt.pack, &self.prompt.question].map(rules::Text::as_str)
    }

    /// The most that this call can cost.
    pub fn ceiling(&self, seat: &Seat) -> Charge {
        let input = self.texts().into_iter().map(tokens::at_most).sum::<usize>() as u64;
        let most = Tokens { input, cache_write: input, output: self.reply_tokens as u64, ..Tokens::default() };
        Charge { tokens: most.input + most.output, usd: seat.price.map_or(0.0, |price| cost(&most, price)) }
    }
}

pub struct Exchange {
    pub content: Result<String, Failure>,
    pub receipt: Receipt,
}

#[derive(Clone, Default)]
pub struct Client {
    pub http: Http,
}

pub(crate) struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Client {
    pub async fn call(&self, endpoint: &Endpoint, request: &Request) -> Exchange {
        let (seat, started) = (&endpoint.seat, Instant::now());
        let limit = Duration::from_secs(seat.timeout_secs.into());
        let mut attempts = Vec::new();
        let result = tokio::time::timeout(limit, self.persist(endpoint, request, started + limit, &mut attempts)).await;

        let unreported = Usage { calls: 1, unpriced_calls: 1, ..Usage::default() };
        let (content, usage, charge) = match result {
            Ok(Ok(Completion { content, tokens: Some(used) })) => {
                let usd = used.usd.or(seat.price.map(|price| cost(&used, price)));
                let usage = Usage {
                    calls: 1,
                    input_tokens: used.input,
                    cached_tokens: used.cached,
                    output_tokens: used.output,
                    known_usd: usd.unwrap_or_default(),
                    unpriced_calls: usd.is_none().into(),
                };
                let content = content.and_then(|content| require_whole_prompt(request, &used).map(|()| content));
                (content, usage, Charge { tokens: usage.tokens(), usd: usage.known_usd })
            }
            Ok(Ok(Completion { content, tokens: None })) => (content, unreported, request.ceiling(seat)),
            // It was generated, and so is billed, even though it could not be read.
            Ok(Err(failure)) if failure.cause == FailureCause::Unreadable => {
                (Err(failure), unreported, request.ceiling(seat))
            }
            Ok(Err(failure)) => (Err(failure), Usage { calls: 1, ..Usage::default() }, Charge::default()),
            Err(_) => {
                let detail = format!("No answer within {} s", seat.timeout_secs).into();
                (Err(Failure { cause: FailureCause::Timeout, detail }), unreported, request.ceiling(seat))
            }
        };
        Exchange { content, receipt: Receipt { attempts, usage, charge, millis: millis(started) } }
    }

    async fn persist(
        &self,
        endpoint: &Endpoint,
        request: &Request,
        deadline: Instant,
        attempts: &mut Vec<Attempt>,
    ) -> Result<Completion, Failure> {
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_jitter();
        let mut delays = backoff.with_max_times(RETRIES).build();
        loop {
            let started = Instant::now();
            let response = self.fetch(endpoint, |http| providers::request(http, endpoint, request)).await;
            let (status, body) = match &response {
                Ok(response) => (Some(response.status), response.body.as_str().into()),
                Err(rejection) => (None, rejection.failure.detail.clone()),
            };
            attempts.push(Attempt { status, body, millis: millis(started) });

            let rejection = match response.and_then(|response| providers::interpret(&endpoint.seat, &response)) {
                Ok(completion) => return Ok(completion),
                Err(rejection) => rejection,
            };
            let delay =
                delays.next().filter(|_| rejection.is_transient).map(|delay| rejection.retry_after.unwrap_or(delay));
            match delay.filter(|delay| *delay < deadline.saturating_duration_since(Instant::now())) {
                Some(delay) => tokio::time::sleep(delay).await,
                None => return Err(rejection.failure),
            }
        }
    }

    pub(crate) async fn fetch(
        &self,
        endpoint: &Endpoint,
        build: impl FnOnce(&reqwest::Client) -> RequestBuilder,
    ) -> Result<Response, Rejection> {
        let url = &endpoint.seat.base_url;
        let unreachable = |problem: String| {
            let detail = format!("{} could not be reached: {problem}", url.origin().ascii_serialization());
            Rejection::transient(endpoint.conceal(detail))
        };
        let http = self.http.client_for(url).map_err(unreachable)?;
        let request = providers::authorise(build(&http), endpoint);
        let mut response = request.send().await.map_err(|error| unreachable(Http::describe(error)))?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| unreachable(Http::describe(error)))? {
            body.extend_from_slice(&chunk);
            if body.len() > REPLY_BYTES {
                let detail = format!("The response is longer than the limit of {} MiB", REPLY_BYTES >> 20);
                return Err(Rejection::lasting(FailureCause::Unreadable, detail));
            }
        }
        let body = endpoint.conceal(rules::decode(&body).into_owned());
        Ok(Response { status: response.status().as_u16(), headers: response.headers().clone(), body })
    }
}

/// Some servers cut a long prompt and answer as if nothing had happened.
fn require_whole_prompt(request: &Request, used: &Tokens) -> Result<(), Failure> {
    let least = request.texts().into_iter().map(tokens::at_least).sum::<usize>() as u64;
    if used.input >= least {
        return Ok(());
    }
    let detail = format!("The provider read {} tokens of a prompt that has more than {least}", used.input);
    Err(Failure { cause: FailureCause::Truncated, detail: detail.into() })
}

fn cost(used: &Tokens, price: Price) -> f64 {
    let fresh = used.input.saturating_sub(used.cached + used.cache_write);
    let lines = [
        (fresh, price.input),
        (used.cached, price.cached_input.unwrap_or(price.input)),
        (used.cache_write, price.cache_write.unwrap_or(price.input)),
        (used.output, price.output),
    ];
    lines.iter().map(|(tokens, price)| *tokens as f64 * price / 1e6).sum()
}

fn millis(since: Instant) -> u64 {
    since.elapsed().as_millis() as u64
}
