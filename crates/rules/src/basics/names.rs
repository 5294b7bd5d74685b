//! The names of repositories, changes and commits, so that none can be passed for another.

use std::{fmt, hash::Hash, ops::Deref};

use serde::{Deserialize, Serialize};

/// Declares a type for one kind of name. It reads as a `str`, and is stored as one.
macro_rules! name_type {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Default, Serialize, Deserialize)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl From<String> for $name {
            fn from(name: String) -> Self {
                Self(name)
            }
        }

        impl From<&str> for $name {
            fn from(name: &str) -> Self {
                Self(name.to_owned())
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                <Self as PartialEq>::eq(self, &Self::from(*other))
            }
        }

        impl PartialEq<String> for $name {
            fn eq(&self, other: &String) -> bool {
                *self == other.as_str()
            }
        }
    };
}

name_type! {
    /// Such as `team/app`. It keeps its spelling, and is compared without regard to case, as forges
    /// compare it.
    RepoName
}

name_type! {
    /// Runs with the same repository and key are revisions of one change. That of a pull request is
    /// such as `#12`.
    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
    ChangeKey
}

name_type! {
    /// A commit's full id.
    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
    CommitId
}

impl RepoName {
    /// The one spelling that stands for all.
    pub fn folded(&self) -> String {
        self.0.to_ascii_lowercase()
    }
}

impl PartialEq for RepoName {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl Eq for RepoName {}

impl Hash for RepoName {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.folded().hash(state);
    }
}

impl ChangeKey {
    pub fn of_pull(number: u64) -> Self {
        Self(format!("#{number}"))
    }

    pub fn is_of_a_pull(&self) -> bool {
        self.0.starts_with('#')
    }
}
