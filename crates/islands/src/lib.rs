//! The dashboard's interactive widgets, and the only code that is compiled to WebAssembly.
//!
//! Each only fetches HTML that the server rendered, so every page works without them. The server
//! renders a marker for each, and the browser's half finds it. That half needs no Leptos, which
//! would double the time of a first build.

#[cfg(feature = "hydrate")]
mod browser;
#[cfg(feature = "ssr")]
mod markers;

#[cfg(feature = "hydrate")]
pub use browser::hydrate;
#[cfg(feature = "ssr")]
pub use markers::*;
