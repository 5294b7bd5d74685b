//! What `skip_paths`, `human_paths` and `private_paths` hold before a team adds to them.

use std::sync::LazyLock;

use super::{PathSet, RuleValues, Settings};

/// SVG is absent on purpose: it is text, and can hold scripts.
const IMAGES_AND_FONTS: &str =
    "*.png *.jpg *.jpeg *.gif *.webp *.avif *.ico *.woff *.woff2 *.ttf *.otf *.eot";

const CI: &str = ".github/workflows/** .github/actions/** .gitea/workflows/** .gitea/actions/** \
    .forgejo/workflows/** .forgejo/actions/** .gitlab/ci/** .circleci/** .ci/** .woodpecker/** \
    .buildkite/ .semaphore/ .teamcity/ .tekton/ .azure-pipelines/ .cirrus.yml .gitlab-ci.yml \
    .woodpecker.yml .woodpecker.yaml .drone.yml .drone.yaml .travis.yml azure-pipelines.yml \
    azure-pipelines.yaml bitbucket-pipelines.yml buildkite.yml appveyor.yml .appveyor.yml \
    cloudbuild.yaml buildspec.yml Jenkinsfile";

const INSTRUCTS_REVIEWERS: &str = "REVIEW.md empanel.toml CODEOWNERS .coderabbit.yaml .mergify.yml \
    .github/dependabot.yml .github/settings.yml";

const INSTRUCTS_AGENTS: &str = "AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md GEMINI.md \
    .agents/ .claude/ .codex/ .continue/ .cursor/ .gemini/ .junie/ .kiro/ .roo/ .windsurf/ .amazonq/ \
    .mcp.json .cursorrules .windsurfrules .clinerules .aider.conf.yml opencode.json \
    .github/copilot-instructions.md .github/instructions/ .github/prompts/ .github/agents/ \
    .github/skills/ .github/hooks/";

/// Git's own configuration, hooks, and what an editor or a shell runs when it opens the folder.
const RUNS_BY_ITSELF: &str = ".gitmodules .gitattributes .lfsconfig .husky/ .githooks/ \
    .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml .lefthook/ .devcontainer/ \
    .devcontainer.json .vscode/tasks.json .vscode/mcp.json .gitpod.yml .envrc";

const SECRETS: &str = ".env* *.env *.pem *.key *.p12 *.pfx *.jks *.keystore *.tfstate \
    *.tfstate.backup *.tfvars id_rsa* id_ecdsa* id_ed25519* .netrc .npmrc .pypirc .htpasswd .pgpass \
    .git-credentials";

const TEMPLATES: &str = "!.env*.example !.env*.sample !.env*.template !.env*.dist !example.env \
    !sample.env";

/// These come after the templates, since a file there is private whatever it is called.
const SECRET_FOLDERS: &str = "secrets/";

/// Releases that wrote version 3 of the record, or an earlier one, skipped these too.
const FORMERLY_SKIPPED: &str = "*.lock package-lock.json pnpm-lock.yaml go.sum";

pub(super) static SKIP_PATHS: LazyLock<PathSet> = LazyLock::new(|| built_in(&[IMAGES_AND_FONTS]));

pub(super) static HUMAN_PATHS: LazyLock<PathSet> =
    LazyLock::new(|| built_in(&[CI, INSTRUCTS_REVIEWERS, INSTRUCTS_AGENTS, RUNS_BY_ITSELF]));

pub(super) static PRIVATE_PATHS: LazyLock<PathSet> =
    LazyLock::new(|| built_in(&[SECRETS, TEMPLATES, SECRET_FOLDERS]));

fn built_in(groups: &[&str]) -> PathSet {
    let patterns = groups.iter().flat_map(|group| group.split(' '));
    PathSet::try_from(Vec::from_iter(patterns.map(str::to_owned)))
        .expect("the default patterns are valid")
}

/// The ending, such as `.png`, if `pattern` is one of the defaults for images and fonts.
pub(super) fn image_or_font_ending(pattern: &str) -> Option<&'static str> {
    let mut defaults = IMAGES_AND_FONTS.split(' ');
    let default = defaults.find(|default| default.eq_ignore_ascii_case(pattern))?;
    default.strip_prefix('*')
}

impl Settings {
    /// Drops the patterns that only repeat a default, from settings that were stored when a list
    /// replaced its default and so had to copy it.
    pub fn without_copied_defaults(mut self) -> Self {
        self.rule.drop_copied_defaults();
        for repo in &mut self.repos {
            repo.rule.drop_copied_defaults();
        }
        self
    }
}

impl RuleValues {
    fn drop_copied_defaults(&mut self) {
        let skipped = SKIP_PATHS.patterns().chain(FORMERLY_SKIPPED.split(' '));
        drop_patterns(&mut self.skip_paths, skipped.collect());
        drop_patterns(&mut self.human_paths, HUMAN_PATHS.patterns().collect());
        drop_patterns(&mut self.private_paths, PRIVATE_PATHS.patterns().collect());
    }
}

fn drop_patterns(list: &mut Option<PathSet>, unwanted: Vec<&str>) {
    let Some(stated) = list.take() else { return };
    let kept = stated.patterns().filter(|pattern| {
        !unwanted
            .iter()
            .any(|other| other.eq_ignore_ascii_case(pattern))
    });
    let kept = PathSet::try_from(Vec::from_iter(kept.map(str::to_owned))).unwrap_or(stated);
    if !kept.is_empty() {
        *list = Some(kept);
    }
}
