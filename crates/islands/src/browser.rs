//! What the widgets do once they are in a browser.

use std::{cell::Cell, rc::Rc};

use wasm_bindgen::{JsCast, JsValue, closure::Closure, prelude::wasm_bindgen};
use wasm_bindgen_futures::{JsFuture, js_sys::Promise, spawn_local};
use web_sys::{
    Element, Event, FormData, HtmlFormElement, HtmlInputElement, RequestInit, Response,
    UrlSearchParams, Window,
};

const POLL_MILLIS: i32 = 700;
const SETTLE_MILLIS: i32 = 150;
const NO_PREVIEW: &str = "<p>The preview could not be updated. Use the Preview button.</p>";

/// One marker: where its fragments come from, and where they go.
#[derive(Clone)]
struct Widget {
    window: Window,
    url: String,
    target: Element,
}

/// Starts the widget of each marker in the page.
#[wasm_bindgen]
pub fn hydrate() {
    let markers = web_sys::window()
        .and_then(|window| window.document()?.query_selector_all("[data-island]").ok());
    for marker in markers
        .iter()
        .flat_map(|markers| markers.values())
        .flatten()
    {
        start(marker.unchecked_ref());
    }
}

fn start(marker: &Element) -> Option<()> {
    let (url, target) = (
        marker.get_attribute("data-url")?,
        named_by(marker, "data-target")?,
    );
    let widget = Widget {
        window: web_sys::window()?,
        url,
        target,
    };
    match named_by(marker, "data-form") {
        Some(form) => widget.preview(form),
        None => spawn_local(widget.poll()),
    }
    Some(())
}

/// The element whose id is in this attribute.
fn named_by<T: JsCast>(element: &Element, attribute: &str) -> Option<T> {
    element
        .owner_document()?
        .get_element_by_id(&element.get_attribute(attribute)?)?
        .dyn_into()
        .ok()
}

impl Widget {
    async fn poll(self) {
        loop {
            self.sleep(POLL_MILLIS).await;
            match self.fetch(&RequestInit::new()).await {
                Ok(Some(html)) => self.target.set_inner_html(&html),
                Ok(None) => return drop(self.window.location().reload()),
                // The server may be restarting.
                Err(_) => {}
            }
        }
    }

    fn preview(self, form: HtmlFormElement) {
        let (edits, source) = (Rc::new(Cell::new(0_u32)), form.clone());
        // After Back, the browser has put back values that the page was not made for.
        spawn_local(self.clone().update(source.clone(), edits.clone(), 0));
        let on_input = Closure::<dyn Fn(Event)>::new(move |event: Event| {
            mirror(&event);
            edits.set(edits.get().wrapping_add(1));
            spawn_local(
                self.clone()
                    .update(source.clone(), edits.clone(), edits.get()),
            );
        });
        let _ = form
            .add_event_listener_with_callback("input", on_input.into_js_value().unchecked_ref());
        let _ = form.set_attribute("data-live", "");
    }

    async fn update(self, form: HtmlFormElement, edits: Rc<Cell<u32>>, edit: u32) {
        self.sleep(SETTLE_MILLIS).await;
        if edits.get() != edit {
            return;
        }
        let html = self.post(&form).await.ok().flatten();
        // An answer to older values must not replace a newer one.
        if edits.get() == edit {
            self.target
                .set_inner_html(html.as_deref().unwrap_or(NO_PREVIEW));
        }
    }

    async fn post(&self, form: &HtmlFormElement) -> Result<Option<String>, JsValue> {
        let request = RequestInit::new();
        request.set_method("POST");
        request.set_body(
            UrlSearchParams::new_with_str_sequence_sequence(
                &FormData::new_with_form(form)?.into(),
            )?
            .as_ref(),
        );
        self.fetch(&request).await
    }

    /// The fragment, or nothing if the page as a whole is out of date: the run is over, or the
    /// session is.
    async fn fetch(&self, request: &RequestInit) -> Result<Option<String>, JsValue> {
        let response: Response =
            JsFuture::from(self.window.fetch_with_str_and_init(&self.url, request))
                .await?
                .dyn_into()?;
        match response.status() {
            200 if !response.redirected() => {
                Ok(JsFuture::from(response.text()?).await?.as_string())
            }
            500.. => Err(JsValue::NULL),
            _ => Ok(None),
        }
    }

    async fn sleep(&self, millis: i32) {
        let timer = Promise::new(&mut |wake, _| {
            let _ = self
                .window
                .set_timeout_with_callback_and_timeout_and_arguments_0(&wake, millis);
        });
        let _ = JsFuture::from(timer).await;
    }
}

/// Keeps a slider and the number beside it equal.
fn mirror(event: &Event) -> Option<()> {
    let moved: HtmlInputElement = event.target()?.dyn_into().ok()?;
    named_by::<HtmlInputElement>(&moved, "data-twin")?.set_value(&moved.value());
    Some(())
}
