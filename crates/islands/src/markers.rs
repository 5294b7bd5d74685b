//! What the server puts in a page for each widget.

use leptos::prelude::*;

/// Refills the element `target` from `url` until the server has no more to say, and then reloads
/// the page.
#[component]
pub fn Live(url: String, target: String) -> impl IntoView {
    view! { <span hidden data-island data-url=url data-target=target></span> }
}

/// Posts the form `form` to `url` whenever one of its values moves, and shows the answer in the
/// element `target`.
#[component]
pub fn LivePreview(form: String, url: String, target: String) -> impl IntoView {
    view! { <span hidden data-island data-form=form data-url=url data-target=target></span> }
}
