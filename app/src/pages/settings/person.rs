//! One account, as an admin manages it.

use axum::extract::Path;
use gate::Error;
use rules::people::{Identity, Role};

use super::{frame, people::ROLE};
use crate::{
    form::{Form, Input},
    pages::{account, sign_in::NEW_PASSWORD},
    redirect::{Note, Redirect},
    ui::{controls, marks, prelude::*, when},
    visit::{PageResult, Visit},
};

pub async fn act(visit: Visit, Path(name): Path<String>, form: Form) -> PageResult {
    visit.actor.require(Role::Admin)?;
    if form.get("do") == "look-up" {
        return page(visit, Path(name), form).await;
    }
    match change(&visit, &name, &form).await {
        Ok(note) => Redirect::to(format!("/settings/people/{name}"))
            .with(note)
            .go(),
        Err(error) => page(visit, Path(name), form.refused(error)).await,
    }
}

async fn change(visit: &Visit, name: &str, form: &Form) -> Result<Note, Error> {
    let (people, actor) = (&visit.gate.people, &visit.actor);
    match form.get("do") {
        "role" => people.set_role(actor, name, form.parsed("role")?).await?,
        "email" => people.add_email(actor, name, form.get("email")).await?,
        "identity" => {
            people
                .add_forge_identity(actor, name, form.get("forge").trim(), form.parsed("id")?)
                .await?
        }
        "retire" => {
            people
                .retire_forge_identity(actor, name, form.get("identity"))
                .await?
        }
        "password" => {
            people
                .reset_password(actor, name, &form.secret("password"))
                .await?
        }
        "disable" => people.set_disabled(actor, name, true).await?,
        "enable" => {
            people.set_disabled(actor, name, false).await?;
            return Ok(Note::Done(
                "Enabled. Its old tokens stay revoked.".to_owned(),
            ));
        }
        _ => return account::act_on_tokens(visit, name, form).await,
    }
    Ok(Note::Done("Saved.".to_owned()))
}

/// Says whose id was typed, and offers to add it.
async fn confirmation(visit: &Visit, form: &Form) -> Option<AnyView> {
    let id = form
        .parsed("id")
        .ok()
        .filter(|_| form.get("do") == "look-up")?;
    let forge = form.get("forge").trim();
    let words = match visit
        .gate
        .people
        .look_up_login(&visit.actor, forge, id)
        .await
    {
        Ok(login) => format!("On {forge}, {id} is {login}."),
        Err(error) => format!("The id {id} could not be looked up: {error}"),
    };
    let question = view! {
        <form class="inline" method="post">
            {controls::hidden("forge", forge)}{controls::hidden("id", id)}
            <p class="notice info" role="status">{words}</p>
            <button class="primary" name="do" value="identity">"Add this identity"</button>
        </form>
    };
    Some(question.rendered())
}

fn retirement(identity: &Identity) -> AnyView {
    view! {
        <form class="actions" method="post">
            {controls::hidden("identity", identity.label())}
            <button name="do" value="retire">{format!("Retire {}", identity.label())}</button>
            <small>"For an id that is someone else's. It ends this account's sessions and tokens."</small>
        </form>
    }
    .rendered()
}

const FORGE: Input = Input::text("forge", "Forge").required();
const FORGE_ID: Input = Input::number("id", "Numeric user id there").required();

pub async fn page(visit: Visit, Path(name): Path<String>, form: Form) -> PageResult {
    let account = visit
        .gate
        .people
        .accounts(&visit.actor)
        .await?
        .into_iter()
        .find(|account| account.name == name);
    let account = account.ok_or_else(|| Error::NotFound("such account".to_owned()))?;
    let tokens = visit.gate.people.tokens(&visit.actor).await?;
    let forges = visit.settings().await?.settings.forges;
    let forges: Vec<_> = forges.into_iter().map(|forge| forge.name).collect();

    let forge = form
        .given("forge")
        .or(forges.first().map(String::as_str))
        .unwrap_or_default()
        .to_owned();
    let form = form.with("role", account.role).with("forge", forge);
    let confirmation = confirmation(&visit, &form).await;
    let held = account
        .forge_identities
        .iter()
        .filter(|identity| account.holds(identity));
    let retirements = crate::ui::each(held, retirement);
    let action = |input: Input, action: &'static str, label: &'static str| {
        view! {
            <form class="inline" method="post">
                {controls::field(&form, &input, &[])}
                <button name="do" value=action>{label}</button>
            </form>
        }
    };
    let (switch, label) = if account.disabled {
        ("enable", "Enable")
    } else {
        ("disable", "Disable, and end its sessions")
    };
    let emails = marks::listed(&account.emails, "none");
    let password = Input {
        label: "New password",
        help: "",
        ..NEW_PASSWORD
    };
    let identity = when(!forges.is_empty(), || {
        view! {
            <form class="inline" method="post">
                {controls::field(&form, &FORGE, &forges)}
                {controls::field(&form, &FORGE_ID, &[])}
                <button name="do" value="look-up">"Look up"</button>
                <small>
                    "Needed to decide on that forge's pull requests. It signs nobody in until its holder links it. The forge's API gives the id for "
                    <code>"/users/LOGIN"</code>", and GitLab shows it on the profile."
                </small>
            </form>
        }
    });
    let content = view! {
        <h2>{account.name.clone()}{when(account.disabled, || " (disabled)")}</h2>
        <p class="lead">{format!("Commit emails: {emails}. They can be added, and never removed.")}</p>
        <p class="lead">{format!("Forge identities: {}", account::identities(&account))}</p>

        <div class="card padded medium">
            {action(ROLE, "role", "Change role")}
            {action(Input::text("email", "Another commit email").required(), "email", "Add email")}
            {identity}{confirmation}{retirements}
            {when(account.role != Role::Service, || action(password, "password", "Reset password"))}
            <form class="actions" method="post">
                <button class="danger" name="do" value=switch>{label}</button>
                <small>"Disabling revokes its tokens for good."</small>
            </form>
        </div>
        {account::tokens(&tokens, &name, &form)}
    };
    frame(
        &visit,
        "/settings/people",
        &form,
        &[&super::people::INPUTS[..], &[FORGE, FORGE_ID]].concat(),
        content,
    )
}
