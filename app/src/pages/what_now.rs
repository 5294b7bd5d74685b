//! The manual's page for an author whose change was stopped. Anyone may read it, since comments link to it.

use axum::{http::StatusCode, response::Response};
use pulldown_cmark::{Options, Parser, html};

use crate::ui::{layout, prelude::*};

const PAGE: &str = include_str!("../../../docs/what-now.md");

pub async fn page() -> Response {
    let mut body = String::new();
    html::push_html(&mut body, Parser::new_ext(PAGE, Options::ENABLE_TABLES));
    let content = view! { <article class="card padded manual" inner_html=body></article> };
    layout::document(
        StatusCode::OK,
        "Blocked or held: what now",
        None,
        content.rendered(),
    )
}
