//! A form that was opened before someone else saved destroys nothing of theirs, and its preview tells the truth.

use scripted::{sample, script};

use super::Desk;

impl Desk {
    /// Stores the voters and these tables, as another admin might.
    async fn import(&self, tables: &str) {
        let settings = self.machine.seats.settings(&["a", "b", "c"]) + tables;
        self.machine
            .pipe(&settings, "settings import - --yes")
            .await
            .exits(0);
    }

    async fn exported(&self) -> String {
        self.machine
            .run("settings export")
            .await
            .exits(0)
            .to_owned()
    }

    async fn save_seat(&self, seat: &str, model: &str, version: &str) -> super::Page {
        let fields = [
            ("seat", seat),
            ("model", model),
            ("provider", "openai"),
            ("base_url", self.machine.seats.base_url()),
            ("version", version),
            ("reason", "Why not"),
        ];
        self.post("/settings/seats/edit", &fields).await
    }
}

const FORGE: &str =
    "[[forge]]\nname = 'git'\nkind = 'gitea'\nurl = 'http://127.0.0.1:1'\ntoken_env = 'UNSET'\n";

#[tokio::test]
async fn adding_a_seat_or_a_repository_replaces_none() {
    let desk = Desk::new().await;
    desk.import(&format!(
        "{FORGE}[[repo]]\nforge = 'git'\nname = 'acme/shop'\nmode = 'merge'"
    ))
    .await;
    let before = desk.exported().await;

    desk.save_seat("", "a", "1").await.says("is listed twice");
    let repo = [
        ("forge", "git"),
        ("name", "acme/shop"),
        ("mode", "observe"),
        ("version", "2"),
        ("reason", "Why not"),
    ];
    desk.post("/settings/forges/repo", &repo)
        .await
        .says("Repository: is watched already");
    assert_eq!(desk.exported().await, before);
}

#[tokio::test]
async fn a_seat_that_a_repository_lists_is_renamed_there_too() {
    let desk = Desk::new().await;
    desk.import("[[repo]]\nname = 'shop'\nseats = ['a', 'b']")
        .await;
    assert_eq!(
        desk.save_seat("voter:a", "newer", "2").await.path,
        "/settings/seats"
    );
    assert!(desk.exported().await.contains(r#"seats = ["newer", "b"]"#));
}

#[tokio::test]
async fn a_repository_that_is_renamed_out_of_a_pattern_keeps_its_readers() {
    let desk = Desk::new().await;
    desk.import(&format!("{FORGE}[[repo]]\nname = 'vault/*'\nreaders = []\n[[repo]]\nforge = 'git'\nname = 'vault/keys'")).await;
    let repo = [
        ("repo", "vault/keys"),
        ("forge", "git"),
        ("name", "acme/keys"),
        ("version", "2"),
        ("reason", "It moved"),
    ];
    assert_eq!(
        desk.post("/settings/forges/repo", &repo).await.path,
        "/settings/forges"
    );
    let settings = rules::settings::Settings::parse(&desk.exported().await).unwrap();
    assert!(!settings.lets_read("acme/keys", "ci"));
    desk.get("/settings/repos")
        .await
        .says("matches none that has been reviewed");
}

#[tokio::test]
async fn a_note_from_an_older_form_leaves_a_colleagues_label() {
    let desk = Desk::new().await;
    desk.machine
        .seats
        .script_all(script::objects_to(sample::injection()));
    let form = desk.review(&sample::diff()).await + "/label";
    desk.post(&form, &[("truth", "clean")]).await;
    desk.post(&form, &[("was-truth", "clean"), ("truth", "defective")])
        .await;
    let page = desk
        .post(
            &form,
            &[
                ("was-truth", "clean"),
                ("truth", "clean"),
                ("note", "Seen twice"),
            ],
        )
        .await;
    page.says("Seen twice")
        .says(r#"name="was-truth" value="defective""#);
}

#[tokio::test]
async fn the_preview_is_of_what_a_save_would_store_also_on_a_patterns_page() {
    let desk = Desk::new().await;
    desk.review(&sample::harmless(1)).await;
    let preview = async |repo, floor| {
        let fields = [
            ("repo", repo),
            ("version", "1"),
            ("quorum", "2"),
            ("vote_confidence", "0.5"),
            ("consensus_confidence", floor),
            ("stuck_after", "3"),
            ("canary_rate", "0"),
            ("audit", "true"),
            ("summary", "true"),
        ];
        desk.post("/settings/preview", &fields).await
    };
    let flips = |count| format!("<strong>{count}</strong> <span>would flip");
    let usual = rules::settings::Rule::default_for(3)
        .consensus_confidence
        .to_string();
    preview("", &usual).await.says(&flips(0));
    preview("sh*", "1").await.says(&flips(1));
    desk.import("[rule]\nconsensus_confidence = 1.0").await;
    preview("", &usual).await.says(&flips(1));
}
