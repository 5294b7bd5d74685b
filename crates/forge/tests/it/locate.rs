//! Finding a pull request from an address or a CI job.

use empanel_forge::{
    CheckState, Inline,
    hosts::{
        Credential, connect,
        locate::{from_ci, from_url},
    },
};
use rules::{
    reading::Side,
    settings::{ForgeKind, ForgeSettings},
};
use test_forges::http;

use crate::scene::{Scene, patiently, status};

on_stages!([gitea, github, gitlab] { a_job_finds_its_pull_request_and_publishes_there });

async fn a_job_finds_its_pull_request_and_publishes_there(scene: &Scene) {
    let pull = scene.propose("fix").await;
    let variables = scene.ci_variables(pull.number).await;
    let job = from_ci(&|name| variables.get(name).cloned()).unwrap();
    assert_eq!(
        (job.settings.kind, job.head),
        (scene.kind(), Some(pull.head.to_string()))
    );

    let forge = connect(
        &job.settings,
        Credential::Token(scene.job_token().await.into()),
        http(),
    )
    .unwrap();
    let found = forge.pull(&job.repo, job.number).await.unwrap();
    assert_eq!(found.url, pull.url);
    assert!(
        patiently(|| forge.diff(&found))
            .await
            .starts_with(b"diff --git a/fix.txt")
    );
    assert_eq!(forge.commits(&found).await.unwrap().len(), 1);
    assert_eq!(
        forge.file(&job.repo, &found.base, "README.md", 99).await,
        Ok(Some(b"# Demo\n".into()))
    );

    forge
        .write_comment(&found, None, "Reviewing")
        .await
        .unwrap();
    let comment = forge.comments(&found).await.unwrap().remove(0);
    assert_eq!(comment.author.id, forge.me(&job.repo).await.unwrap().id);
    forge
        .write_comment(&found, Some(comment.id), "Reviewed")
        .await
        .unwrap();
    assert_eq!(scene.comments(found.number).await[0].body, "Reviewed");

    let (path, body) = ("fix.txt".to_owned(), "A finding".to_owned());
    let inline = Inline {
        old_path: path.clone(),
        path,
        side: Side::New,
        line: 1,
        lines_above: 0,
        unchanged_from: None,
        body,
    };
    forge.write_inline(&found, &inline).await.unwrap();
    assert_eq!(
        forge.threads(&found).await.unwrap()[0].comments[0]
            .author
            .id,
        comment.author.id
    );
    forge
        .set_status(&found, &found.head, &status(CheckState::Failure))
        .await
        .unwrap();
    assert_eq!(
        scene.status(found.number).await,
        Some(status(CheckState::Failure))
    );
}

fn located(url: &str) -> Option<String> {
    let forge = |name, url: &str| {
        ForgeSettings::new(name, ForgeKind::Gitlab, url.to_owned().try_into().unwrap())
    };
    let known = [
        forge("outer", "https://work.example"),
        forge("inner", "https://work.example/lab/"),
    ];
    let found = from_url(&url.parse().unwrap(), &known)?;
    Some(format!(
        "{} {} {} {}",
        found.settings.name,
        found.settings.url.at(""),
        found.repo,
        found.number
    ))
}

#[test]
fn an_address_names_its_forge_repository_and_number() {
    for (url, expected) in [
        (
            "https://github.com/a/b/pull/7/files?w=1#top",
            "github https://github.com/ a/b 7",
        ),
        (
            "https://github.com/pull/1/pull/7",
            "github https://github.com/ pull/1 7",
        ),
        (
            "https://gitlab.com/a/b/pull/3/-/merge_requests/7",
            "gitlab https://gitlab.com/ a/b/pull/3 7",
        ),
        (
            "http://tea.example:3000/git/a/b/pulls/7",
            "gitea http://tea.example:3000/git/ a/b 7",
        ),
        (
            "https://work.example/lab/a/b/-/merge_requests/7",
            "inner https://work.example/lab/ a/b 7",
        ),
        (
            "https://work.example/labs/b/-/merge_requests/7",
            "outer https://work.example/ labs/b 7",
        ),
        (
            "https://work.example.org/a/b/-/merge_requests/7",
            "gitlab https://work.example.org/ a/b 7",
        ),
    ] {
        assert_eq!(located(url).as_deref(), Some(expected));
    }
}

#[test]
fn other_addresses_name_nothing() {
    for url in [
        "https://github.com/a/b",
        "https://github.com/a/pull/7",
        "https://work.example/a/b/pull/7",
        "file:///a/b/pull/7",
    ] {
        assert_eq!(located(url), None, "{url}");
    }
}

fn job(variables: &[(&str, &str)]) -> Result<Option<String>, String> {
    from_ci(&|name| {
        variables
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| (*value).to_owned())
    })
    .map(|job| job.head)
}

#[test]
fn a_merged_results_pipeline_is_for_the_source_branch() {
    let variables = [
        ("GITLAB_CI", "true"),
        ("CI_SERVER_URL", "https://gitlab.example"),
        ("CI_MERGE_REQUEST_PROJECT_PATH", "a/b"),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_COMMIT_SHA", "merged"),
        ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "head"),
    ];
    assert_eq!(job(&variables), Ok(Some("head".into())));
}

#[test]
fn a_job_without_a_pull_request_says_what_is_missing() {
    let push = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&push, r#"{"ref":"refs/heads/main"}"#).unwrap();
    for (variables, missing) in [
        (&[][..], "GITLAB_CI"),
        (&[("GITLAB_CI", "true")], "CI_MERGE_REQUEST_IID"),
        (&[("FORGEJO_ACTIONS", "true")], "GITHUB_EVENT_PATH"),
        (
            &[
                ("GITHUB_ACTIONS", "true"),
                ("GITHUB_EVENT_PATH", push.path().to_str().unwrap()),
            ],
            "pull_request_target",
        ),
    ] {
        assert!(job(variables).unwrap_err().contains(missing), "{missing}");
    }
}
