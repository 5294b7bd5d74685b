//! `empanel serve`.

use std::{io::IsTerminal, net::SocketAddr};

use anyhow::{Context, Result};
use clap::Args;
use gate::{Actor, Gate, Secrets};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use super::{
    Data, Exit,
    signals::termination,
    terminal::{self, Format},
};
use crate::web::connections::{Bounded, Connection};

/// A connection that is still open this long after the reviews have been handed back is dropped.
const LINGER: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Args)]
pub struct Serve {
    #[arg(
        long,
        value_name = "ADDR",
        env = "EMPANEL_LISTEN",
        default_value = "127.0.0.1:7870"
    )]
    listen: String,
    /// The log's form. EMPANEL_LOG sets its level, such as `debug`
    #[arg(long, value_enum, env = "EMPANEL_LOG_FORMAT", default_value = "text")]
    log_format: Format,
}

impl Serve {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let filter = EnvFilter::try_from_env("EMPANEL_LOG")
            .unwrap_or_else(|_| EnvFilter::new("info,sqlx=error"));
        let log = tracing_subscriber::fmt()
            .with_env_filter(filter)
            .with_writer(std::io::stderr);
        match self.log_format {
            Format::Text => log
                .with_ansi(std::io::stderr().is_terminal())
                .with_target(false)
                .init(),
            Format::Json => log.json().flatten_event(true).init(),
        }
        let listener = bind(&self.listen).await?;
        let gate = Gate::open(&data.folder()?, Secrets::from_environment()).await?;
        let address = gate
            .settings
            .public_url()
            .await?
            .map_or(local_url(listener.local_addr()?), |url| url.to_string());
        let address = address.trim_end_matches('/');
        tracing::info!(data = %data.folder()?.display(), "listening on http://{}", listener.local_addr()?);
        if let Some(code) = gate.access.setup_code().await? {
            terminal::note(format!(
                "There is no admin yet. Create one with this one-time link:\n\n    {address}/setup?code={code}\n"
            ));
        }

        until_stopped(listener, gate, None).await
    }
}

pub async fn bind(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| {
        format!("cannot listen on {address}; name another with --listen HOST:PORT")
    })
}

pub async fn until_stopped(
    listener: TcpListener,
    gate: Gate,
    guest: Option<Actor>,
) -> Result<Exit> {
    // Before anything answers, so that no signal can find the server up and unprepared.
    let termination = termination()?;
    let stop = CancellationToken::new();
    let server = axum::serve(
        Bounded::new(listener),
        crate::web::router(gate.clone(), guest).into_make_service_with_connect_info::<Connection>(),
    )
    .with_graceful_shutdown(stop.clone().cancelled_owned());
    let server = tokio::spawn(server.into_future());
    tokio::spawn(crate::web::memory::give_back_for_ever(gate.clone()));
    let executor = tokio::spawn({
        let (gate, stop) = (gate.clone(), stop.clone());
        async move {
            // A server whose executor has died must not go on accepting work.
            let _stop_everything = stop.clone().drop_guard();
            gate.executor.run(stop).await;
        }
    });
    stop.run_until_cancelled(termination).await;
    tracing::info!("stopping; unfinished reviews resume at the next start");
    stop.cancel();
    executor.await?;
    let _ = tokio::time::timeout(LINGER, async {
        let _ = server.await;
        gate.close().await;
    })
    .await;
    Ok(Exit::Success)
}

fn local_url(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("http://localhost:{}", address.port())
    } else {
        format!("http://{address}")
    }
}
