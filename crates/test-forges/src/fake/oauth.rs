//! The authorisation code flow.

use std::collections::HashMap;

use rules::settings::ForgeKind;
use serde_json::json;
use url::Url;

use super::{
    exchange::{Answer, Call},
    world::World,
};
use crate::{OauthApp, Who};

const CLIENT_ID: &str = "client-of-empanel";
const SECRET: &str = "secret-of-empanel";

#[derive(Default)]
pub struct Grants {
    redirect: String,
    /// Each is good once.
    codes: HashMap<String, Who>,
    issued: usize,
}

impl Grants {
    pub fn add_app(&mut self, redirect: &Url) -> OauthApp {
        self.redirect = redirect.to_string();
        OauthApp {
            client_id: CLIENT_ID.into(),
            secret: SECRET.into(),
        }
    }

    pub fn consent(&mut self, kind: ForgeKind, who: Who, authorize: &Url) -> Url {
        let query: HashMap<_, _> = authorize.query_pairs().collect();
        assert_eq!(
            authorize.path(),
            if kind == ForgeKind::Github {
                "/login/oauth/authorize"
            } else {
                "/oauth/authorize"
            }
        );
        assert_eq!(
            [
                &query["client_id"],
                &query["redirect_uri"],
                &query["response_type"]
            ],
            [CLIENT_ID, &self.redirect, "code"]
        );
        self.issued += 1;
        let code = format!("code-{}", self.issued);
        self.codes.insert(code.clone(), who);
        Url::parse_with_params(
            &self.redirect,
            [("code", &*code), ("state", &query["state"])],
        )
        .unwrap()
    }
}

pub fn exchange(world: &mut World, call: &Call) -> Answer {
    let field = |name: &str| call.form.get(name).map_or("", String::as_str);
    let is_client = ["grant_type", "client_id", "client_secret", "redirect_uri"].map(field)
        == [
            "authorization_code",
            CLIENT_ID,
            SECRET,
            &world.oauth.redirect,
        ];
    match world
        .oauth
        .codes
        .remove(field("code"))
        .filter(|_| is_client)
    {
        Some(who) => Answer::json(
            200,
            json!({ "access_token": token(who), "token_type": "bearer" }),
        ),
        None if world.site.settings.kind == ForgeKind::Github => {
            Answer::json(200, json!({ "error": "bad_verification_code" }))
        }
        None => Answer::json(400, json!({ "error": "invalid_grant" })),
    }
}

/// Whose token the call carries.
pub fn caller(world: &World, call: &Call) -> Option<Who> {
    let signed_in = || Who::ALL.into_iter().find(|&who| call.token() == token(who));
    (call.token() == world.site.token)
        .then_some(Who::Gate)
        .or_else(signed_in)
}

fn token(who: Who) -> String {
    format!("oauth-token-of-{}", who.login())
}
