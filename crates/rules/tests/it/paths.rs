//! The three lists of paths, and the guards that a change of settings removes.

use empanel_rules::settings::{PathSet, Settings};

use crate::scripted::settings;

fn parse(tables: &str) -> Settings {
    Settings::parse(&format!("{tables}\n{}", settings(2))).unwrap()
}

#[test]
fn patterns_are_read_as_git_reads_them() {
    for (patterns, path, is_covered) in [
        ("*.png", "docs/Logo.PNG", true),
        ("src/*.py", "src/deep/a.py", false),
        ("vendor", "lib/vendor/a/b.c", true),
        ("vendor/", "vendor", false),
        ("./docs", "docs/a.md", true),
        ("./docs", "lib/docs/a.md", false),
        ("#notes", "#notes", true),
        (r"app/\[id\]/", "app/[id]/page.tsx", true),
        ("/Makefile", "lib/Makefile", false),
        ("*.pem|!public.pem", "certs/public.pem", false),
        ("!public.pem|*.pem", "certs/public.pem", true),
        ("*.pem|!certs/", "certs/a.pem", true),
        ("secrets/|!secrets/open.txt", "secrets/open.txt", false),
        ("!*.example|billing/", "billing/a.example", true),
    ] {
        let set = PathSet::try_from(Vec::from_iter(patterns.split('|').map(str::to_owned)));
        assert_eq!(set.unwrap().covers(path), is_covered, "{patterns} {path}");
    }
}

#[test]
fn a_list_adds_to_the_defaults_and_to_each_wider_list() {
    let settings = parse(
        "[rule]\nprivate_paths = ['billing/']\n\
         [[repo]]\nname = 'team/*'\nrule.private_paths = ['hr/', '!*.pem']\n\
         [[repo]]\nname = 'team/app'\nrule.private_paths = []",
    );
    for settings in [settings.only_for("team/app"), settings] {
        let private = settings.rule_for(Some("team/app")).private_paths;
        for path in [".env", "billing/a.py", "hr/a.py", "billing/.env.example"] {
            assert!(private.covers(path), "{path}");
        }
        assert!(!private.covers("ca.pem") && !private.covers("app/.env.example"));
    }
}

#[test]
fn what_instructs_an_agent_or_runs_by_itself_needs_a_person() {
    let human = parse("[rule]\nhuman_paths = ['migrations/']")
        .rule_for(None)
        .human_paths;
    for path in [
        ".github/workflows/ci.yml",
        "api/CLAUDE.md",
        ".claude/settings.json",
        ".mcp.json",
        ".cursor/rules/a.mdc",
        ".github/CODEOWNERS",
        ".gitmodules",
        "lib/.gitattributes",
        ".husky/pre-commit",
        ".buildkite/pipeline.yml",
        "bitbucket-pipelines.yml",
    ] {
        assert!(human.covers(path), "{path}");
    }
}

#[test]
fn copies_of_the_old_defaults_are_dropped_and_the_rest_stay() {
    let stored = parse(
        "[rule]\nskip_paths = ['*.png', '*.lock', 'go.sum', 'vendor/']\nhuman_paths = ['.ci/**']\n\
         [[repo]]\nname = 'app'\nrule.private_paths = ['.env*', 'hr/']",
    );
    let expected = parse(
        "[rule]\nskip_paths = ['vendor/']\n[[repo]]\nname = 'app'\nrule.private_paths = ['hr/']",
    );
    assert_eq!(stored.without_copied_defaults(), expected);
}

#[test]
fn each_removed_guard_is_named_once() {
    let guarded = parse(
        "[rule]\nhuman_paths = ['auth/']\n[budget]\ndaily_tokens = 5\n\
         [[repo]]\nname = 'app'\nseats = ['a', 'b']\nreaders = []\nrule.private_paths = ['hr/']",
    );
    assert_eq!(
        parse("[rule]\nprivate_paths = ['!.env']").guards_removed_from(&guarded),
        [
            "budget.daily_tokens",
            "rule.human_paths: auth/",
            "rule.private_paths: !.env",
            "repo.app.readers",
            "repo.app.seats",
            "repo.app.rule.private_paths: hr/",
        ]
    );
    let moved = parse(
        "[rule]\nhuman_paths = ['auth/']\nprivate_paths = ['hr/']\n[budget]\ndaily_tokens = 9\n\
         [[repo]]\nname = 'a*'\nseats = ['a', 'b']\nreaders = []",
    );
    assert_eq!(moved.guards_removed_from(&guarded), [""; 0]);
}

#[test]
fn no_file_hides_in_a_folder_that_is_named_like_a_skipped_or_a_harmless_one() {
    let settings =
        empanel_rules::settings::Settings::parse_draft("[rule]\nskip_paths = ['*.snap']");
    let rule = settings.unwrap().rule_for(None);
    assert!(rule.skips("tests/page.snap", false));
    assert!(!rule.skips("page.snap/evil.py", false));
    assert!(rule.private_paths.covers("secrets/sample.env"));
}
