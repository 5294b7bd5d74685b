//! One's own account, and the token list that the admin's page for an account shares.

use gate::{Error, ledger::Token};
use rules::people::{Account, Role};

use super::sign_in::NEW_PASSWORD;
use crate::{
    form::{Form, Input, Kind},
    redirect::{Note, Redirect},
    ui::{self, controls, marks, prelude::*, when},
    visit::{PageResult, Visit},
};

pub async fn act(visit: Visit, form: Form) -> PageResult {
    let Visit { gate, actor, .. } = &visit;
    let back = Redirect::to("/account");
    let outcome = match form.get("do") {
        "password" => {
            let (current, new) = (form.secret("current"), form.secret("password"));
            let changed = gate.people.change_password(actor, &current, &new).await;
            changed.map(|signed_in| {
                back.signing_in(signed_in)
                    .saying("Your password is changed.")
            })
        }
        _ => act_on_tokens(&visit, actor.name().unwrap_or_default(), &form)
            .await
            .map(|note| back.with(note)),
    };
    match outcome {
        Ok(redirect) => redirect.go(),
        Err(error) => page(visit, form.refused(error)).await,
    }
}

pub async fn page(visit: Visit, form: Form) -> PageResult {
    let Visit { gate, actor, .. } = &visit;
    actor.require(Role::Member)?;
    let account = actor
        .account()
        .ok_or(Error::Unauthenticated("Sign in first."))?;
    let tokens = tokens(&gate.people.tokens(actor).await?, &account.name, &form);
    let current = Input::new(
        "current",
        "Current password",
        Kind::Password("current-password"),
    )
    .required();
    let passwords = controls::fields(
        &form,
        &[
            current,
            Input {
                label: "New password",
                ..NEW_PASSWORD
            },
        ],
    );
    let emails = marks::listed(&account.emails, "no commit email");
    let forges = gate.people.sign_in_forges().await?;
    let identities = when(
        !forges.is_empty() || !account.forge_identities.is_empty(),
        || {
            let links = super::forge_sign_in::links(&forges, "Link your identity on");
            let lead = "To decide on a forge's pull requests you need an identity there. Linking it proves it, and only an admin can retire it.";
            ui::section(
                "forges",
                "Forge identities",
                lead,
                view! { <p>{identities(account)}</p>{links} },
            )
        },
    );
    let provider = match account.subjects.first() {
        Some(subject) => {
            let words = format!("You sign in through OpenID Connect as {}.", subject.label());
            Some(view! { <p>{words}</p> }.rendered())
        }
        None => super::oidc_sign_in::link(gate, "Link your sign-in on").await?,
    };
    let content = view! {
        <h1>{account.name.clone()}</h1>
        <p class="lead">{format!("{} · {emails}. An admin changes these.", account.role)}</p>

        {controls::alert(&form, &[NEW_PASSWORD, current])}
        {ui::section("password", "Password", "Changing it ends your other sessions.", view! {
            <form class="card padded narrow" method="post" action="/account">
                {controls::once()}{passwords}
                <button name="do" value="password">"Change password"</button>
            </form>
        })}
        {provider}
        {identities}
        {tokens}
    };
    visit.page(form.status(), "Your account", content)
}

pub(super) fn identities(account: &Account) -> String {
    let labels: Vec<_> = account
        .forge_identities
        .iter()
        .map(|identity| match identity.label() {
            label if account.retired.contains(identity) => format!("{label} (retired)"),
            label if account.unproved.contains(identity) => format!("{label} (not proved)"),
            label => label.to_owned(),
        })
        .collect();
    marks::listed(&labels, "None yet.")
}

pub(super) async fn act_on_tokens(
    visit: &Visit,
    account: &str,
    form: &Form,
) -> Result<Note, Error> {
    let Visit { gate, actor, .. } = visit;
    if form.get("do") == "create-token" {
        return Ok(Note::Token(
            gate.people
                .create_token(actor, account, form.get("label"), form.parsed("days")?)
                .await?,
        ));
    }
    let token = form.parsed("revoke")?;
    gate.people.revoke_token(actor, token).await?;
    Ok(Note::Done(format!("Token {token} is revoked.")))
}

/// Its forms post to the page that it is on.
pub(super) fn tokens(all: &[Token], account: &str, form: &Form) -> AnyView {
    let own = all.iter().filter(|token| token.account == account);
    let headings = ["Token", "Label", "Created", "Expires", "Action"];
    let list = ui::table_of("Tokens", &headings, own, |token| {
        let label = if token.label.is_empty() {
            "no label".to_owned()
        } else {
            rules::one_line(&token.label, 300)
        };
        view! {
            <tr>
                <td>{token.id}</td>
                <td class="wide">{label}</td>
                <td class="muted">{marks::moment(token.created_at)}</td>
                <td class="muted">{token.expires_at.map_or("never".to_owned(), |end| end.strftime("%Y-%m-%d").to_string())}</td>
                <td>
                    <form method="post">
                        {controls::once()}<button class="danger" name="revoke" value=token.id>"Revoke"</button>
                    </form>
                </td>
            </tr>
        }
    });
    let label = controls::field(form, &Input::text("label", "Label"), &[]);
    const LIVES: &[(&str, &str)] = &[
        ("", "A year"),
        ("90", "90 days"),
        ("30", "30 days"),
        ("never", "Never"),
    ];
    let life = controls::field(
        form,
        &Input::new("days", "Expires after", Kind::Choice(LIVES)),
        &[],
    );
    let lead = "A token submits, reads and appeals. It never decides, and never changes settings.";
    let create = view! {
        <form class="inline" method="post">
            {controls::once()}{label}{life}<button name="do" value="create-token">"Create a token"</button>
        </form>
    };
    ui::section("tokens", "Tokens", lead, (list, create))
}
