//! Bounds the open connections, and closes those that ask for nothing.
//!
//! Invariant: a newcomer is always taken in. At the limit, the connection that has been quiet the
//! longest makes way.

use std::{
    io,
    net::SocketAddr,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    task::{Context, Poll},
    time::Duration,
};

use axum::{
    extract::{ConnectInfo, Request, connect_info::Connected},
    middleware::Next,
    response::Response,
    serve::{IncomingStream, Listener},
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpListener, TcpStream},
    time::Instant,
};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

/// Of the usual 1,024 open files, this leaves most to the ledger, git and the seats.
const MOST_CONNECTIONS: usize = 384;
/// Longer than a proxy keeps an idle connection for reuse, which is often a minute.
const LONGEST_QUIET: Duration = Duration::from_secs(75);
/// The latest few have not had the time to ask anything, and never make way.
const NEWCOMERS: usize = 32;
const SWEEP_EVERY: Duration = Duration::from_secs(5);

pub struct Bounded {
    listener: TcpListener,
    open: Vec<Weak<ConnectionState>>,
}

/// A request's own connection.
#[derive(Clone)]
pub struct Connection(Arc<ConnectionState>);

struct ConnectionState {
    activity: Mutex<ConnectionActivity>,
    closing: CancellationToken,
}

/// The least is the first to be closed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ConnectionActivity {
    is_being_answered: bool,
    /// Reading does not count, or a byte a minute would keep a connection for ever.
    last_written: Instant,
}

pub struct Stream {
    tcp: TcpStream,
    state: Arc<ConnectionState>,
    closed: Pin<Box<WaitForCancellationFutureOwned>>,
}

impl ConnectionState {
    fn activity(&self) -> MutexGuard<'_, ConnectionActivity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Bounded {
    pub fn new(listener: TcpListener) -> Self {
        Self {
            listener,
            open: Vec::new(),
        }
    }

    /// Closes the connections that have been quiet too long, and one more if there is no room.
    fn sweep(&mut self) {
        let open = Vec::from_iter(self.open.iter().filter_map(Weak::upgrade));
        if open.len() > MOST_CONNECTIONS {
            let quietest = open[..open.len() - NEWCOMERS]
                .iter()
                .min_by_key(|state| *state.activity());
            quietest
                .into_iter()
                .for_each(|state| state.closing.cancel());
        }
        for state in &open {
            let activity = *state.activity();
            if !activity.is_being_answered && activity.last_written.elapsed() > LONGEST_QUIET {
                state.closing.cancel();
            }
        }
        self.open = open
            .iter()
            .filter(|state| !state.closing.is_cancelled())
            .map(Arc::downgrade)
            .collect();
    }
}

impl Listener for Bounded {
    type Io = Stream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Stream, SocketAddr) {
        loop {
            self.sweep();
            // So that what was closed gives back its file before another is opened.
            tokio::task::yield_now().await;
            let Ok((tcp, address)) =
                tokio::time::timeout(SWEEP_EVERY, Listener::accept(&mut self.listener)).await
            else {
                continue;
            };
            let activity = ConnectionActivity {
                is_being_answered: false,
                last_written: Instant::now(),
            };
            let state = Arc::new(ConnectionState {
                activity: activity.into(),
                closing: CancellationToken::new(),
            });
            self.open.push(Arc::downgrade(&state));
            let closed = Box::pin(state.closing.clone().cancelled_owned());
            return (Stream { tcp, state, closed }, address);
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl Connected<IncomingStream<'_, Bounded>> for Connection {
    fn connect_info(stream: IncomingStream<'_, Bounded>) -> Self {
        Self(stream.io().state.clone())
    }
}

/// Keeps a connection from counting as quiet while its answer is made. It goes behind the check of
/// who is calling, by when a stranger's body has arrived.
pub async fn while_answering(request: Request, next: Next) -> Response {
    let Some(ConnectInfo(Connection(state))) = request.extensions().get().cloned() else {
        return next.run(request).await;
    };
    let _answering = Answering::begin(state);
    next.run(request).await
}

struct Answering(Arc<ConnectionState>);

impl Answering {
    fn begin(state: Arc<ConnectionState>) -> Self {
        state.activity().is_being_answered = true;
        Self(state)
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        *self.0.activity() = ConnectionActivity {
            is_being_answered: false,
            last_written: Instant::now(),
        };
    }
}

impl Stream {
    fn require_open(&mut self, context: &mut Context) -> io::Result<()> {
        if self.state.closing.is_cancelled() || self.closed.as_mut().poll(context).is_ready() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(())
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        self.require_open(context)?;
        Pin::new(&mut self.tcp).poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.require_open(context)?;
        let written = std::task::ready!(Pin::new(&mut self.tcp).poll_write(context, bytes));
        self.state.activity().last_written = Instant::now();
        Poll::Ready(written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_shutdown(context)
    }
}
