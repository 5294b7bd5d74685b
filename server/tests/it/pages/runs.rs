//! What a run's page shows of a large or awkward change.

use regex::Regex;
use scripted::{Finding, Latch, Reply, sample, script};

use super::{Desk, Page};

/// The code of each marked line.
fn marked(page: &Page) -> Vec<String> {
    let (line, tag) = (
        Regex::new(r#"cited">.*?<code>(.*?)</code>"#).unwrap(),
        Regex::new("<[^>]*>").unwrap(),
    );
    line.captures_iter(&page.html)
        .map(|found| tag.replace_all(&found[1], "").into_owned())
        .collect()
}

#[tokio::test]
async fn in_a_series_the_line_that_was_quoted_is_marked() {
    let desk = Desk::new().await;
    let patch = |number: u8, old: &str, new: &str| {
        format!(
            "From {} Mon Sep 17 00:00:00 2001\nFrom: A <a@example.com>\nSubject: [PATCH {number}/3] Step\n\n---\n\
             diff --git a/run.py b/run.py\n--- a/run.py\n+++ b/run.py\n@@ -1 +1 @@\n-{old}\n+{new}\n-- \n2.43.0\n\n",
            number.to_string().repeat(40)
        )
    };
    let series = patch(1, "start()", "parse(text)")
        + &patch(2, "parse(text)", "eval(text)")
        + &patch(3, "other()", "finish()");
    desk.machine
        .seats
        .script_all(script::objects_to(Finding::major(
            "run.py",
            "eval(text)",
            "Input is evaluated",
        )));
    let page = desk.get(&desk.review(&series).await).await;
    assert_eq!(marked(&page), ["eval(text)", "eval(text)"]);
}

#[tokio::test]
async fn a_cited_line_is_shown_however_far_down_it_is() {
    let desk = Desk::new().await;
    let long = "x=1\n".repeat(3_400) + "eval(text)";
    desk.machine
        .seats
        .script_all(script::objects_to(Finding::major(
            "run.py",
            "eval(text)",
            "Input is evaluated",
        )));
    let page = desk
        .get(&desk.review(&sample::new_file("run.py", &long)).await)
        .await;
    assert_eq!(marked(&page), ["eval(text)", "eval(text)"]);
    assert!(page.html.find("id=\"at-F1\"") > page.html.rfind("cited\">"));
}

#[tokio::test]
async fn every_file_of_a_large_change_can_be_reached() {
    let desk = Desk::new().await;
    let diff: String = (0..2_100)
        .map(|number| sample::new_file(&format!("f{number:04}.lock"), "1"))
        .collect();
    let run = desk.review(&diff).await;
    desk.get(&run)
        .await
        .says("Files 1 to 300 of 2100")
        .says("?from=300#diff")
        .says("href=\"#file-299\"");
    desk.get(&format!("{run}?from=1800"))
        .await
        .says("f2099.lock")
        .lacks("Later files");
    desk.get(&format!("{run}?file=2099"))
        .await
        .says("Previous file")
        .lacks("Next file");
}

#[tokio::test]
async fn the_live_fragment_carries_the_headline() {
    let (desk, never) = (Desk::new().await, Latch::default());
    desk.machine
        .seats
        .script_all(move |call| script::passes(call).held_by(&never));
    desk.server.submit(&desk.token, &sample::harmless(1)).await;
    desk.machine.seats.until_called(3).await;
    desk.get("/runs/1/live")
        .await
        .says("The panel is reviewing");
}

#[tokio::test]
async fn a_stale_try_again_leads_to_the_newer_run_and_says_so() {
    let desk = Desk::new().await;
    desk.machine.seats.script_all(|_| Reply::raw(400, "No"));
    let retry = desk.review(&sample::harmless(1)).await + "/retry";
    desk.machine.seats.script_all(script::passes);
    assert_eq!(desk.post(&retry, &[]).await.path, "/runs/2");
    assert_eq!(
        desk.post(&retry, &[])
            .await
            .says("Run 1 was not tried again")
            .path,
        "/runs/2"
    );
}

#[tokio::test]
async fn a_member_is_told_why_a_run_is_held_and_that_it_will_be_tried_again() {
    let mut desk = Desk::new().await;
    desk.machine.hire("max", "member").await;
    desk.session = desk.server.session("max").await;
    let words = "Your credit balance is too low";
    desk.machine
        .seats
        .script_all(move |_| Reply::raw(402, &format!(r#"{{"error": {{"message": "{words}"}}}}"#)));
    let run = desk.review(&sample::harmless(1)).await;
    desk.get(&run)
        .await
        .says(words)
        .says("tries again by itself")
        .says(">Try again<");
    let shown = desk.machine.run("show 1").await;
    assert!(shown.out.contains(words), "{shown:#?}");
}
