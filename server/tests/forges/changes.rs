//! The changes that stories propose.

use scripted::{sample, shop};
use test_forges::{Push, Stage};

/// Adds the line that the scripted seats object to.
pub fn flawed(branch: &str) -> Push {
    orders(branch, sample::UNSAFE_LINE)
}

pub fn sound(branch: &str) -> Push {
    orders(branch, sample::SAFE_LINE)
}

pub fn notes(branch: &str, text: &str) -> Push {
    Push::to(branch).write("notes.txt", format!("{text}\n"))
}

fn orders(branch: &str, query: &str) -> Push {
    Push::to(branch).write(sample::PATH, orders_file(query))
}

pub fn orders_file(query: &str) -> String {
    format!("def orders_of(db, customer):\n    {query}\n    return rows\n")
}

/// Pushes to the branch `topic` and opens a pull request. Gives its number and its head.
pub async fn propose(stage: &dyn Stage, change: fn(&str) -> Push) -> (u64, String) {
    let head = stage.push(change("topic")).await;
    (stage.open("topic", "List a customer's orders").await, head)
}

/// The same for a change that breaks a caller in a file that it does not touch.
pub async fn propose_new_arguments(stage: &dyn Stage) -> (u64, String) {
    let files = shop::files().into_iter();
    stage
        .push(files.fold(Push::to("main"), |push, (path, text)| {
            push.write(path, text)
        }))
        .await;
    let swap = Push::to("swap").write(shop::PRICING, shop::pricing(shop::NEW_SIGNATURE));
    let head = stage.push(swap).await;
    (stage.open("swap", "Take the currency first").await, head)
}
