//! Resolving a thread, which only GitHub's GraphQL API can do.

use reqwest::Method;
use serde_json::{Value, json};

use crate::{ForgeError, Pull, Result, Thread, hosts::rest::Resource};

const LIST: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(last: 100) { nodes { id comments(first: 1) { nodes { fullDatabaseId } } } }
  } }
}";

pub async fn resolve(api: Resource, pull: &Pull, thread: &Thread, is_resolved: bool) -> Result<()> {
    let graphql = api.without_version("/v3").at("graphql");
    let (owner, name) = pull.repo.split_once('/').unwrap_or_default();
    let variables = json!({ "owner": owner, "name": name, "number": pull.number });
    let reply: Value = graphql
        .send(
            Method::POST,
            json!({ "query": LIST, "variables": variables }),
        )
        .await?
        .json()?;
    let nodes = reply["data"]["repository"]["pullRequest"]["reviewThreads"]["nodes"].as_array();
    let node = nodes
        .into_iter()
        .flatten()
        .find(|node| node["comments"]["nodes"][0]["fullDatabaseId"] == thread.id);
    let node = node.ok_or_else(|| ForgeError::NotFound("the thread".to_owned()))?;
    let mutation = if is_resolved {
        "resolveReviewThread"
    } else {
        "unresolveReviewThread"
    };
    let query = format!(
        "mutation($id: ID!) {{ {mutation}(input: {{threadId: $id}}) {{ thread {{ id }} }} }}"
    );
    graphql
        .write(
            Method::POST,
            json!({ "query": query, "variables": { "id": node["id"] } }),
        )
        .await
}
