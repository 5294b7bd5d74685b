//! The values that govern the count.

use serde::{Deserialize, Serialize};

use super::{PathSet, default_paths};
use crate::Fraction;

crate::vocabulary! {
    /// The verdict on a change whose every file is skipped.
    pub enum SkippedOnly {
        Hold,
        Merge,
    }
}

impl SkippedOnly {
    pub const CHOICE: &str = "No seat reads images or fonts, so a change of nothing else waits for a person. \
        If you let it merge, nobody waits, and nobody checks those files.";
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

crate::vocabulary! {
    /// The least severity that stops a change.
    pub enum BlockOn {
        Major,
        Critical,
    }
}

/// Declares each value once, for both the resolved rule and the table that may leave any of them
/// out. A stated value replaces the inherited one, and a stated list adds to it.
macro_rules! rule_values {
    (
        values { $($(#[$doc:meta])* $key:ident: $type:ty,)* }
        lists { $($(#[$list_doc:meta])* $list:ident,)* }
    ) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        pub struct Rule {
            $($(#[$doc])* pub $key: $type,)*
            $($(#[$list_doc])* pub $list: PathSet,)*
        }

        /// A `[rule]` or `[repo.rule]` table. What it leaves out is inherited.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct RuleValues {
            $(pub $key: Option<$type>,)*
            $(pub $list: Option<PathSet>,)*
        }

        impl Rule {
            pub fn with(self, values: &RuleValues) -> Self {
                Self {
                    $($key: values.$key.clone().unwrap_or(self.$key),)*
                    $($list: values.$list.iter().fold(self.$list, PathSet::followed_by),)*
                }
            }

            /// The least that must be stated to get this rule's values from `inherited`. What is
            /// stated and unchanged stays so, and so do the stated lists.
            pub(super) fn stated_over(&self, inherited: &Self, stated: &RuleValues) -> RuleValues {
                let mut values = stated.clone();
                $(if stated.$key.as_ref() != Some(&self.$key) {
                    values.$key = (self.$key != inherited.$key).then(|| self.$key.clone());
                })*
                values
            }
        }

        impl RuleValues {
            /// One table that has the effect of this one and then `later`.
            pub(super) fn followed_by(self, later: &Self) -> Self {
                Self {
                    $($key: later.$key.clone().or(self.$key),)*
                    $($list: match (self.$list, &later.$list) {
                        (Some(list), Some(more)) => Some(list.followed_by(more)),
                        (list, more) => list.or_else(|| more.clone()),
                    },)*
                }
            }

            /// These values with the lists of `other`. An empty list states nothing.
            pub fn with_lists_of(self, other: &Self) -> Self {
                Self {
                    $($list: other.$list.clone().filter(|list| !list.is_empty()),)*
                    ..self
                }
            }
        }
    };
}

rule_values! {
    values {
        quorum: usize,
        /// The floor for one ballot, and for a stance that helps to clear a finding.
        vote_confidence: Fraction,
        /// The floor for the mean confidence behind a merge or a block.
        consensus_confidence: Fraction,
        block_on: BlockOn,
        audit: bool,
        stuck_after: u32,
        canary_rate: Fraction,
        skipped_only: SkippedOnly,
        /// The most of a diff that one run reads.

        max_change_tokens: usize,

        read: Reach,
        /// How many times in one call a seat may ask to see more.

        lookup_rounds: u32,

        guidance: String,
        /// Whether a model is asked to write one.

        summary: bool,
    }
    lists {
        skip_paths,
        human_paths,

        private_paths,
    }
}

impl Rule {
    pub fn default_for(voters: usize) -> Self {
        Self {
            quorum: (voters / 2 + 1).max(2),
            vote_confidence: Fraction::percent(50),
            consensus_confidence: Fraction::percent(70),
            block_on: BlockOn::Major,
            audit: true,
            stuck_after: 3,
            canary_rate: Fraction::percent(10),
            skipped_only: SkippedOnly::Hold,
            max_change_tokens: 150_000,
            read: Reach::Repository,
            lookup_rounds: 4,
            guidance: String::new(),
            summary: true,
            skip_paths: default_paths::SKIP_PATHS.clone(),
            human_paths: default_paths::HUMAN_PATHS.clone(),
            private_paths: default_paths::PRIVATE_PATHS.clone(),
        }
    }

    /// Whether `skip_paths` takes the file at `path`.
    ///
    /// So that no script can hide under a name, a pattern such as `*.snap` takes no folder, and one
    /// for images or fonts takes only a binary file.
    pub fn skips(&self, path: &str, is_binary: bool) -> bool {
        let Some(pattern) = self.skip_paths.pattern_for(path) else {
            return false;
        };
        let is_for_an_ending =
            pattern.trim_start_matches("**/").starts_with("*.") && !pattern.ends_with(['/', '*']);
        let file_name = path.rsplit('/').next().unwrap_or(path);
        if is_for_an_ending && !self.skip_paths.covers(file_name) {
            return false;
        }
        default_paths::image_or_font_ending(pattern)
            .is_none_or(|ending| is_binary && path.to_lowercase().ends_with(ending))
    }
}
