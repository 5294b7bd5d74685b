//! Words that are spelled one way everywhere.

/// Declares an enum whose variants are spelled one way everywhere: in reports, settings, URLs and
/// the ledger.
#[macro_export]
macro_rules! vocabulary {
    ($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        $(#[$meta])*
        pub enum $name { $($body)* }
    };
}

vocabulary! {
    pub enum VerdictKind {
        Merge,
        Hold,
        Block,
    }
}

vocabulary! {
    /// From the most pressing to the least.
    pub enum Status {
        Blocking,
        Unresolved,
        Coordination,
        Advisory,
        Suggestion,
        /// A person overturned or accepted it on an earlier revision.
        Excused,
        Fixed,
        Dismissed,
        Struck,
    }
}

impl Status {
    /// Whether it stands in the way of a merge.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Blocking | Self::Unresolved)
    }

    pub fn is_published(self) -> bool {
        self <= Self::Fixed
    }
}
