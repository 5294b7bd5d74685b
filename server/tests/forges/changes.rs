//! The changes that stories propose.

use scripted::sample;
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
    Push::to(branch).write(
        sample::PATH,
        format!("def orders_of(db, customer):\n    {query}\n    return rows\n"),
    )
}

/// Pushes to the branch `topic` and opens a pull request. Gives its number and its head.
pub async fn propose(stage: &dyn Stage, change: fn(&str) -> Push) -> (u64, String) {
    let head = stage.push(change("topic")).await;
    (stage.open("topic", "List a customer's orders").await, head)
}
