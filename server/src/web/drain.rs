//! Reads on past a large body that was refused. Many clients look for an answer only once they have
//! sent everything, and would otherwise see a broken connection in place of the reason.

use std::{task::Poll, time::Duration};

use axum::{
    body::{Body, BodyDataStream, HttpBody},
    extract::Request,
};
use futures_util::{StreamExt, stream};

const PATIENCE: Duration = Duration::from_secs(30);

struct Drained(Option<BodyDataStream>);

pub async fn when_refused(request: Request) -> Request {
    if request
        .body()
        .size_hint()
        .upper()
        .is_some_and(|bytes| bytes <= rules::limits::REQUEST_BYTES as u64)
    {
        return request;
    }
    request.map(|body| {
        let mut body = Drained(Some(body.into_data_stream()));
        Body::from_stream(stream::poll_fn(move |context| body.poll(context)))
    })
}

impl Drained {
    fn poll(
        &mut self,
        context: &mut std::task::Context,
    ) -> Poll<Option<Result<axum::body::Bytes, axum::Error>>> {
        self.0
            .as_mut()
            .map_or(Poll::Ready(None), |body| body.poll_next_unpin(context))
    }
}

impl Drop for Drained {
    fn drop(&mut self) {
        if let Some(mut rest) = self.0.take() {
            tokio::spawn(tokio::time::timeout(PATIENCE, async move {
                while let Some(Ok(_)) = rest.next().await {}
            }));
        }
    }
}
