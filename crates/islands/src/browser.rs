//! What the islands do once they are in a browser.

use std::{cell::Cell, rc::Rc, time::Duration};

use leptos::prelude::{document, set_timeout, window};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Event, FormData, HtmlFormElement, HtmlInputElement, RequestInit, Response, UrlSearchParams};

const POLL: Duration = Duration::from_millis(700);
const SETTLE: Duration = Duration::from_millis(150);

/// The fragment at `url`, or nothing if the page as a whole is out of date: the run is over, or the session is.
async fn fetch(url: &str, request: &RequestInit) -> Result<Option<String>, JsValue> {
    let response: Response = JsFuture::from(window().fetch_with_str_and_init(url, request)).await?.dyn_into()?;
    match response.status() {
        200 if !response.redirected() => Ok(JsFuture::from(response.text()?).await?.as_string()),
        500.. => Err(JsValue::NULL),
        _ => Ok(None),
    }
}

fn fill(target: &str, html: &str) {
    if let Some(element) = document().get_element_by_id(target) {
        element.set_inner_html(html);
    }
}

pub fn poll(url: String, target: String) {
    let step = async move {
        match fetch(&url, &RequestInit::new()).await {
            Ok(Some(html)) => fill(&target, &html),
            Ok(None) => return drop(window().location().reload()),
            // The server may be restarting.
            Err(_) => {}
        }
        poll(url, target);
    };
    set_timeout(move || spawn_local(step), POLL);
}

pub fn preview(form: &str, url: String, target: String) {
    let Some(form) = document().get_element_by_id(form).and_then(|form| form.dyn_into::<HtmlFormElement>().ok()) else {
        return;
    };
    let (latest, source) = (Rc::new(Cell::new(0_u32)), form.clone());
    let on_input = Closure::<dyn Fn(Event)>::new(move |event: Event| {
        mirror(&event);
        latest.set(latest.get().wrapping_add(1));
        let (mine, latest, form, url, target) =
            (latest.get(), latest.clone(), source.clone(), url.clone(), target.clone());
        let update = async move {
            if latest.get() == mine {
                let html = post(&form, &url).await.ok().flatten();
                // An answer to older values must not replace a newer one.
                if latest.get() == mine {
                    fill(
                        &target,
                        html.as_deref().unwrap_or("<p>The preview could not be updated. Use the Preview button.</p>"),
                    );
                }
            }
        };
        set_timeout(move || spawn_local(update), SETTLE);
    });
    let _ = form.add_event_listener_with_callback("input", on_input.into_js_value().unchecked_ref());
    let _ = form.set_attribute("data-live", "");
}

async fn post(form: &HtmlFormElement, url: &str) -> Result<Option<String>, JsValue> {
    let request = RequestInit::new();
    request.set_method("POST");
    request.set_body(UrlSearchParams::new_with_str_sequence_sequence(&FormData::new_with_form(form)?.into())?.as_ref());
    fetch(url, &request).await
}

/// Keeps a slider and the number beside it equal.
fn mirror(event: &Event) -> Option<()> {
    let moved: HtmlInputElement = event.target()?.dyn_into().ok()?;
    let twin: HtmlInputElement = document().get_element_by_id(&moved.get_attribute("data-twin")?)?.dyn_into().ok()?;
    twin.set_value(&moved.value());
    Some(())
}
