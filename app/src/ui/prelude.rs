//! Leptos's prelude, and the one way in which a view's type is erased here.

pub use leptos::prelude::*;
use leptos::tachys::html::InertElement;

pub trait Rendered {
    /// The view as finished HTML. `into_any` would compile code to stream, hydrate and rebuild each
    /// view as well, which no page does.
    fn rendered(self) -> AnyView;
}

impl<V: RenderHtml> Rendered for V {
    fn rendered(self) -> AnyView {
        InertElement::new(self.to_html()).into_any()
    }
}
