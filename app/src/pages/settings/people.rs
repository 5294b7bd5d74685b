//! The list of accounts, and adding one.

use gate::NewAccount;
use rules::people::{Account, Role};

use super::frame;
use crate::{
    form::{Form, Input, Kind},
    pages::sign_in::NEW_PASSWORD,
    redirect::Redirect,
    ui::{self, controls, each, marks, prelude::*, when},
    visit::{PageResult, Visit},
};

const ROLES: &[(&str, &str)] = &[
    ("member", "Member: submits, reads and appeals"),
    ("operator", "Operator: also decides"),
    ("admin", "Admin: also changes settings"),
    ("service", "Service: a CI job or agent, by token"),
];
pub(super) const ROLE: Input = Input::new("role", "Role", Kind::Choice(ROLES));
pub(super) const INPUTS: [Input; 4] = [
    Input::text("name", "Name").required(),
    ROLE,
    Input::text("email", "Commit emails")
        .help("They cannot decide on a change that carries one of these."),
    Input {
        is_required: false,
        help: "At least 10 characters. A service has none.",
        ..NEW_PASSWORD
    },
];

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let accounts = visit.gate.people.accounts(&visit.actor).await?;
    let deciders = accounts
        .iter()
        .filter(|account| account.role >= Role::Operator && !account.disabled)
        .count();
    let settings = visit.settings().await?.settings;
    let provider = settings.oidc.map_or("None is set up.".to_owned(), |oidc| {
        format!("People sign in through {}.", oidc.issuer)
    });
    let inputs = controls::fields(&form, &INPUTS);
    let content = view! {

        {when(deciders < 2, || {
            ui::notice("Only one person can decide, so nobody can decide on that person's own changes. Add an operator.")
        })}
        {ui::stacking_table("Accounts", &["Name", "Role", "State", "Commit emails and forge identities"], each(&accounts, row))}
        {ui::section("add", "Add an account", "", view! {
            <form class="card padded medium" method="post" action="/settings/people">
                {controls::once()}
                <div class="columns">{inputs}</div>
                <button class="primary">"Add account"</button>
            </form>
        })}
        {super::team::list(&settings.teams)}
        {ui::section("oidc", "OpenID Connect", &provider, view! {
            <a class="button" href="/settings/oidc">"Choose the provider, and who gets in"</a>
        })}
    };
    frame(&visit, "/settings/people", &form, &INPUTS, content)
}

pub async fn add(visit: Visit, form: Form) -> PageResult {
    let password = if form.get("password").is_empty() {
        None
    } else {
        Some(form.secret("password"))
    };
    let account = NewAccount {
        name: form.get("name").to_owned(),
        role: form.parsed("role")?,
        emails: form.list("email"),
        password,
    };
    match visit.gate.people.add_account(&visit.actor, account).await {
        Ok(()) => Redirect::to("/settings/people")
            .saying("The account is added.")
            .go(),
        Err(error) => page(visit, form.refused(error)).await,
    }
}

fn row(account: &Account) -> AnyView {
    let state = if account.disabled {
        marks::badge(marks::Tone::Quiet, "disabled")
    } else {
        marks::badge(marks::Tone::Good, "active")
    };
    let known_as: Vec<_> = account
        .identities()
        .skip(1)
        .map(|identity| identity.label().to_owned())
        .collect();
    view! {
        <tr>
            <th scope="row">
                <a href=format!("/settings/people/{}", account.name)>{account.name.clone()}</a>
            </th>
            <td>{marks::tag(account.role)}</td>
            <td>{state}</td>
            <td class="wide">{rules::visible(&known_as.join(", "))}</td>
        </tr>
    }
    .rendered()
}
