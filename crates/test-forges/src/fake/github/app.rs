//! A GitHub App, and the token of Actions. Both act as the gate.

use std::sync::LazyLock;

use aws_lc_rs::{
    encoding::AsDer,
    rsa::{KeyPair, KeySize},
    signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey},
};
use base64::prelude::*;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::fake::{
    Fake, Switch,
    exchange::{Answer, Call},
    world::World,
};

static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).unwrap());

impl Fake {
    pub const APP_ID: u64 = 4242;
    /// As a job gets it from an action that signs in as the App.
    pub const INSTALLATION_TOKEN: &str = "ghs_of-the-app";
    /// The REST API takes it, but will not say whose it is.
    pub(crate) const ACTIONS_TOKEN: &str = "ghs_of-actions";

    /// The App's private key, in PEM form.
    pub fn app_key() -> String {
        let body = BASE64_STANDARD.encode(KEY.as_der().unwrap().as_ref());
        format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n")
    }
}

pub fn is_installation_token(token: &str) -> bool {
    matches!(token, Fake::INSTALLATION_TOKEN | Fake::ACTIONS_TOKEN)
}

/// The one GraphQL query that is asked.
pub fn viewer(call: &Call) -> Answer {
    let login = match call.token() {
        _ if call.field("query") != "{ viewer { login } }" => {
            return Answer::error(400, "Unknown query");
        }
        Fake::INSTALLATION_TOKEN => "empanel[bot]",
        Fake::ACTIONS_TOKEN => "github-actions[bot]",
        _ => return Answer::error(401, "Bad credentials"),
    };
    Answer::json(200, json!({ "data": { "viewer": { "login": login } } }))
}

/// Answers the calls that an App signs itself.
pub fn answer(world: &World, call: &Call, path: &[&str]) -> Option<Answer> {
    let answer = match (call.method.as_str(), path) {
        ("GET", ["repos", "owner", "demo", "installation"]) => {
            let permissions = if world.is_on(Switch::NoIssues) {
                json!({})
            } else {
                json!({ "issues": "read" })
            };
            Answer::json(
                200,
                json!({ "id": 7, "app_slug": "empanel", "permissions": permissions }),
            )
        }
        ("GET", ["app", "installations"]) => call.page([json!({ "id": 7, "app_slug": "empanel" })]),
        ("GET", ["repos", _, _, "installation"]) => Answer::not_found(),
        ("POST", ["app", "installations", "7", "access_tokens"])
            if call.json["repositories"] == json!(["demo"])
                || call.json["permissions"] == json!({ "metadata": "read" }) =>
        {
            let life = SignedDuration::from_mins(if world.is_on(Switch::BriefTokens) {
                1
            } else {
                60
            });
            Answer::json(
                201,
                json!({ "token": Fake::INSTALLATION_TOKEN, "expires_at": Timestamp::now() + life }),
            )
        }
        _ => return None,
    };
    Some(if is_signed(call.token()) == Some(true) {
        answer
    } else {
        Answer::error(401, "The JSON web token is not valid")
    })
}

fn is_signed(jwt: &str) -> Option<bool> {
    let (message, signature) = jwt.rsplit_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key().as_ref());
    key.verify(
        message.as_bytes(),
        &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?,
    )
    .ok()?;
    let claims: Value = serde_json::from_slice(
        &BASE64_URL_SAFE_NO_PAD
            .decode(message.split_once('.')?.1)
            .ok()?,
    )
    .ok()?;
    let now = Timestamp::now().as_second();
    let is_current =
        claims["iat"].as_i64()? <= now && (now..=now + 600).contains(&claims["exp"].as_i64()?);
    Some(is_current && claims["iss"].as_str()?.parse() == Ok(Fake::APP_ID))
}
