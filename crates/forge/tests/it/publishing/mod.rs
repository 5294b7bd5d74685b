//! The forms in which outside text is published.

use empanel_forge::publish::escape;

mod escaping;
mod inert;
mod sarif;
