//! Form controls, each with its label, its help and what was typed into it.

use super::{each, prelude::*, when};
use crate::form::{Form, Input, Kind};

pub fn fields(form: &Form, inputs: &[Input]) -> AnyView {
    each(inputs, |input| field(form, input, &[]))
}

/// `suggestions` are offered as the value is typed.
pub fn field(form: &Form, input: &Input, suggestions: &[String]) -> AnyView {
    let Input {
        name,
        label,
        help,
        kind,
        is_required,
    } = *input;
    let id = format!("field-{}", name.replace('.', "-"));
    let value = form.get(name);
    let fault = form.fault(name).map(|fault| rules::one_line(fault, 600));
    let has_note = fault.is_some() || !help.is_empty();
    let note_id = if has_note {
        Some(format!("{id}-note"))
    } else {
        None
    };
    let list_id = if suggestions.is_empty() {
        None
    } else {
        Some(format!("{id}-list"))
    };
    // The focus brings a refused input into view, however far down the page it is.
    let shared = view! {
        <{..} id=id.clone() name=name required=is_required aria-describedby=note_id.clone()
            aria-invalid=fault.is_some().then_some("true") autofocus=fault.is_some() />
    };

    let control = match kind {
        Kind::Text => {
            view! { <input {..shared} value=value list=list_id.clone() autocapitalize="off" spellcheck="false" /> }
                .rendered()
        }
        Kind::Date => view! { <input {..shared} type="date" value=value /> }.rendered(),
        Kind::Password(hint) => view! { <input {..shared} type="password" autocomplete=hint /> }.rendered(),
        Kind::Number => view! { <input {..shared} type="number" step="any" min="0" value=value /> }.rendered(),
        Kind::Fraction => view! {
            <div class="slider">
                <input {..shared} type="number" step="any" min="0" max="1" value=value
                    data-twin=format!("{id}-slider") />
                <input id=format!("{id}-slider") type="range" step="0.01" min="0" max="1" value=value
                    data-twin=&id aria-hidden="true" tabindex="-1" />
            </div>
        }
        .rendered(),
        Kind::Switch => view! { <input {..shared} type="checkbox" value="true" checked=value == "true" /> }.rendered(),
        Kind::Maybe(labels) => {
            view! { <select {..shared}>{options(["", "true", "false"].into_iter().zip(labels), value)}</select> }.rendered()
        }
        Kind::Choice(choices) => {
            view! { <select {..shared}>{options(choices.iter().copied(), value)}</select> }.rendered()
        }
        Kind::Prose | Kind::Code | Kind::Lines => {
            let (rows, class, spellcheck) = match kind {
                Kind::Prose => (3, "", "true"),
                Kind::Code => (16, "mono", "false"),
                _ => (5, "mono", "false"),
            };
            // Leptos does not escape a textarea's children. A browser drops one leading line break,
            // so it is given one.
            let escaped = format!("\n{}", html_escape::encode_text(value));
            view! { <textarea {..shared} rows=rows class=class spellcheck=spellcheck inner_html=escaped></textarea> }
                .rendered()
        }
    };
    let list = list_id.map(|id| {
        let suggestions = each(suggestions, |value| view! { <option value=value></option> });
        view! { <datalist id=id>{suggestions}</datalist> }
    });
    let fault = fault.map(|fault| view! { <strong class="fault">{fault}</strong> });
    view! {
        <div class=if kind == Kind::Switch { "field switch" } else { "field" }>
            <label for=id>{label}</label>
            {control}
            {list}
            {note_id.map(|id| view! { <small id=id>{fault}{help}</small> })}
        </div>
    }
    .rendered()
}

/// A choice among values and their labels, for those that are not known until the page is made.
pub fn select(
    form: &Form,
    name: &'static str,
    label: &'static str,
    choices: Vec<(String, String)>,
) -> AnyView {
    let id = format!("field-{name}");
    let choices = choices
        .iter()
        .map(|(value, label)| (value.as_str(), label.as_str()));
    let fault = form
        .fault(name)
        .map(|fault| view! { <small><strong class="fault">{fault}</strong></small> });
    view! {
        <div class="field">
            <label for=id.clone()>{label}</label>
            <select id=id name=name>{options(choices, form.get(name))}</select>
            {fault}
        </div>
    }
    .rendered()
}

pub fn options<'a>(choices: impl IntoIterator<Item = (&'a str, &'a str)>, chosen: &str) -> AnyView {
    each(
        choices,
        |(value, label)| view! { <option value=value selected=value == chosen>{label}</option> },
    )
}

/// Radio buttons as cards, each from its value, its name and what it means.
pub fn choices<T: ToString>(
    form: &Form,
    input: &Input,
    cards: &[(T, &'static str, &'static str)],
) -> AnyView {
    let cards = each(cards, |(value, title, meaning)| {
        let value = value.to_string();
        let is_chosen = form.get(input.name) == value;
        view! {
            <label class="choice">
                <input type="radio" name=input.name required=input.is_required checked=is_chosen value=value />
                <span><strong>{*title}</strong><small>{*meaning}</small></span>
            </label>
        }
    });
    view! { <fieldset><legend>{input.label}</legend><div class="choices">{cards}</div></fieldset> }
        .rendered()
}

/// A finding's claim, and a choice of what to say about it.
pub fn ruling(
    form: &Form,
    name: String,
    id: &str,
    claim: &str,
    choices: &[(&str, &str)],
) -> AnyView {
    let options = options(choices.iter().copied(), form.get(&name));
    view! {
        <label class="ruling">
            <span>{format!("{id} {}", rules::one_line(claim, 140))}</span>
            <select name=name>{options}</select>
        </label>
    }
    .rendered()
}

pub fn hidden(name: &str, value: impl ToString) -> AnyView {
    view! { <input type="hidden" name=name value=value.to_string() /> }.rendered()
}

/// Why the form was refused, if it was. Of `inputs`, the one at fault is named by its label.
pub fn alert(form: &Form, inputs: &[Input]) -> AnyView {
    // These are rows of choices, whose keys mean nothing to a person.
    let unkeyed = form.fault("truth").or(form.fault("decision"));
    let message = unkeyed.map(str::to_owned).or(form.refusal_naming(inputs));
    let class = if unkeyed.is_some() {
        "notice bad cause"
    } else {
        "notice bad"
    };
    each(
        message,
        |message| view! { <p class=class role="alert">{rules::one_line(&message, 900)}</p> },
    )
}

/// Tells a form that is sent twice from two forms that say the same.
pub fn once() -> AnyView {
    hidden("once", format!("{:x}", fastrand::u128(..)))
}

/// The button that removes what a form edits, if that exists yet.
pub fn remove_button(exists: bool, label: &'static str) -> Option<AnyView> {
    when(
        exists,
        || view! { <button class="danger" name="do" value="remove" formnovalidate>{label}</button> },
    )
}
