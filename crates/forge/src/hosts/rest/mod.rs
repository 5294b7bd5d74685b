//! Requests to a forge's REST API.
//!
//! Invariant: every request goes to an address under the configured root, never to one that a reply
//! named.

mod reply;

use std::{fmt::Display, time::Duration};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reply::Keep;
pub use reply::Reply;
use reqwest::{
    Method, RequestBuilder, StatusCode,
    header::{CONTENT_TYPE, HeaderMap, HeaderValue, IF_NONE_MATCH},
};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::{ForgeError, Result};

const TIMEOUT: Duration = Duration::from_secs(60);
const JSON_BYTES: usize = 64 << 20;
const LIST_BYTES: usize = 128 << 20;
pub const MOST_PAGES: usize = 200;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// An address, with all that it takes to call it.
#[derive(Clone)]
pub struct Resource {
    http: reqwest::Client,
    /// Holds the query too.
    root: Url,
    /// Encoded, and empty or starting with a slash.
    path: String,
    headers: HeaderMap,
    token: Option<SecretString>,
    page_size: &'static str,
    page_items: usize,
}

impl Resource {
    pub fn new(http: reqwest::Client, root: Url) -> Self {
        Self {
            http,
            root,
            path: String::new(),
            headers: HeaderMap::new(),
            token: None,
            page_size: "per_page",
            page_items: 100,
        }
        .accept("application/json")
        .header("user-agent", concat!("empanel/", env!("CARGO_PKG_VERSION")))
    }

    /// The resource below this one. Slashes part the segments of `path`, and have the only special
    /// meaning in it.
    pub fn at(&self, path: impl Display) -> Self {
        path.to_string()
            .split('/')
            .fold(self.clone(), Self::segment)
    }

    /// Adds one segment, whose slashes are encoded too.
    pub fn segment(mut self, segment: &str) -> Self {
        self.path.push('/');
        self.path.extend(utf8_percent_encode(segment, RESERVED));
        self
    }

    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        self.root
            .query_pairs_mut()
            .append_pair(name, &value.to_string());
        self
    }

    pub fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.insert(name, HeaderValue::from_static(value));
        self
    }

    pub fn accept(self, media_type: &'static str) -> Self {
        self.header("accept", media_type)
    }

    pub fn bearer(self, token: SecretString) -> Self {
        Self {
            token: Some(token),
            ..self
        }
    }

    /// The same token serves git as a password. Each forge expects its own `user` with it.
    pub fn git_login(&self, user: &'static str) -> Result<(&'static str, SecretString)> {
        let token = self.token.clone();
        Ok((
            user,
            token.ok_or_else(|| ForgeError::Refused("there is no token".into()))?,
        ))
    }

    /// Names the query parameter that asks for longer pages.
    pub fn page_size(self, parameter: &'static str) -> Self {
        Self {
            page_size: parameter,
            ..self
        }
    }

    pub fn in_pages_of(self, page_items: usize) -> Self {
        Self { page_items, ..self }
    }

    pub fn page_items(&self) -> usize {
        self.page_items
    }

    pub fn page(&self, number: usize) -> Self {
        self.clone()
            .query(self.page_size, self.page_items)
            .query("page", number)
    }

    /// The path and the query.
    pub fn address(&self) -> String {
        format!("{}?{}", self.path, self.root.query().unwrap_or_default())
    }

    /// Where the root ends in the segment `version`, the root without it.
    pub fn without_version(mut self, version: &str) -> Self {
        let path = self.root.path().trim_end_matches('/').to_owned();
        self.root
            .set_path(path.strip_suffix(version).unwrap_or(&path));
        self
    }

    pub async fn get<T: DeserializeOwned>(&self) -> Result<T> {
        self.fetch().await?.json()
    }

    /// Nothing if it is missing, or the token may not read it.
    pub async fn get_if_visible<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.fetch().await?.json_if_visible()
    }

    /// Like each method that gives a [`Reply`], this fails only if the forge is unavailable.
    pub async fn fetch(&self) -> Result<Reply> {
        self.download(JSON_BYTES).await
    }

    /// Answered with 304 if it still has this `tag`.
    pub async fn fetch_unless(&self, tag: &str) -> Result<Reply> {
        let request = self.request(Method::GET)?.header(IF_NONE_MATCH, tag);
        self.call(request, JSON_BYTES).await
    }

    pub async fn exists(&self) -> Result<bool> {
        match self.download(0).await? {
            reply if reply.status == StatusCode::NOT_FOUND => Ok(false),
            reply => reply.success().map(|_| true),
        }
    }

    /// Whether the token is denied it.
    pub async fn is_forbidden(&self) -> Result<bool> {
        Ok(self.download(0).await?.status == StatusCode::FORBIDDEN)
    }

    /// Stops one byte past `limit`.
    /// Whether we may post here. `body` must be one that the forge rejects with `rejection`, once it has let us in.
    pub async fn lets_us_post(&self, body: Value, rejection: StatusCode) -> Result<bool> {
        Ok(self.send(Method::POST, body).await?.status == rejection)
    }

    pub async fn download(&self, limit: usize) -> Result<Reply> {
        self.call(self.request(Method::GET)?, limit).await
    }

    pub async fn head(&self) -> Result<Reply> {
        self.call(self.request(Method::HEAD)?, 0).await
    }

    pub async fn send(&self, method: Method, body: Value) -> Result<Reply> {
        self.call(self.request(method)?.json(&body), JSON_BYTES)
            .await
    }

    pub async fn write(&self, method: Method, body: Value) -> Result<()> {
        self.send(method, body).await?.success().map(drop)
    }

    pub async fn post_form(&self, body: Vec<u8>) -> Result<Reply> {
        let request = self
            .request(Method::POST)?
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        self.call(request.body(body), JSON_BYTES).await
    }

    pub async fn list<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.list_in(|page: Option<Vec<T>>| page.unwrap_or_default())
            .await
    }

    /// Every item of a list whose pages are objects.
    pub async fn list_in<P: DeserializeOwned, T>(
        &self,
        items: impl Fn(P) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let (mut all, mut bytes) = (Vec::new(), 0);
        for number in 1..=MOST_PAGES {
            let reply = self.page(number).fetch().await?;
            let page = items(reply.json()?);
            // Gitea shortens pages silently, and for some lists gives a total and no link.
            let seen = (all.len() + page.len()) as u64;
            let is_short = !page.is_empty()
                && reply
                    .number("x-total-count")
                    .is_some_and(|total| seen < total);
            all.extend(page);
            if !is_short && !reply.has_next_link() {
                return Ok(all);
            }
            bytes += reply.body.len();
            if bytes > LIST_BYTES {
                break;
            }
        }
        Err(self.too_long())
    }

    pub fn too_long(&self) -> ForgeError {
        ForgeError::Refused(format!("the list at {} is too long to read", self.path))
    }

    /// A diff, without the hunks of any file that would take it past its size limit.
    pub async fn download_diff(&self) -> Result<Reply> {
        let request = self.request(Method::GET)?;
        Reply::read(request, &self.path, self.token.as_ref(), Keep::Diff).await
    }

    /// Stops one byte past `limit`. Returns None if there is no such file.
    pub async fn file_start(&self, limit: usize) -> Result<Option<Reply>> {
        let reply = self.download(limit).await?;
        // A missing commit says nothing about the file.
        let lacks_commit = || reply.says("no commit found") || reply.says("commit not found");
        if reply.status == StatusCode::NOT_FOUND && !lacks_commit() {
            return Ok(None);
        }
        reply.success().map(Some)
    }

    fn request(&self, method: Method) -> Result<RequestBuilder> {
        // No encoding keeps these from being resolved.
        if self
            .path
            .split('/')
            .any(|segment| matches!(segment, "." | ".."))
        {
            return Err(ForgeError::NotFound(self.path.clone()));
        }
        let mut url = self.root.clone();
        url.set_path(&format!(
            "{}{}",
            self.root.path().trim_end_matches('/'),
            self.path
        ));
        let request = self
            .http
            .request(method, url)
            .headers(self.headers.clone())
            .timeout(TIMEOUT);
        Ok(match &self.token {
            Some(token) => request.bearer_auth(token.expose_secret()),
            None => request,
        })
    }

    async fn call(&self, request: RequestBuilder, limit: usize) -> Result<Reply> {
        Reply::read(request, &self.path, self.token.as_ref(), Keep::Start(limit)).await
    }
}
