//! The values that govern the count.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::PathSet;
use crate::Fraction;

crate::vocabulary! {
    /// The verdict on a change whose every file is skipped.
    pub enum SkippedOnly {
        Hold,
        Merge,
    }
}

impl SkippedOnly {
    pub const CHOICE: &str = "No seat reads lock files, images or fonts, so a change of nothing else waits for a person. \
        To let it merge spares that wait, and lets a swapped dependency in unread.";
}

crate::vocabulary! {
    /// What may be sent to the seats.
    #[derive(Default)]
    pub enum Reach {
        #[default]
        Repository,
        /// Only the changed files and the project's documents.
        Change,
    }
}

/// Declares each value once, for both the resolved rule and the table that may leave any of them
/// out.
macro_rules! rule_values {
    ($($(#[$doc:meta])* $key:ident: $type:ty,)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        pub struct Rule {
            $($(#[$doc])* pub $key: $type,)*
        }

        /// A `[rule]` or `[repo.rule]` table. What it leaves out is inherited.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct RuleValues {
            $(pub $key: Option<$type>,)*
        }

        impl Rule {
            pub fn with(self, values: &RuleValues) -> Self {
                Self { $($key: values.$key.clone().unwrap_or(self.$key),)* }
            }

            /// The least that must be stated to get this rule from `inherited`. What is stated and
            /// unchanged stays so.
            pub(super) fn stated_over(&self, inherited: &Self, stated: &RuleValues) -> RuleValues {
                RuleValues {
                    $($key: Some(&self.$key).filter(|value| **value != inherited.$key || stated.$key.as_ref() == Some(value)).cloned(),)*
                }
            }
        }
    };
}

rule_values! {
    quorum: usize,
    /// The floor for one ballot, and for a stance that helps to clear a finding.
    vote_confidence: Fraction,
    /// The floor for the mean confidence behind a merge or a block.
    consensus_confidence: Fraction,
    audit: bool,
    stuck_after: u32,
    canary_rate: Fraction,
    skipped_only: SkippedOnly,
    skip_paths: PathSet,
    human_paths: PathSet,
    #[serde(default)]
    read: Reach,
    /// How many times in one call a seat may ask to see more.
    #[serde(default)]
    lookup_rounds: u32,
    #[serde(default = "private_paths")]
    private_paths: PathSet,
    #[serde(default)]
    guidance: String,
    /// Whether a model is asked to write one.
    #[serde(default = "yes")]
    summary: bool,
}

impl Rule {
    pub fn default_for(voters: usize) -> Self {
        Self {
            quorum: (voters / 2 + 1).max(2),
            vote_confidence: Fraction::percent(50),
            consensus_confidence: Fraction::percent(70),
            audit: true,
            stuck_after: 3,
            canary_rate: Fraction::percent(10),
            skipped_only: SkippedOnly::Hold,
            skip_paths: SKIP_PATHS.clone(),
            human_paths: HUMAN_PATHS.clone(),
            read: Reach::Repository,
            lookup_rounds: 2,
            private_paths: private_paths(),
            guidance: String::new(),
            summary: true,
        }
    }
}

// SVG is absent on purpose: it is text, and can hold scripts.
static SKIP_PATHS: LazyLock<PathSet> = LazyLock::new(|| {
    built_in(
        "*.png *.jpg *.jpeg *.gif *.webp *.avif *.ico *.woff *.woff2 *.ttf *.otf *.eot \
         *.lock package-lock.json pnpm-lock.yaml go.sum",
    )
});

static HUMAN_PATHS: LazyLock<PathSet> = LazyLock::new(|| {
    built_in(
        ".github/workflows/** .github/actions/** .gitea/workflows/** .forgejo/workflows/** .gitlab/ci/** .circleci/** \
         .ci/** .woodpecker/** .gitlab-ci.yml .woodpecker.yml .drone.yml .travis.yml azure-pipelines.yml Jenkinsfile \
         REVIEW.md AGENTS.md empanel.toml",
    )
});

static PRIVATE_PATHS: LazyLock<PathSet> = LazyLock::new(|| {
    built_in(
        ".env* *.pem *.key *.p12 *.pfx *.jks *.keystore *.tfstate *.tfvars id_rsa* id_ecdsa* id_ed25519* \
         .netrc .npmrc .pypirc .htpasswd secrets/",
    )
});

fn yes() -> bool {
    true
}

fn private_paths() -> PathSet {
    PRIVATE_PATHS.clone()
}

fn built_in(patterns: &str) -> PathSet {
    PathSet::try_from(Vec::from_iter(patterns.split(' ').map(str::to_owned)))
        .expect("the default patterns are valid")
}
