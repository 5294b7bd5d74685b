//! Makes one call, with its retries, and keeps a receipt of every attempt.

use std::time::{Duration, Instant};

use rules::reading::{Attempt, Charge, Failure, FailureCause, Receipt, Usage};

use crate::{
    Endpoint, Http, Request,
    providers::Completion,
    retries::{PATIENCE, Retries},
    tokens,
    transport::{Attempted, Transport},
    usage::Tokens,
};

pub struct Exchange {
    pub content: Result<String, Failure>,
    pub receipt: Receipt,
}

/// Told of a call's first failure, if it will be tried again.
pub type OnRetry<'a> = &'a (dyn Fn(&Failure) + Sync);

#[derive(Clone, Default)]
pub struct Client {
    pub http: Http,
}

impl Client {
    pub async fn call(
        &self,
        endpoint: &Endpoint,
        request: &Request,
        on_retry: OnRetry<'_>,
    ) -> Exchange {
        self.exchange(endpoint, request, PATIENCE, on_retry).await
    }

    /// A call that a person waits for to learn whether the seat works, so it gives up after a few
    /// quick tries.
    pub async fn probe(&self, endpoint: &Endpoint, request: &Request) -> Exchange {
        self.exchange(endpoint, request, Duration::ZERO, &|_| {})
            .await
    }

    async fn exchange(
        &self,
        endpoint: &Endpoint,
        request: &Request,
        patience: Duration,
        on_retry: OnRetry<'_>,
    ) -> Exchange {
        let (seat, started) = (&endpoint.seat, Instant::now());
        let limit = Duration::from_secs(seat.timeout_secs.into());
        let (retries, mut attempts) = (Retries::new(patience, limit), Vec::new());
        let call = self.persist(endpoint, request, retries, on_retry, &mut attempts);
        let result = tokio::time::timeout(limit, call).await.unwrap_or_else(|_| {
            Err(Failure::new(
                FailureCause::Timeout,
                format!("No answer within {} s", seat.timeout_secs),
            ))
        });

        let unreported = Usage {
            calls: 1,
            unpriced_calls: 1,
            ..Usage::default()
        };
        let (content, usage, charge) = match result {
            // A count of zero is a server that does not count.
            Ok(Completion { content, used }) if used.input > 0 => {
                let usd = used.usd.or(seat.price.map(|price| used.cost(price)));
                let usage = Usage {
                    calls: 1,
                    input_tokens: used.input,
                    cached_tokens: used.cached,
                    output_tokens: used.output,
                    known_usd: usd.unwrap_or_default(),
                    unpriced_calls: usd.is_none().into(),
                };
                let content = content
                    .and_then(|content| require_whole_prompt(request, &used).map(|()| content));
                (
                    content,
                    usage,
                    Charge {
                        tokens: usage.tokens(),
                        usd: usage.known_usd,
                    },
                )
            }
            Ok(Completion { content, .. }) => (content, unreported, request.ceiling(seat)),
            // What was generated is billed, even though it came too late or could not be read.
            Err(failure)
                if matches!(
                    failure.cause,
                    FailureCause::Timeout | FailureCause::Unreadable
                ) =>
            {
                (Err(failure), unreported, request.ceiling(seat))
            }
            Err(failure) => (
                Err(failure),
                Usage {
                    calls: 1,
                    ..Usage::default()
                },
                Charge::default(),
            ),
        };
        Exchange {
            content,
            receipt: Receipt {
                attempts,
                usage,
                charge,
                millis: millis(started),
            },
        }
    }

    async fn persist(
        &self,
        endpoint: &Endpoint,
        request: &Request,
        mut retries: Retries,
        on_retry: OnRetry<'_>,
        attempts: &mut Vec<Attempt>,
    ) -> Result<Completion, Failure> {
        let endpoint = endpoint.with_current_key().await;
        let endpoint =
            &*endpoint.map_err(|problem| Failure::new(FailureCause::Unavailable, problem))?;
        let begun = Instant::now();
        loop {
            let started = Instant::now();
            let Attempted {
                status,
                body,
                completion,
            } = Transport::of(&endpoint.seat, &self.http)
                .complete(endpoint, request)
                .await;
            let body = if completion.is_ok() {
                body
            } else {
                endpoint.conceal_in_error(&body)
            };
            attempts.push(Attempt {
                status,
                body: body.into(),
                millis: millis(started),
            });

            let rejection = match completion {
                Ok(completion) => return Ok(completion),
                Err(rejection) => rejection,
            };
            let mut failure = rejection.failure;
            failure.detail = endpoint.conceal_in_error(failure.detail.as_str()).into();
            let wait = retries.wait(begun.elapsed(), rejection.retry_after);
            let Some(wait) = wait.filter(|_| rejection.is_transient) else {
                return Err(failure);
            };
            if attempts.len() == 1 {
                on_retry(&failure);
            }
            tokio::time::sleep(wait).await;
        }
    }
}

/// Some servers cut a long prompt and answer as if nothing had happened.
fn require_whole_prompt(request: &Request, used: &Tokens) -> Result<(), Failure> {
    let least = request
        .texts()
        .into_iter()
        .map(tokens::at_least)
        .sum::<usize>() as u64;
    if used.input >= least {
        return Ok(());
    }
    let detail = format!(
        "The provider read {} tokens of a prompt that has more than {least}",
        used.input
    );
    Err(Failure::new(FailureCause::Truncated, detail))
}

fn millis(since: Instant) -> u64 {
    since.elapsed().as_millis() as u64
}
