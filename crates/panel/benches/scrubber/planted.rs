//! Made-up credentials of real formats, in the lines where people put them.

/// `<a36>` is 36 random characters of the alphabet `a`. See [`alphabet`].
const ISSUED: &str = "ghp_<a36> gho_<a36> ghs_<a36> github_pat_<a22>_<a59> glpat-<u20> glrt-<u20> AKIA<B16> ASIA<B16> \
    xoxb-<d12>-<d13>-<a24> xoxp-<d12>-<d12>-<d13>-<h32> https://hooks.slack.com/services/T<B8>/B<B10>/<a24> AIza<u35> \
    GOCSPX-<u28> ya29.<u120> eyJ<u33>.eyJ<u80>.<u43> sk-<a48> sk-proj-<u120> sk-ant-api03-<u95> sk-or-v1-<h64> xai-<a80> \
    hf_<l34> gsk_<a52> r8_<a37> pplx-<a48> sk_live_<a24> rk_live_<a99> whsec_<a32> sq0atp-<u22> shpat_<h32> SK<h32> \
    key-<h32> SG.<u22>.<u43> <h32>-us<d2> npm_<a36> pypi-AgEIcHlwaS5vcmc<u70> rubygems_<h48> dckr_pat_<u27> dop_v1_<h64> \
    dapi<h32> hvs.<u90> <a14>.atlasv1.<a67> glsa_<a32>_<h8> PMAK-<h24>-<h34> lin_api_<a40> ATATT3<u180> dp.pt.<a43> \
    AGE-SECRET-KEY-1<B58> https://discord.com/api/webhooks/<d18>/<u68> <d10>:AA<u33>";
/// With nothing to say what they are, as an AWS secret key, an Azure account key, a Datadog key or
/// a Heroku key.
const PLAIN: &str =
    "<b40> <b86>== <h32> <h40> <h64> <h8>-<h4>-<h4>-<h4>-<h12> <a20> <a32> <u43> <s24>";
const CHOSEN: &str = "Summer<d4>! hunter<d3> Tr0ub4dor<d2>#x P@ssw0rd<d2> <a12> <a6>!<a4>#<a4> blue-horse-<d3>-staple";

const ANYWHERE: &[&str] = &[
    "client = Client(\"§\")",
    "Try it with § and tell me.",
    "  - §",
    "deploy --with § --fast",
];
const NAMED: &[&str] = &[
    "API_KEY = \"§\"",
    "export AWS_SECRET_ACCESS_KEY=§",
    "aws_secret_access_key = §",
    "  client_secret: §",
    "  \"accessToken\": \"§\",",
    "const API_TOKEN: &str = \"§\";",
    "private static final String SECRET = \"§\";",
    "apiKey := \"§\"",
    "  'auth_token' => '§',",
    "os.environ[\"MAILGUN_KEY\"] = \"§\"",
    "#define API_KEY \"§\"",
    "headers.set(\"X-Api-Key\", \"§\");",
    "curl -H 'Authorization: Bearer §' https://api.example.org",
    "https://api.example.org/v1/items?api_key=§&page=2",
    "<add key=\"ApiKey\" value=\"§\" />",
    "AccountName=files;AccountKey=§;EndpointSuffix=core.windows.net",
    "    \"client = Client(api_key=\\\"§\\\")\\n\",",
];
const PASSWORDS: &[&str] = &[
    "password = \"§\"",
    "DB_PASSWORD=§",
    "  POSTGRES_PASSWORD: §",
    "spring.datasource.password=§",
    "  \"password\": \"§\",",
    "connect(host, user=\"app\", passwd='§')",
    "SMTP_PASS='§'",
    "<password>§</password>",
    "Server=db;User Id=app;Password=§;",
    "postgres://app:§@db.internal:5432/app",
    "define('DB_PASSWORD', '§');",
    "mysql --user app --password=§ shop",
];
const PLAIN_WORDS: &str = "correcthorse blue-horse-staple OpenSesame";
const SPACED_PASSWORDS: &[&str] = &[
    "ENV DB_PASSWORD §",
    "ENV DB_USER=app DB_PASSWORD=§ DB_NAME=shop",
    "ARG ADMIN_PASSWORD=\"§\"",
    "setenv DB_PASSWORD §",
    "set -x DB_PASSWORD §",
    "setx DB_PASSWORD \"§\"",
    "mysql --password § shop",
    "  --db-password '§' \\",
    "keytool -list -storepass § -keystore app.jks",
    "Connect-Database -User app -Password \"§\"",
    "CMD [\"app\", \"--password\", \"§\"]",
    "  - --password\n  - §",
    "sshpass -p § ssh app@host",
    "mysql -u app -p§ shop",
    "docker login -u app -p § registry.example.org",
    "redis-cli -h cache -a § ping",
    "curl -u app:§ https://api.example.org",
    "requirepass §",
    "machine example.org login app password §",
    "  password §",
    "CREATE ROLE app WITH LOGIN PASSWORD '§';",
    "CREATE USER app IDENTIFIED BY '§';",
];
const SPACED_KEYS: &[&str] = &[
    "ENV API_TOKEN §",
    "deploy --token § --fast",
    "deploy --api-key \"§\"",
    "args: [\"--client-secret\", \"§\"]",
    "aws configure set aws_secret_access_key §",
    "npm config set //registry.example.org/:_authToken §",
];
const DRAWS: usize = 10;

pub struct Sample {
    pub line: String,
    secret: String,
}

impl Sample {
    /// Whether the second half, or the middle, of what was drawn can still be read.
    pub fn survives_in(&self, scrubbed: &str) -> bool {
        let half = self.secret.len() / 2;
        scrubbed.contains(&self.secret[half..])
            || (half >= 16 && scrubbed.contains(&self.secret[half - 8..half + 8]))
    }
}

pub fn groups() -> [(&'static str, Vec<Sample>); 7] {
    let mut dice = fastrand::Rng::with_seed(1);
    let mut plant = |formats: &str, lines: &[&str]| {
        let mut samples = Vec::new();
        for (format, line, _) in itertools::iproduct!(formats.split(' '), lines, 0..DRAWS) {
            let secret = draw(format, &mut dice);
            samples.push(Sample {
                line: line.replace('§', &secret),
                secret,
            });
        }
        samples
    };
    [
        ("an issuer's format, under a name", plant(ISSUED, NAMED)),
        ("an issuer's format, anywhere", plant(ISSUED, ANYWHERE)),
        ("no format, under a name", plant(PLAIN, NAMED)),
        ("passwords", plant(CHOSEN, PASSWORDS)),
        ("no format, after a space", plant(PLAIN, SPACED_KEYS)),
        ("passwords, after a space", plant(CHOSEN, SPACED_PASSWORDS)),
        (
            "plain words, after a space",
            plant(PLAIN_WORDS, SPACED_PASSWORDS),
        ),
    ]
}

fn draw(format: &str, dice: &mut fastrand::Rng) -> String {
    let mut pieces = format.split('<');
    let mut drawn = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (recipe, rest) = piece.split_once('>').expect("each `<` is closed");
        let letters = alphabet(&recipe[..1]).into_bytes();
        let count = recipe[1..].parse().expect("a count follows the alphabet");
        drawn.extend((0..count).map(|_| char::from(letters[dice.usize(..letters.len())])));
        drawn += rest;
    }
    drawn
}

fn alphabet(name: &str) -> String {
    let [lower, upper, digits] = ['a'..='z', 'A'..='Z', '0'..='9'].map(String::from_iter);
    match name {
        "d" => digits,
        "h" => digits + "abcdef",
        "s" => lower + &digits,
        "l" => lower + &upper,
        "B" => upper + "234567",
        "a" => lower + &upper + &digits,
        "u" => alphabet("a") + "-_",
        "b" => alphabet("a") + "+/",
        _ => panic!("there is no alphabet `{name}`"),
    }
}
