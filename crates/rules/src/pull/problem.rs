//! What keeps Empanel from doing its work on a forge, and what would mend it.

use crate::settings::ForgeSettings;

crate::vocabulary! {
    /// From the most pressing to the least.
    pub enum Trouble {
        /// The variable for the credential is not set.
        NoCredential,
        Refused,
        NotFound,
        /// A pattern matches no repository.
        NoMatch,
        Down,
        /// Empanel's own.
        Fault,
        StatusRefused,
        MergeRefused,
        AwaitingCi,
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub trouble: Trouble,
    /// In the forge's words, where it gave any.
    pub detail: String,
}

impl Trouble {
    pub fn with(self, detail: impl ToString) -> Problem {
        Problem {
            trouble: self,
            detail: crate::one_line(&detail.to_string(), 600),
        }
    }

    /// Whether changes go unreviewed or ungated, as against unmerged.
    pub fn is_urgent(self) -> bool {
        self < Self::MergeRefused
    }

    pub fn headline(self) -> &'static str {
        match self {
            Self::NoCredential => "The forge's credential is not set",
            Self::Refused => "The forge refuses Empanel",
            Self::NotFound => "The forge does not know this repository",
            Self::NoMatch => "A pattern matches no repository on the forge",
            Self::Down => "The forge cannot be reached",
            Self::Fault => "Empanel failed on this",
            Self::StatusRefused => "Nothing gates this change: the forge refused the status",
            Self::MergeRefused => "The forge will not merge this yet",
            Self::AwaitingCi => "Not merged, since no other check has reported",
        }
    }

    pub fn remedy(self, forge: &ForgeSettings) -> String {
        let variable = forge.app_key_env.as_ref().or(forge.token_env.as_ref());
        let variable = variable.map_or("its variable", |name| name);
        match self {
            Self::NoCredential => format!("Set {variable} in the server's environment, and restart it."),
            Self::Refused => format!(
                "Check that the credential in {variable} is right, has not expired, and may write to this repository. \
                 Restart the server after changing it."
            ),
            Self::NotFound | Self::NoMatch => format!(
                "Check the repository's name in the settings, and that the account behind {variable} can see it."
            ),
            Self::Down => format!("Check that {} is up, and that the server can reach it.", forge.url),
            Self::Fault => "The server's log has the cause.".to_owned(),
            Self::StatusRefused => "Let Empanel's account set statuses. On GitLab it must be allowed to push to the source \
                branch, which a fork or a protected branch seldom is, and to read the head pipeline's commit. Until then, \
                merge only what the comment clears."
                .to_owned(),
            Self::MergeRefused => "Mend that on the forge, and Empanel will merge it.".to_owned(),
            Self::AwaitingCi => "This repository seems to have CI. Start it, or merge by hand. If it has none for pull \
                requests, set has_ci = false for the repository."
                .to_owned(),
        }
    }
}
