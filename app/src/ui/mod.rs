//! The pieces that pages are built from.

mod alarms;
pub mod code;
pub mod controls;
mod highlight;
pub mod layout;
pub mod marks;
pub mod prelude;

pub use self::highlight::drop_unused_grammars;
use self::prelude::*;

/// Views of one kind, in a row.
pub fn each<T, V: RenderHtml>(
    items: impl IntoIterator<Item = T>,
    view: impl FnMut(T) -> V,
) -> AnyView {
    items
        .into_iter()
        .map(view)
        .map(Rendered::rendered)
        .collect::<Vec<_>>()
        .rendered()
}

/// A view that is there only if `is_shown`.
pub fn when<V: RenderHtml>(is_shown: bool, view: impl FnOnce() -> V) -> Option<AnyView> {
    if is_shown {
        Some(view().rendered())
    } else {
        None
    }
}

pub fn notice(words: impl RenderHtml) -> AnyView {
    view! { <p class="notice info">{words.rendered()}</p> }.rendered()
}

/// A link that looks like a button.
pub fn button(href: String, label: &str) -> AnyView {
    view! { <a class="button" href=href>{label}</a> }.rendered()
}

/// The link to the next page of a list, if there is one.
pub fn older(href: Option<String>) -> Option<AnyView> {
    href.map(|href| view! { <a class="button" rel="next" href=href>"Older"</a> }.rendered())
}

/// For a page of a list that does not go on so far. The list itself may be far from empty.
pub fn past_the_end(first: &str) -> AnyView {
    let link = view! { <p><a href=first.to_owned()>"Go to the first page"</a></p> };
    view! { <Empty title="This is past the last page">{link}</Empty> }.rendered()
}

/// Cuts a list that was fetched with one to spare, and gives the page's last item if more follow.
pub fn last_before_more<T>(items: &mut Vec<T>, page: u32) -> Option<&T> {
    let has_more = items.len() > page as usize;
    items.truncate(page as usize);
    items.last().filter(|_| has_more)
}

/// A table that scrolls sideways on a narrow screen.
pub fn table(label: &str, headings: &[&str], rows: AnyView) -> AnyView {
    view! {
        <div class="scroll card" role="region" aria-label=label tabindex="0">
            <table>
                <thead><tr>{each(headings, |heading| view! { <th scope="col">{*heading}</th> })}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .rendered()
}

/// A table whose cells speak for themselves, so that a narrow screen stacks them and drops the
/// headings.
pub fn stacking_table(label: &str, headings: &[&str], rows: AnyView) -> AnyView {
    view! { <div class="stacking">{table(label, headings, rows)}</div> }.rendered()
}

/// A stacking table with a row for each of `items`, if there are any.
pub fn table_of<T, V: RenderHtml>(
    label: &str,
    headings: &[&str],
    items: impl IntoIterator<Item = T>,
    row: impl FnMut(T) -> V,
) -> Option<AnyView> {
    let mut items = items.into_iter().peekable();
    items.peek()?;
    Some(stacking_table(label, headings, each(items, row)))
}

/// `lead` may be empty.
pub fn section(id: &str, title: &str, lead: &str, body: impl RenderHtml) -> AnyView {
    view! {
        <section id=id>
            <h2>{title}</h2>
            {when(!lead.is_empty(), || view! { <p class="lead">{lead}</p> })}
            {body.rendered()}
        </section>
    }
    .rendered()
}

/// A small heading over a value.
pub fn tile(name: &str, value: impl RenderHtml) -> AnyView {
    view! { <div><p class="side">{name}</p>{value.rendered()}</div> }.rendered()
}

/// What an empty page says to do next.
#[component]
pub fn Empty(title: &'static str, children: Children) -> impl IntoView {
    view! { <div class="card empty"><h2>{title}</h2>{children()}</div> }
}

/// `path` with those of `query` that have a value.
pub fn url(path: &str, query: &[(&str, &str)]) -> String {
    let given = query.iter().filter(|(_, value)| !value.is_empty());
    let query = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(given)
        .finish();
    if query.is_empty() {
        path.to_owned()
    } else {
        format!("{path}?{query}")
    }
}
