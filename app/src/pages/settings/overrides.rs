//! Which values a repository sets for itself, as its page shows and reads that.

use gate::Error;
use rules::settings::{Rule, Settings};
use serde_json::{Map, Value, json};

use crate::{
    form::{Form, Input, Kind},
    ui::{controls, prelude::*},
};

/// In a form that has the boxes. An unticked box is not sent, so it looks like none.
const MARK: &str = "overrides";

pub(super) fn box_of(key: &str) -> String {
    format!("own.{key}")
}

/// A list adds to the inherited one, so it needs no box.
pub(super) fn is_list(input: &Input) -> bool {
    matches!(input.kind, Kind::Lines)
}

fn table(values: Value) -> Map<String, Value> {
    let Value::Object(mut table) = values else {
        return Map::new();
    };
    table.retain(|_, value| !value.is_null());
    table
}

pub(super) fn stated(settings: &Settings, repo: &str) -> Map<String, Value> {
    table(json!(settings.overrides(repo)))
}

pub(super) fn ticked(form: Form, settings: &Settings, repo: &str) -> Form {
    let form = form.with(MARK, "true");
    stated(settings, repo)
        .keys()
        .fold(form, |form, key| form.with(&box_of(key), "true"))
}

/// A value is the repository's own if its box is ticked, or if an inherited one was typed over.
pub(super) fn draft(
    seen: Settings,
    repo: &str,
    typed: &Rule,
    form: &Form,
) -> Result<Settings, Error> {
    if form.given(MARK).is_none() {
        return Ok(seen.with_rule(Some(repo), typed));
    }
    let (before, inherited) = (stated(&seen, repo), json!(seen.inherited_by(repo)));
    let mut own = table(json!(typed));
    own.retain(|key, value| {
        form.given(&box_of(key)).is_some()
            || (!before.contains_key(key) && *value != inherited[key])
    });
    let own = serde_json::from_value(Value::Object(own)).map_err(Error::internal)?;
    Ok(seen.with_overrides(repo, own))
}

pub(super) fn mark(form: &Form) -> AnyView {
    controls::hidden(MARK, form.get(MARK))
}

/// `general` is a form that shows the general rule.
pub(super) fn field(form: &Form, input: &Input, general: &Form) -> AnyView {
    if is_list(input) {
        return controls::field(form, input, &[]);
    }
    let name = box_of(input.name);
    let is_own = form.given(&name).is_some();
    let inherited = match general.get(input.name) {
        "" => "none".to_owned(),
        "true" => "on".to_owned(),
        "false" => "off".to_owned(),
        value => rules::one_line(value, 80),
    };
    view! {
        <div class="override">
            {controls::field(form, input, &[])}
            <label>
                <input type="checkbox" name=name value="true" checked=is_own aria-label=format!("Its own value: {}", input.label) />
                <small>{format!("Its own value. Inherited: {inherited}")}</small>
            </label>
        </div>
    }
    .rendered()
}
