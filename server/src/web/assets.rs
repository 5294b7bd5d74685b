//! Static files, built into the binary. Their URLs carry a hash of them all, so they can be cached
//! for good.

use std::sync::LazyLock;

use axum::{
    Router,
    extract::Path,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};
use gate::Gate;

const STYLE: &str = concat!(
    include_str!("../../../style/base.css"),
    include_str!("../../../style/layout.css"),
    include_str!("../../../style/forms.css"),
    include_str!("../../../style/run.css"),
    include_str!("../../../style/code.css"),
    include_str!("../../../style/models.css"),
);

const FILES: [(&str, &str, &[u8]); 5] = [
    ("style.css", "text/css", STYLE.as_bytes()),
    (
        "icon.svg",
        "image/svg+xml",
        include_bytes!("../../../public/icon.svg"),
    ),
    (
        "boot.js",
        "text/javascript",
        include_bytes!("../../../public/boot.js"),
    ),
    (
        "islands.js",
        "text/javascript",
        include_bytes!(concat!(env!("OUT_DIR"), "/islands.js")),
    ),
    (
        "islands_bg.wasm",
        "application/wasm",
        include_bytes!(concat!(env!("OUT_DIR"), "/islands_bg.wasm")),
    ),
];

pub fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        rules::Digest::of(FILES.map(|(.., bytes)| bytes).concat())
            .tag()
            .to_string()
    });
    &VERSION
}

pub fn router() -> Router<Gate> {
    Router::new().route("/assets/{version}/{name}", get(file))
}

async fn file(
    Path((asked_for, name)): Path<(String, String)>,
) -> Result<impl IntoResponse, StatusCode> {
    let (_, kind, bytes) = FILES
        .into_iter()
        .find(|(known, ..)| *known == name)
        .ok_or(StatusCode::NOT_FOUND)?;
    let cache = if asked_for == version() {
        "public, max-age=31536000, immutable"
    } else {
        "no-store"
    };
    Ok((
        [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, cache)],
        bytes,
    ))
}
