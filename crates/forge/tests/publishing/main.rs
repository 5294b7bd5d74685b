//! Reading a local branch, and the forms in which outside text is published.
#![allow(clippy::unwrap_used)]

use empanel_forge::publish::escape;

mod escaping;
mod git;
mod inert;
mod sarif;
