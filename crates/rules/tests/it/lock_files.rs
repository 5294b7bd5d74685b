//! Lock files are read in condensed form, and their addresses are checked.

use empanel_rules::{
    change::{
        BaseFacts, ChangedFile, Condenser, Document,
        diff::{Diff, LineKind},
    },
    settings::Rule,
};

use crate::scripted::{Panel, new_file, told};

const KNOWN: &str = r#""resolved": "https://registry.example.org/a/-/a-1.0.0.tgz","#;

fn bump(added: &str) -> String {
    format!("--- a/web/yarn.lock\n+++ b/web/yarn.lock\n@@ -9 +9 @@\n-{KNOWN}\n+{added}\n")
}

fn new_hosts(diff: &str, base: &[Document]) -> Vec<String> {
    let diff = Diff::parse(diff.as_bytes()).unwrap();
    let base = BaseFacts::read(&diff, base);
    ChangedFile::measure(&diff, &base, &Rule::default_for(2))
        .remove(0)
        .new_hosts
}

#[test]
fn an_address_on_a_known_host_is_no_news() {
    for line in [
        r#""resolved": "https://Registry.Example.org/@scope/b/-/b-2.0.0.tgz#0123","#,
        r#""url": "https:\/\/registry.example.org\/b.zip","#,
        "source = 'sparse+https://registry.example.org:443'",
        "integrity sha512-Zm9v//YmFyYmF6cXV4Zm9vYmFyYmF6cXV4Zm9vYmFy//YmF6cXV4==",
        r#""node_modules/lodash.merge/node_modules/b": {"#,
        "// A comment",
        "b@2.0.0-rc.alpha:",
    ] {
        assert_eq!(new_hosts(&bump(line), &[]), [""; 0], "{line}");
    }
}

#[test]
fn no_spelling_hides_a_new_host() {
    for address in [
        "https://evil.example.net/a.tgz",
        "https://registry.example.org.evil.example.net/a.tgz",
        "https://registry.example.org@evil.example.net/a.tgz",
        "https://registry.example.org,x:y@evil.example.net/a.tgz",
        "https://evil.example.net#@registry.example.org/a.tgz",
        r"https://evil.example.net\@registry.example.org/a.tgz",
        r"https:\/\/evil.example.net\/a.tgz",
        r"https\u003a\u002f\u002fevil.example.net/a.tgz",
        "https:evil.example.net/a.tgz",
        "//evil.example.net/a.tgz",
        "git@evil.example.net:a/a.git",
        "me@evil.example.net:a/a.git",
        "https://registry.example.org x@evil.example.net/a.tgz",
        r#"https://registry.example.org\"@evil.example.net/a.tgz"#,
        "https://registry.example.org,x.evil.example.net/a.tgz",
        "git+ssh://git@evil.example.net/a.git",
        "a@npm:1.0.0::__archiveUrl=https%3A%2F%2Fevil.example.net%2Fa.tgz",
    ] {
        let hosts = new_hosts(&bump(&format!(r#""resolved": "{address}","#)), &[]);
        assert!(
            hosts.iter().any(|host| host.contains("evil.example.net")),
            "{address}: {hosts:?}"
        );
    }
    assert_eq!(
        new_hosts(&bump("evil.example.net/pad v1.0.0 h1:abc="), &[]),
        ["evil.example.net"]
    );
}

#[test]
fn a_host_anywhere_in_the_base_version_is_known() {
    let diff = bump("resolved https://mirror.example.org/a.tgz");
    let base = Document {
        path: "web/yarn.lock".to_owned(),
        text: "resolved https://mirror.example.org/z.tgz\n".into(),
    };
    assert_eq!(new_hosts(&diff, &[]), ["mirror.example.org"]);
    assert_eq!(new_hosts(&diff, &[base]), [""; 0]);
}

#[test]
fn a_new_source_holds_and_is_still_audited() {
    let diff = new_file("Cargo.lock", &["source = 'git+https://evil.example.net/a'"]);
    let outcome = Panel::on(&diff, "pass, pass", "").run();
    assert_eq!(told(&outcome), "hold(new_source)");
    assert_eq!(outcome.verdict.holds()[0].hosts, ["evil.example.net"]);
    assert!(outcome.parts[0].audit.is_some());
}

#[test]
fn only_a_lock_files_hashes_are_shortened() {
    let hex = "0123456789abcdef".repeat(4);
    let line = format!(
        "a-1.2.3 https://example.org/some/quite/long/path/to/the/package#{hex} sha512-{}==",
        "Qz9/".repeat(21)
    );
    let shown = |path| {
        Condenser::for_file(path)
            .line(LineKind::Added, &line)
            .unwrap()
            .into_owned()
    };
    assert_eq!(
        shown("web/yarn.lock"),
        "a-1.2.3 https://example.org/some/quite/long/path/to/the/package#01234567... sha512-Qz9/Qz9/..."
    );
    assert_eq!(shown("setup.lock"), line);
}
