//! The outgoing webhook, which tells a channel what needs a person. Its body is what Slack's
//! incoming webhooks take.

use std::time::Duration;

use ledger::{Ledger, Notice, Task};
use panel::Http;
use rules::{RunId, report::Report, settings::Server};
use secrecy::ExposeSecret;
use serde_json::json;

use crate::{Error, Result, stored, system::Outbound};

pub(crate) async fn send(
    ledger: &Ledger,
    outbound: &Outbound,
    run: RunId,
    notice: Notice,
) -> Result<()> {
    let server = stored::settings(ledger).await?.server;
    let text = message(
        &stored::report_of(ledger, run).await?,
        notice,
        server.link_to(run),
    );
    post(outbound, &server, &text).await?;
    let mut tx = ledger.write().await?;
    tx.dismiss(&Task::Announce(run, notice)).await?;
    Ok(tx.commit().await?)
}

pub(crate) async fn say(ledger: &Ledger, outbound: &Outbound, words: &str) -> Result<()> {
    let server = stored::settings(ledger).await?.server;
    let link = server
        .public_url
        .as_ref()
        .map(|url| format!("\n{}", url.at("overview")));
    post(
        outbound,
        &server,
        &(inert(words) + &link.unwrap_or_default()),
    )
    .await
}

async fn post(outbound: &Outbound, server: &Server, text: &str) -> Result<()> {
    let Some(variable) = &server.notify_url_env else {
        return Ok(());
    };
    let url = outbound
        .secrets
        .get(variable, "server.notify_url_env")?
        .expose_secret()
        .parse();
    let url = url.map_err(|_| Error::internal(format!("{variable} does not hold a URL")))?;
    let request = outbound
        .client_for(&url)?
        .post(url)
        .timeout(Duration::from_secs(20));
    let response = request
        .json(&json!({"text": text, "mrkdwn": false, "unfurl_links": false}))
        .send()
        .await;
    let status = response
        .map_err(|error| Error::Internal(Http::describe(error)))?
        .status();
    if !status.is_success() {
        return Err(Error::internal(format!(
            "the outgoing webhook answered {status}"
        )));
    }
    Ok(())
}

/// Slack pings through `<!channel>`, and the services that copy its format through `@channel`.
fn inert(text: &str) -> String {
    let text = panel::scrub::scrub(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    text.replace('@', "@\u{200b}")
}

fn message(report: &Report, notice: Notice, link: Option<String>) -> String {
    let news = match notice {
        Notice::Held => report.headline(),
        Notice::Stuck => Report::STUCK.to_owned(),
        Notice::Appealed => format!("Appealed. {}", report.headline()),
    };
    let change = rules::one_line(
        &format!("{} {}: {}", report.repo, report.change_key, report.title),
        400,
    );
    let change = inert(&change);
    let run = link.unwrap_or_else(|| format!("Run {}", report.id));
    format!("{change}\n{news}\n{run}")
}
