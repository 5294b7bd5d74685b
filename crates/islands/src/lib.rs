//! The dashboard's interactive widgets, and the only code that is compiled to WebAssembly.
//!
//! Each only fetches HTML that the server rendered, so every page works without them.

#[cfg(feature = "hydrate")]
mod browser;

use leptos::prelude::*;

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}

/// Refills the element `target` from `url` until the server has no more to say, and then reloads the page.
#[island]
pub fn Live(url: String, target: String) -> impl IntoView {
    #[cfg(feature = "hydrate")]
    browser::poll(url, target);
    #[cfg(not(feature = "hydrate"))]
    let _ = (url, target);
    view! { <span hidden></span> }
}

/// Posts the form `form` to `url` whenever one of its values moves, and shows the answer in the element `target`.
#[island]
pub fn LivePreview(form: String, url: String, target: String) -> impl IntoView {
    #[cfg(feature = "hydrate")]
    browser::preview(&form, url, target);
    #[cfg(not(feature = "hydrate"))]
    let _ = (form, url, target);
    view! { <span hidden></span> }
}
