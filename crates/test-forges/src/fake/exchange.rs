//! A request and its answer, in the terms that the fakes match on.

use std::collections::HashMap;

use axum::{
    body::Bytes,
    http::{HeaderMap, Method, StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::PAGE_ITEMS;

pub struct Call {
    pub method: Method,
    /// As it was sent.
    pub path: String,
    pub query: HashMap<String, String>,
    pub json: Value,
    pub form: HashMap<String, String>,
    pub body: Bytes,
    segments: Vec<String>,
    headers: HeaderMap,
}

impl Call {
    pub fn new(request: Parts, body: Bytes) -> Self {
        let path = request.uri.path().to_owned();
        Self {
            method: request.method,
            query: form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect(),
            json: serde_json::from_slice(&body).unwrap_or_default(),
            form: form_urlencoded::parse(&body).into_owned().collect(),
            segments: path
                .split('/')
                .skip(1)
                .map(|part| percent_decode_str(part).decode_utf8_lossy().into())
                .collect(),
            headers: request.headers,
            path,
            body,
        }
    }

    pub fn segments(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    pub fn token(&self) -> &str {
        self.header("authorization")
            .strip_prefix("Bearer ")
            .unwrap_or_default()
    }

    pub fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn field(&self, name: &str) -> &str {
        self.json[name].as_str().unwrap_or_default()
    }

    pub fn page(&self, items: impl IntoIterator<Item = Value>) -> Answer {
        self.page_in(items, |page| page)
    }

    pub fn page_in(
        &self,
        items: impl IntoIterator<Item = Value>,
        wrap: impl FnOnce(Value) -> Value,
    ) -> Answer {
        let size = self
            .parameter("per_page")
            .parse()
            .unwrap_or(PAGE_ITEMS)
            .min(PAGE_ITEMS);
        let number: usize = self.parameter("page").parse().unwrap_or(1);
        let mut rest = items.into_iter().skip((number - 1) * size);
        let answer = Answer::json(200, wrap(rest.by_ref().take(size).collect()));
        if rest.next().is_none() {
            return answer;
        }
        let next = format!(
            "http://{}{}?per_page={size}&page={}",
            self.header("host"),
            self.path,
            number + 1
        );
        answer.header("link", format!(r#"<{next}>; rel="next""#))
    }
}

pub struct Answer {
    pub status: u16,
    /// Null unless the body is JSON.
    pub json: Value,
    body: Vec<u8>,
    headers: HeaderMap,
}

impl Answer {
    pub fn json(status: u16, json: Value) -> Self {
        let answer = Self::bytes(
            "application/json; charset=utf-8",
            json.to_string().into_bytes(),
        );
        Self {
            status,
            json,
            ..answer
        }
    }

    pub fn bytes(media_type: &str, body: Vec<u8>) -> Self {
        Self {
            status: 200,
            json: Value::Null,
            body,
            headers: HeaderMap::new(),
        }
        .header("content-type", media_type)
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({ "message": message }))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    /// With an entity tag, or as 304 if the request has that tag.
    pub fn tagged(self, call: &Call) -> Self {
        let tag = format!("W/\"{}\"", rules::Digest::of(&self.body));
        if call.header("if-none-match") == tag {
            return Self {
                status: 304,
                ..Self::bytes("application/json", Vec::new())
            };
        }
        self.header("etag", tag)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers
            .insert(name, value.to_string().parse().unwrap());
        self
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        (
            StatusCode::from_u16(self.status).unwrap(),
            self.headers,
            self.body,
        )
            .into_response()
    }
}
