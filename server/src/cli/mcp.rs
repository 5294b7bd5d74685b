//! `empanel mcp`: an author's commands, as tools for a coding agent.
//!
//! Invariant: no tool decides, and none changes the settings.

use anyhow::{Result, bail};
use itertools::Itertools;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
        Tool,
    },
    service::RequestContext,
};
use rules::{RunId, report::Report};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Data, Exit,
    backend::{Backend, BackendOptions},
    local_change::{self, checkout},
    runs, text_report,
};

const INSTRUCTIONS: &str = "Empanel is this repository's merge gate. Call `review` before you push, and mend each blocking finding. \
    The same content always gets the same verdict, so reviewing again without a change is of no use. \
    Claims and fixes are written by models: check them against the code.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    /// The revision to compare with. By default the remote's default branch, or else main or master.
    base: Option<String>,
    /// False reviews only what is committed. By default the work tree is reviewed as it is.
    uncommitted: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Show {
    /// The run's number.
    id: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Runs {
    /// By default, every repository.
    repo: Option<String>,
    /// From 1 to 200. By default 20.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Appeal {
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
        Ok(ListToolsResult::with_all_items(vec![
            tool("review", "Has the panel review this checkout's change, which can take minutes. Gives the verdict, and each finding's place, claim, evidence and fix.").with_input_schema::<Review>(),
            tool("show", "Gives one run, with what each voter said for and against each finding.").with_input_schema::<Show>(),
            tool("runs", "Lists the latest runs.").with_input_schema::<Runs>(),
            tool("appeal", "Asks a person to overrule a block or a hold. Each content can be appealed once.").with_input_schema::<Appeal>(),
        ]))
    }

    /// A failure is a result, so that the agent reads its cause.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match self
            .call(&request.name, request.arguments.unwrap_or_default())
            .await
        {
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
    async fn call(&self, tool: &str, arguments: JsonObject) -> Result<(String, Value)> {
        match tool {
            "review" => {
                let (report, left_out) = self.review(read(arguments)?).await?;
                let (mut text, mut structured) = described(&report, None);
                if !left_out.is_empty() {
                    text += "\n\nFiles in private_paths were left out. Once they are pushed, the gate holds the change for a person.";
                }
                structured["left_out"] = json!(left_out);
                Ok((text, structured))
            }
            "show" => {
                let Show { id } = read(arguments)?;
                let (report, link) = self.backend.report(RunId(id)).await?;
                Ok(described(&report, link.as_deref()))
            }
            "runs" => {
                let Runs { repo, limit } = read(arguments)?;
                let runs = self
                    .backend
                    .runs(repo, None, limit.unwrap_or(20).clamp(1, 200))
                    .await?;
                let brief = runs.iter().map(|run| json!({"id": run.id, "verdict": run.verdict, "may_merge": run.may_merge() && !run.is_backtest, "repo": run.repo, "change": run.change_key, "title": run.title}));
                Ok((runs::table(&runs), json!({ "runs": Vec::from_iter(brief) })))
            }
            "appeal" => {
                let Appeal { id, reason } = read(arguments)?;
                Ok((
                    self.backend.appeal(RunId(id), &reason).await?,
                    json!({"id": id, "appealed": true}),
                ))
            }
            _ => bail!("the tools are review, show, runs and appeal"),
        }
    }

    /// With the private files that were left out.
    async fn review(&self, Review { base, uncommitted }: Review) -> Result<(Report, Vec<String>)> {
        let review = |branch| {
            self.backend
                .review(local_change::submission(branch), None, |_, _| Ok(()))
        };
        if uncommitted == Some(false) {
            return Ok((
                review(checkout().branch(base.as_deref())?).await?,
                Vec::new(),
            ));
        }
        let snapshot =
            local_change::uncommitted(&self.backend, &checkout(), base.as_deref(), None).await?;
        Ok((review(snapshot.branch).await?, snapshot.left_out))
    }
}

fn read<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_json::from_value(arguments.into())
        .map_err(|error| anyhow::Error::msg(rules::plain_complaint(&error.to_string())))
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
