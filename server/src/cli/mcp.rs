//! `empanel mcp`: an author's commands, as tools for a coding agent.
//!
//! Invariant: no tool decides, and none changes the settings.

use std::{convert::Infallible, path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        JsonObject, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
        ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
};
use rules::{RunId, report::Report};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use source::checkout::Checkout;
use url::Url;

use super::{
    Data, Exit,
    backend::{Backend, BackendOptions},
    local_change, runs, text_report,
};

const INSTRUCTIONS: &str = "Empanel is this repository's merge gate. Call `review` before you push, and mend each blocking finding. \
    The same content always gets the same verdict, so reviewing again without a change is of no use. \
    Claims and fixes are written by models: check them against the code.";

/// Clients give up on a call that is silent for a minute.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReviewArguments {
    /// A folder of the checkout or worktree that you are working in. By default, the client's root.
    path: Option<PathBuf>,
    /// The revision to compare with. By default, the branch that the change will be merged into.
    base: Option<String>,
    /// False reviews only what is committed. By default the work tree is reviewed as it is.
    uncommitted: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ShowArguments {
    /// The run's number.
    id: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunsArguments {
    /// By default, every repository.
    repo: Option<String>,
    /// From 1 to 200. By default 20.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AppealArguments {
    /// The run's number.
    id: i64,
    /// Why the panel is wrong, for a person to read.
    reason: String,
}

struct Tools {
    backend: Backend,
}

pub async fn serve(options: &BackendOptions, data: &Data) -> Result<Exit> {
    let backend = options.backend(data)?;
    let service = Tools { backend }.serve(rmcp::transport::stdio()).await?;
    service.waiting().await?;
    Ok(Exit::Success)
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("empanel", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |name, description| Tool::new(name, description, JsonObject::new());
        let review = "Has the panel review this checkout's change, which can take minutes. \
            Gives the verdict, and each finding's place, claim, evidence and fix.";
        let show = "Gives one run, with what each voter said for and against each finding.";
        let appeal =
            "Asks a person to overrule a block or a hold. Each content can be appealed once.";
        Ok(ListToolsResult::with_all_items(vec![
            tool("review", review).with_input_schema::<ReviewArguments>(),
            tool("show", show).with_input_schema::<ShowArguments>(),
            tool("runs", "Lists the latest runs.").with_input_schema::<RunsArguments>(),
            tool("appeal", appeal).with_input_schema::<AppealArguments>(),
        ]))
    }

    /// A failure is a result, so that the agent reads its cause.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let called = tokio::select! {
            called = self.call(&request.name, request.arguments.unwrap_or_default(), &context) => called,
            () = context.ct.cancelled() => Err(anyhow::anyhow!("the call was cancelled")),
            never = send_progress(&context) => match never {},
        };
        let result = match called {
            Ok((text, structured)) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
                result.structured_content = Some(structured);
                result
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
        };
        Ok(result.into())
    }
}

impl Tools {
    async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        context: &RequestContext<RoleServer>,
    ) -> Result<(String, Value)> {
        match tool {
            "review" => self.review(read(arguments)?, context).await,
            "show" => {
                let ShowArguments { id } = read(arguments)?;
                let (report, link) = self.backend.report(RunId(id)).await?;
                Ok(described(&report, link.as_deref()))
            }
            "runs" => {
                let RunsArguments { repo, limit } = read(arguments)?;
                let runs = self
                    .backend
                    .runs(repo, None, limit.unwrap_or(20).clamp(1, 200))
                    .await?;
                let brief = runs.iter().map(in_brief);
                Ok((runs::table(&runs), json!({ "runs": Vec::from_iter(brief) })))
            }
            "appeal" => {
                let AppealArguments { id, reason } = read(arguments)?;
                Ok((
                    self.backend.appeal(RunId(id), &reason).await?,
                    json!({"id": id, "appealed": true}),
                ))
            }
            _ => bail!("the tools are review, show, runs and appeal"),
        }
    }

    async fn review(
        &self,
        asked: ReviewArguments,
        context: &RequestContext<RoleServer>,
    ) -> Result<(String, Value)> {
        let folder = match asked.path {
            Some(path) if path.is_absolute() => path,
            relative => client_root(context)
                .await?
                .join(relative.unwrap_or_default()),
        };
        anyhow::ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        let checkout = Checkout::containing(&folder);
        let base = asked.base.as_deref();
        let (branch, left_out, _store) = if asked.uncommitted == Some(false) {
            (checkout.branch(base)?, Vec::new(), None)
        } else {
            let snapshot = local_change::uncommitted(&self.backend, &checkout, base, None).await?;
            (snapshot.branch, snapshot.left_out, Some(snapshot.store))
        };
        let (root, base) = (checkout.root()?.display().to_string(), branch.base.clone());
        let report = self
            .backend
            .review(local_change::submission(branch), None, |_, _| Ok(()))
            .await?;

        let (mut text, mut structured) = described(&report, None);
        text += &format!("\n\nThis is of {root}, against {base}.");
        if !left_out.is_empty() {
            text += "\n\nFiles in private_paths were left out. Once they are pushed, the gate holds the change for a person.";
        }
        structured["path"] = json!(root);
        structured["base"] = json!(base);
        structured["left_out"] = json!(left_out);
        Ok((text, structured))
    }
}

/// The client's first root. If it names none, the folder that this was started in.
#[expect(
    deprecated,
    reason = "clients of the protocol's versions before July 2026 have roots"
)]
async fn client_root(context: &RequestContext<RoleServer>) -> Result<PathBuf> {
    let has_roots = context
        .peer
        .peer_info()
        .is_some_and(|client| client.capabilities.roots.is_some());
    if !has_roots {
        return Ok(".".into());
    }
    let listed = context
        .peer
        .list_roots()
        .await
        .context("the client did not list its roots; give `path` in full")?;
    let Some(root) = listed.roots.first() else {
        return Ok(".".into());
    };
    let folder = Url::parse(&root.uri)
        .ok()
        .and_then(|url| url.to_file_path().ok());
    folder.context("the client's root is not a folder here; give `path` in full")
}

/// Tells the client that the call goes on, if it asked to be told.
async fn send_progress(context: &RequestContext<RoleServer>) -> Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        for tick in 0_u32.. {
            let seconds = (PROGRESS_EVERY * tick).as_secs_f64();
            // A client that has gone finds nothing amiss.
            let _ = context
                .peer
                .notify_progress(ProgressNotificationParam::new(token.clone(), seconds))
                .await;
            tokio::time::sleep(PROGRESS_EVERY).await;
        }
    }
    std::future::pending().await
}

/// Agents fill in an optional argument with a blank, which counts as left out.
fn read<T: DeserializeOwned>(mut arguments: JsonObject) -> Result<T> {
    arguments.retain(|_, value| value.as_str().is_none_or(|text| !text.trim().is_empty()));
    serde_json::from_value(arguments.into())
        .map_err(|error| anyhow::Error::msg(rules::plain_complaint(&error.to_string())))
}

fn in_brief(run: &Report) -> Value {
    json!({
        "id": run.id,
        "verdict": run.verdict,
        "may_merge": run.may_merge() && !run.is_backtest,
        "repo": run.repo,
        "change": run.change_key,
        "title": run.title,
    })
}

/// Only the findings that are published, each defect once.
fn described(report: &Report, link: Option<&str>) -> (String, Value) {
    let findings = report
        .findings
        .iter()
        .filter(|finding| finding.status.is_published())
        .unique_by(|finding| &finding.group);
    let next_step = text_report::next_step(report);
    let structured = json!({
        "id": report.id,
        "verdict": report.verdict,
        "may_merge": report.may_merge() && !report.is_backtest,
        "holds": report.holds,
        "appealed": report.appealed,
        "findings": Vec::from_iter(findings),
        "next_step": next_step,
    });
    let text = format!(
        "{}\n\n{}",
        text_report::with_debate(report, link),
        next_step.unwrap_or_default()
    );
    (
        console::strip_ansi_codes(text.trim_end()).into_owned(),
        structured,
    )
}
