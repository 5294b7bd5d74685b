//! The CPU of a review whose repository is awkward to read: deeply nested code, or mostly pictures.
#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../tests/it/checkout.rs"]
mod checkout;
mod common;

use std::process::ExitCode;

use checkout::Shop;
use common::machine;
use scripted::script;

const PICTURES: usize = 500;
const PICTURE_BYTES: usize = 220 << 10;

async fn seconds(work: impl Future) -> f64 {
    let (before, _) = common::children();
    work.await;
    common::children().0 - before
}

/// Each `repo` is new to the ledger, so that no answer is reused.
async fn review(shop: &Shop, repo: &str) -> f64 {
    let arguments = format!("review --base HEAD~1 --config panel.toml --repo {repo}");
    seconds(async { shop.0.run(&arguments).await.exits(0).len() }).await
}

async fn nested(path: &str, opening: fn(usize) -> String, closing: &str, depth: usize) -> f64 {
    let shop = Shop::new("").await;
    shop.0.seats.script_all(script::passes);
    for innermost in ["before()", "after()"] {
        let openings: String = (0..depth).map(opening).collect();
        shop.commit(&[(
            path,
            format!("{openings}{innermost}\n{}", closing.repeat(depth)),
        )])
        .await;
    }
    review(&shop, "nested").await
}

/// What one search adds to a review, and what `git grep -I` takes.
async fn first_search() -> (f64, f64) {
    let shop = Shop::new("").await;
    std::fs::create_dir(shop.0.path("pictures")).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..PICTURES {
        let mut bytes = vec![0; PICTURE_BYTES];
        random.fill(&mut bytes[8..]);
        shop.0.write(&format!("pictures/{number}.png"), bytes);
    }
    shop.git("add pictures").await;
    shop.git("commit --message Pictures").await;
    shop.commit(&[("notes.py", "NOTE = 1\n".to_owned())]).await;

    shop.0.seats.script_all(script::passes);
    shop.0.run("settings import panel.toml").await.exits(0);
    let without = review(&shop, "without").await;
    shop.0.seats.script_all(|call| match call.turn() {
        0 if call.kind == "review" => script::passes(call).asking("search", "", "NOTE"),
        _ => script::passes(call),
    });
    (
        review(&shop, "with").await - without,
        seconds(shop.git("grep -I NOTE HEAD")).await,
    )
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let script = async |depth| {
        nested(
            "deep.js",
            |level| format!("function f{level}() {{\n"),
            "}\n",
            depth,
        )
        .await
    };
    let ruby = async |depth| {
        nested(
            "deep.rb",
            |level| format!("class C{level}\n"),
            "end\n",
            depth,
        )
        .await
    };
    let (search, grep) = first_search().await;
    common::judge(&[
        (
            "JavaScript nested 5,000 deep, over 500",
            script(5_000).await / script(500).await,
            15.0,
        ),
        (
            "Ruby nested 5,000 deep, over 500",
            ruby(5_000).await / ruby(500).await,
            15.0,
        ),
        (
            "A first search among pictures, over git grep",
            search / grep,
            2.0,
        ),
    ])
}
