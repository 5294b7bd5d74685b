//! Git's smart HTTP protocol, for fetching.

use std::io::{self, Read};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::read::GzDecoder;
use rules::settings::ForgeKind;

use super::{
    Switch,
    exchange::{Answer, Call},
    github,
    world::World,
};

/// Nothing unless it is a request for the repository.
pub fn answer(world: &World, call: &Call) -> Option<Answer> {
    let service = call
        .path
        .strip_prefix(&format!("/{}.git/", world.site.repo))?;
    if world.is_on(Switch::NoCloning) || !is_let_in(world, call).unwrap_or(false) {
        return Some(
            Answer::error(401, "Unauthorized").header("www-authenticate", "Basic realm=\"fake\""),
        );
    }
    let is_first = service == "info/refs";
    let mut git = world.git.git(&["upload-pack", "--stateless-rpc", "."]);
    git.args(is_first.then_some("--advertise-refs"))
        .env("GIT_PROTOCOL", call.header("git-protocol"));
    let mut git = git
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    // Git compresses a long request, such as that of a mirror with many commits.
    let mut body: Box<dyn Read> = match call.header("content-encoding") {
        "gzip" => Box::new(GzDecoder::new(&call.body[..])),
        _ => Box::new(&call.body[..]),
    };
    io::copy(&mut body, &mut git.stdin.take().unwrap()).unwrap();
    let kind = if is_first { "advertisement" } else { "result" };
    Some(Answer::bytes(
        &format!("application/x-git-upload-pack-{kind}"),
        git.wait_with_output().unwrap().stdout,
    ))
}

/// Git's own endpoint takes no bearer token.
fn is_let_in(world: &World, call: &Call) -> Option<bool> {
    let login = BASE64_STANDARD
        .decode(call.header("authorization").strip_prefix("Basic ")?)
        .ok()?;
    let (user, token) = str::from_utf8(&login).ok()?.split_once(':')?;
    let is_app = world.site.settings.kind == ForgeKind::Github
        && user == "x-access-token"
        && github::is_installation_token(token);
    Some(is_app || token == world.site.token)
}
