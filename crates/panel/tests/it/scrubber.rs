//! The scrubber, from both sides. Secrets are put together at run time so that no scanner finds one
//! in this file.

use empanel_panel::scrub::scrub;
use proptest::{prelude::*, sample::select};

use crate::changes::seeded;

const PREFIXES: &[&str] = &[
    "ghp_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "AIza",
    "sk-",
    "sk-ant-api03-",
    "sk_live_",
    "hf_",
];

/// `RANDOM` in `text` stands for 36 random characters, and `KEYLINE` for a full line of a key.
#[track_caller]
fn check(text: &str, expected: &str) {
    assert_eq!(
        scrub(
            &text
                .replace("RANDOM", &"x7Kq".repeat(9))
                .replace("KEYLINE", &"x7Kq".repeat(16))
        ),
        expected
    );
}

#[test]
fn a_secret_becomes_a_placeholder_of_its_kind() {
    check("t = 'ghp_RANDOM'", "t = '[redacted GitHub token]'");
    check(
        &format!("id: AKIA{}", "X7".repeat(8)),
        "id: [redacted AWS key]",
    );
    check("use(sk-RANDOM)", "use([redacted API key])");
    check("eyJRANDOM.RANDOM.RANDOM", "[redacted JWT]");
    check(
        "postgres://app:hunter2@db/app",
        "postgres://app:[redacted password]@db/app",
    );
    check(
        "Authorization: Bearer RANDOM",
        "Authorization: Bearer [redacted credential]",
    );
    check(
        r#""password": "hunter2!x","#,
        r#""password": "[redacted secret]","#,
    );
    check(
        r#"const API_KEY: &str = "RANDOM";"#,
        r#"const API_KEY: &str = "[redacted secret]";"#,
    );
    check(
        "export DB_PASSWORD=RANDOM",
        "export DB_PASSWORD=[redacted secret]",
    );
    check(
        "SECRET_KEY_BASE: RANDOM\r",
        "SECRET_KEY_BASE: [redacted secret]\r",
    );
    check("Ask josé.p+x@mail.example.org.", "Ask [redacted email].");
}

#[test]
fn a_secret_is_told_by_its_name_in_any_syntax() {
    for line in [
        "aws_secret_access_key = RANDOM",
        r#"os.environ["MAILGUN_KEY"] = "RANDOM""#,
        r##"#define API_KEY "RANDOM""##,
        r#"headers.set("X-Api-Key", "RANDOM");"#,
        r#"<add key="ApiKey" value="RANDOM" />"#,
        "<password>RANDOM</password>",
        r#"var token string = "RANDOM""#,
        r#""Client(api_key=\"RANDOM\")\n","#,
        "https://files.example.org/a?sv=1&sig=RANDOM&se=2",
        "machine example.org login ana password RANDOM",
    ] {
        check(line, &line.replace("RANDOM", "[redacted secret]"));
    }
    check("SMTP_PASS=Summer2024!", "SMTP_PASS=[redacted secret]");
    check(
        "define('DB_PASSWORD', 'hunter22');",
        "define('DB_PASSWORD', '[redacted secret]');",
    );
    check(
        "SECRET_KEY = 'k!9(x$RANDOM)^z'",
        "SECRET_KEY = '[redacted secret]'",
    );
    check(
        "redis://:p@ss1@cache.example.org",
        "redis://:[redacted password]@cache.example.org",
    );
    check(
        "https://RANDOM@git.example.org/a",
        "https://[redacted credential]@git.example.org/a",
    );
}

/// Lines where only a password can stand at `§`.
const PASSWORD_PLACES: &[&str] = &[
    "ENV DB_PASSWORD §",
    "ENV DB_PASSWORD=§\r",
    "ENV DB_USER=app DB_PASSWORD=\"§\" DB_NAME=shop",
    "ARG DB_PASSWORD=§",
    "export DB_PASSWORD=§",
    "setenv DB_PASSWORD §",
    "set -x DB_PASSWORD §",
    "setx DB_PASSWORD \"§\"",
    "mysql --password § shop",
    "  --db-password § \\",
    "keytool -list -storepass § -keystore app.jks",
    "Connect-Database -Password '§'",
    r#"system("app --password §")"#,
    r#"CMD ["app", "--password", "§"]"#,
    "args: [--password, §]",
    "  - --password\n  - §\n  - verbose1",
    "  \"--password\",\n  \"§\",",
    "sshpass -p § ssh host mkdir -p release2",
    "/usr/bin/mysql -u app -p§ shop",
    "mysqldump -p'§' shop",
    "docker login -u app -p § && mkdir -p release2",
    "redis-cli -a § ping",
    "curl -u app:§ https://example.org",
    "requirepass §",
    "machine example.org login ana password §",
    "CREATE ROLE app WITH LOGIN PASSWORD '§';",
    "GRANT ALL ON shop.* TO app IDENTIFIED BY '§';",
    "alter user app identified with caching_sha2_password by '§';",
];

#[track_caller]
fn check_goes(line: &str, secret: &str) {
    check(
        &line.replace('§', secret),
        &line.replace('§', "[redacted secret]"),
    );
}

#[test]
fn a_password_goes_where_its_place_proves_it_even_if_it_is_plain_words() {
    for line in PASSWORD_PLACES {
        for password in ["hunter2Secret", "Summer2024!", "correcthorse"] {
            check_goes(line, password);
        }
    }
}

#[test]
fn a_secret_after_a_space_goes_if_it_is_unlike_a_word() {
    for line in [
        "  password §",
        "Log in with --password § to try it.",
        "deploy --token § --fast",
        "deploy --api-key '§'",
        "deploy --client-secret §",
        "aws configure set aws_secret_access_key §",
        "npm config set //registry.example.org/:_authToken §",
    ] {
        check_goes(line, "hunter2Secret");
        check_goes(line, "RANDOM");
    }
}

#[test]
fn a_command_cannot_hide_behind_a_password() {
    for joiner in ["&", "&&", "|", ";"] {
        check_goes(&format!("app --password §{joiner}reboot"), "hunter2");
    }
}

#[test]
fn a_variable_or_a_stand_in_is_no_password() {
    for line in PASSWORD_PLACES {
        for value in [
            "$DB_PASSWORD",
            "${PW1}",
            "$(cat pw1)",
            "%DB_PW%",
            "<password>",
            "PASSWORD",
        ] {
            let line = line.replace('§', value);
            check(&line, &line);
        }
    }
}

#[test]
fn commands_and_prose_that_only_speak_of_passwords_are_let_be() {
    for line in [
        "app --password --verbose",
        "docker login --password-stdin registry1",
        "app --password-file secrets1",
        "aws logs tail --next-token page2of9",
        "export DB_PASSWORD DB2_USER",
        "types = ['-password', 'session', '-session']",
        "psql --no-password inventory",
        "mysql -u app -p inventory",
        "docker run --name mysql -p3306:3306 mysql",
        "docker service create --secret db-login-v2 app",
        "ENV DB_PASSWORD_FILE /run/secrets/db1",
        "      --password string   the password",
        "the --password option is ignored",
        "Passing --password overrides the file.",
        "password reset2 flow",
        "\tpassword uint32",
        "UPDATE users SET password = hashed1",
        "a row is identified by 'column1'",
        r#"run(["app", "--password", hashed1])"#,
        "  \"--password\",\n  hashed1,",
        r#"run("app --password '"+hashed1+"'")"#,
        "app --password decrypt1(blob)",
    ] {
        check(line, line);
    }
}

#[test]
fn a_list_or_a_fingerprint_is_no_secret() {
    for line in [
        r#"`protobuf_key:"bytes,1,opt,name=key,proto3"`"#,
        "id: QK4D:M2PW:ZR7T:HB5X:WQ3N:JF6C",
    ] {
        check(line, line);
    }
}

#[test]
fn a_secret_is_told_by_its_format_under_any_name() {
    let hex = "9f3c".repeat(8);
    for key in [
        format!("shpat_{hex}"),
        format!("{hex}-us12"),
        format!("123456789:AA{}x", "x7Kq".repeat(8)),
    ] {
        check(&format!("use({key})"), "use([redacted API key])");
    }
    check(r"'a\nglpat-RANDOM'", r"'a\n[redacted GitLab token]'");
}

#[test]
fn a_private_key_goes_however_it_is_written() {
    let (begin, gone) = (
        ["-----BEGIN", "PRIVATE KEY-----"].join(" "),
        "[redacted private key]",
    );
    check(
        &format!("{begin}\nKEYLINE\nab==\n-----END"),
        &format!("{begin}\n{gone}\n{gone}\n-----END"),
    );
    check(
        &format!(r"'{begin}\nKEYLINE\nab==\n-----END'"),
        &format!(r"'{begin}\n{gone}\n-----END'"),
    );
    for line in [
        "KEYLINE",
        r#"  "KEYLINE\n" +"#,
        r#"  + "KEYLINE\r\n";"#,
        "# KEYLINE",
        "'KEYLINE',",
    ] {
        check(line, gone);
    }
}

#[test]
fn code_cannot_hide_behind_a_key() {
    check(
        "KEYLINE\nisAdmin=true",
        "[redacted private key]\nisAdmin=true",
    );
    check("KEYLINE\nreboot", "[redacted private key]\nreboot");
    let begin = ["-----BEGIN", "PRIVATE KEY-----"].join(" ");
    let search = format!("if line == '{begin}':\n    continue");
    check(&search, &search);
    check(
        "KEYLINE\nab==\nreboot",
        "[redacted private key]\n[redacted private key]\nreboot",
    );
}

#[test]
fn a_certificate_is_no_private_key() {
    let certificate = format!(
        "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----",
        "x7Kq".repeat(16)
    );
    check(
        &format!("{certificate}\nKEYLINE"),
        &format!("{certificate}\n[redacted private key]"),
    );
}

#[test]
fn code_that_only_speaks_of_secrets_is_let_be() {
    for code in [
        "password = request.form['password']",
        "token = get_token(user)",
        r#"TOKEN_HEADER = "X-Auth-Token""#,
        r#"secret = os.environ["DATABASE_PASSWORD"]"#,
        "api_key: ${{ secrets.API_KEY }}",
        "let token = sha256_digest;",
        "url = f'postgres://{user}:{password}@{host}'",
        "git clone git@example.org:team/app.git",
        "<img src='logo@2x.png'>",
        "y = weights@inputs.transpose()",
        "@app.route('/')",
        "import '@scope/package@1.2.3'",
        "class='task-list-item-checkbox-wrapper'",
        "Basic authentication is disabled",
        "commit 5f2b1c9e8d7a6b5c4d3e2f1a0b9c8d7e6f5a4b3c",
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        r#"password = "x' OR 1=1; --""#,
        r#"tokenizer_class = "Wav2Vec2CTCTokenizer""#,
        "self.token: OAuth2Token | None = None",
        "login(user, password=password2)",
        r#"fields = ["password", "password2"]"#,
        r#"password_field_name = "password1""#,
        r#"TrafficSecret => "CLIENT_TRAFFIC_SECRET_0","#,
        "secret: db-login-v2",
        r#"token = "xxxxxxxxxxxxxxxxxxxxxxxx""#,
        r#"cache_key = "5f2b1c9e8d7a6b5c4d3e2f1a0b9c8d7e""#,
        r#"url = "?password="+pw1+"&next=1""#,
        "q='&token='+f9(x7Kq,z1)+'&'",
        "token = x7Kq9zW2p4Lm8vB1(user)",
        "DB_PASSWORD=$DB_PASSWORD_2",
        r#""ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/""#,
        "class='sk-fading-circle-spinner-2' id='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'",
        r#"algorithm = "sk-ssh-ed25519-cert-v01@openssh.com""#,
        "y = x@self.weight + inputs@layer.kernel",
        "this@Outer.name",
        "scp build.tgz deploy@files.example.org:/srv",
        "fetch('https://ana@collector.example.org/')",
        "<protocol>://<user>:<password>@<host>",
    ] {
        check(code, code);
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_token_goes_whatever_surrounds_it_and_lines_keep_their_numbers(
        before in "(\\PC|\n){0,20}[ '\"=(]",
        prefix in select(PREFIXES),
        secret in "[A-Za-z0-9]{36}",
        after in "[ '\",)](\\PC|\n){0,20}",
    ) {
        let text = format!("{before}{prefix}{secret}{after}");
        let scrubbed = scrub(&text);
        prop_assert!(!scrubbed.contains(&secret), "{scrubbed}");
        prop_assert_eq!(scrubbed.matches('\n').count(), text.matches('\n').count());
    }

    #[test]
    fn a_call_beside_a_secret_is_never_swallowed(
        opening in select(&["password = '", "token=", "https://a:", "Bearer ", "ghp_", "a@", "app --password ", "mysql -p"][..]),
        filler in "[a-z0-9!@.=+/ ]{0,40}",
        closing in select(&["'", "@host", ""][..]),
    ) {
        let scrubbed = scrub(&format!("{opening}{filler};eval(input);{filler}{closing}"));
        prop_assert!(scrubbed.contains(";eval(input);"), "{scrubbed}");
    }
}
