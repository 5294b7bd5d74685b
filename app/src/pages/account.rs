//! One's own account, and the token list that the admin's page for an account shares.

use gate::{Error, ledger::Token};
use rules::people::{Account, Identity, Role};
use secrecy::{ExposeSecret, SecretString};
use tower_sessions::Session;

use super::sign_in::NEW_PASSWORD;
use crate::{
    form::{Form, Input, Kind},
    session,
    ui::{self, Section, controls, each, marks, prelude::*, when},
    visit::{PageResult, Visit, see_other},
};

pub async fn page(visit: Visit, form: Form) -> PageResult {
    show(&visit, &form, None).await
}

pub async fn act(visit: Visit, session: Session, form: Form) -> PageResult {
    let Visit { gate, actor, .. } = &visit;
    let outcome = match form.get("do") {
        "password" => {
            match gate
                .people
                .change_password(actor, &form.secret("current"), &form.secret("password"))
                .await
            {
                Ok(signed_in) => session::begin(&session, signed_in)
                    .await
                    .map(|()| Ok(None))?,
                Err(error) => Err(error),
            }
        }
        _ => act_on_tokens(&visit, actor.name().unwrap_or_default(), &form).await,
    };
    match outcome {
        Ok(None) => see_other("/account?saved=1"),
        Ok(token) => show(&visit, &Form::default(), token).await,
        Err(error) => show(&visit, &form.refused(error), None).await,
    }
}

async fn show(visit: &Visit, form: &Form, new_token: Option<SecretString>) -> PageResult {
    visit.actor.require(Role::Member)?;
    let account = visit
        .actor
        .account()
        .ok_or(Error::Unauthenticated("Sign in first."))?;
    let tokens = tokens(
        &visit.gate.people.tokens(&visit.actor).await?,
        &account.name,
        form,
        new_token,
    );
    let current = Input::new(
        "current",
        "Current password",
        Kind::Password("current-password"),
    )
    .required();
    let passwords = controls::fields(
        form,
        &[
            current,
            Input {
                label: "New password",
                ..NEW_PASSWORD
            },
        ],
    );
    let emails = if account.emails.is_empty() {
        "no commit email".to_owned()
    } else {
        account.emails.join(", ")
    };
    let forges = visit.gate.people.sign_in_forges().await?;
    let identities = when(
        !forges.is_empty() || !account.forge_identities.is_empty(),
        || {
            let (known, links) = (
                identities(account),
                super::forge_sign_in::links(&forges, "Link your identity on"),
            );
            let lead = "To decide on a forge's pull requests you need an identity there. It cannot be removed or swapped.";
            view! { <Section id="forges" title="Forge identities" lead=lead><p>{known}</p>{links}</Section> }
        },
    );
    let content = view! {
        <h1>{account.name.clone()}</h1>
        <p class="lead">{format!("{} · {emails}. An admin changes these.", account.role)}</p>
        {controls::confirmation(form.given("saved").is_some(), "Saved.")}
        {controls::alert(form)}
        <Section id="password" title="Password" lead="Changing it ends your other sessions.">
            <form class="card padded narrow" method="post" action="/account">
                {passwords}
                <button name="do" value="password">"Change password"</button>
            </form>
        </Section>
        {identities}
        {tokens}
    };
    visit.page(form.status(), "Your account", content.rendered())
}

pub(super) fn identities(account: &Account) -> String {
    let labels: Vec<_> = account
        .forge_identities
        .iter()
        .map(Identity::label)
        .collect();
    if labels.is_empty() {
        "None yet.".to_owned()
    } else {
        labels.join(", ")
    }
}

/// Returns the token, if one was created.
pub(super) async fn act_on_tokens(
    visit: &Visit,
    account: &str,
    form: &Form,
) -> Result<Option<SecretString>, Error> {
    match form.get("do") {
        "create-token" => visit
            .gate
            .people
            .create_token(&visit.actor, account, form.get("label"))
            .await
            .map(Some),
        _ => visit
            .gate
            .people
            .revoke_token(&visit.actor, form.parsed("revoke")?)
            .await
            .map(|()| None),
    }
}

/// Its forms post to the page that it is on.
pub(super) fn tokens(
    all: &[Token],
    account: &str,
    form: &Form,
    new: Option<SecretString>,
) -> AnyView {
    let own: Vec<_> = all
        .iter()
        .filter(|token| token.account == account)
        .collect();
    let rows = each(&own, |token| {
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
                <td>
                    <form method="post"><button class="danger" name="revoke" value=token.id>"Revoke"</button></form>
                </td>
            </tr>
        }
    });
    let list = when(!own.is_empty(), || {
        ui::stacking_table("Tokens", &["Token", "Label", "Created", "Action"], rows)
    });
    let label = controls::field(form, &Input::new("label", "Label", Kind::Text), &[]);
    let lead = "A token submits, reads and appeals. It never decides, and never changes settings.";
    view! {
        <Section id="tokens" title="Tokens" lead=lead>
            {new.map(|token| view! {
                <p class="notice good" role="status">
                    "Copy it now; it is not shown again. "
                    <code class="secret">{token.expose_secret().to_owned()}</code>
                </p>
            })}
            {list}
            <form class="inline" method="post">
                {label}<button name="do" value="create-token">"Create a token"</button>
            </form>
        </Section>
    }
    .rendered()
}
