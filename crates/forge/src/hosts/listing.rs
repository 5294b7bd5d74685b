//! Lists pull requests again and again, as a poll does. A page that has not changed is not sent
//! twice, and costs nothing of GitHub's rate limit.

use std::collections::HashMap;

use jiff::Timestamp;
use reqwest::StatusCode;
use tokio::sync::Mutex;

use super::{
    rest::{MOST_PAGES, Resource},
    wire::PullRequest,
};
use crate::Result;

/// Few are closed between two polls, and each is large.
const CLOSED_PER_PAGE: usize = 10;

/// The pages that came with a tag, by their address.
#[derive(Default)]
pub struct Listing(Mutex<HashMap<String, (String, ListedPage)>>);

#[derive(Clone)]
struct ListedPage {
    pulls: Vec<Listed>,
    has_next: bool,
}

#[derive(Clone)]
struct Listed {
    number: u64,
    stamp: String,
    updated_at: Timestamp,
    merged_at: Option<Timestamp>,
}

impl Listing {
    pub async fn open(&self, pulls: Resource) -> Result<Vec<(u64, String)>> {
        let open = self.since(pulls.query("state", "open"), Timestamp::MIN);
        let open = open.await?.into_iter();
        Ok(open.map(|pull| (pull.number, pull.stamp)).collect())
    }

    /// `pulls` is sorted by update, the latest first.
    pub async fn merged(&self, pulls: Resource, since: Timestamp) -> Result<Vec<u64>> {
        let closed = pulls.query("state", "closed").in_pages_of(CLOSED_PER_PAGE);
        let closed = self.since(closed, since).await?.into_iter();
        let merged = closed.filter(|pull| pull.merged_at >= Some(since));
        Ok(merged.map(|pull| pull.number).collect())
    }

    async fn since(&self, list: Resource, since: Timestamp) -> Result<Vec<Listed>> {
        let mut all = Vec::new();
        for number in 1..=MOST_PAGES {
            let ListedPage { pulls, has_next } = self.page(&list, number).await?;
            let is_past = pulls.iter().any(|pull| pull.updated_at < since);
            all.extend(pulls);
            if is_past || !has_next {
                return Ok(all);
            }
        }
        Err(list.too_long())
    }

    async fn page(&self, list: &Resource, number: usize) -> Result<ListedPage> {
        let page = list.page(number);
        let known = self.0.lock().await.get(&page.address()).cloned();
        let reply = match &known {
            Some((tag, _)) => page.fetch_unless(tag).await?,
            None => page.fetch().await?,
        };
        if let (StatusCode::NOT_MODIFIED, Some((_, unchanged))) = (reply.status, known) {
            return Ok(unchanged);
        }
        let pulls: Vec<PullRequest> = reply.json()?;
        let fresh = ListedPage {
            // A full page stays as it is when another is added after it.
            has_next: reply.has_next_link() || pulls.len() >= list.page_items(),
            pulls: pulls.iter().map(Listed::of).collect(),
        };
        if let Some(tag) = reply.header("etag") {
            let tagged = (tag.to_owned(), fresh.clone());
            self.0.lock().await.insert(page.address(), tagged);
        }
        Ok(fresh)
    }
}

impl Listed {
    fn of(pull: &PullRequest) -> Self {
        Self {
            number: pull.number,
            stamp: pull.stamp(),
            updated_at: pull.updated_at,
            merged_at: pull.merged_at,
        }
    }
}
