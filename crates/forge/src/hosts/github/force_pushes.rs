//! The heads that were force-pushed away, which only GitHub's GraphQL API names.

use reqwest::Method;
use serde_json::{Value, json};

use crate::{ForgeError, Pull, Result, hosts::rest::Resource};

/// With a few ancestors of each, in case no job ran for the head itself.
const QUERY: &str = "query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    timelineItems(last: 100, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) { nodes {
      ... on HeadRefForcePushedEvent { beforeCommit { history(first: 5) { nodes { oid } } } }
    } }
  } }
}";

pub async fn replaced_heads(api: Resource, pull: &Pull) -> Result<Vec<String>> {
    let (owner, name) = pull.repo.split_once('/').unwrap_or_default();
    let variables = json!({ "owner": owner, "name": name, "number": pull.number });
    let request = json!({ "query": QUERY, "variables": variables });
    let graphql = api.without_version("/v3").at("graphql");
    let reply: Value = graphql.send(Method::POST, request).await?.json()?;

    let events = &reply["data"]["repository"]["pullRequest"]["timelineItems"]["nodes"];
    let refusal = || ForgeError::Refused("GitHub would not list the force pushes".to_owned());
    let events = events.as_array().ok_or_else(refusal)?;
    let histories = events
        .iter()
        .filter_map(|event| event["beforeCommit"]["history"]["nodes"].as_array());
    let ids = histories
        .flatten()
        .filter_map(|commit| commit["oid"].as_str());
    Ok(ids.map(str::to_owned).collect())
}
