//! The plain values that everything else is made of. The crate's root exports them.

mod complaint;
mod digest;
mod fraction;
mod ids;
mod names;
mod text;
pub(crate) mod toml_file;
mod vocabulary;

pub use self::{complaint::*, digest::*, fraction::*, ids::*, names::*, text::*, vocabulary::*};

/// For fields that are left out of what is stored while they have their default.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
