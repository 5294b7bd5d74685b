//! What the count arrives at, with all of its reasons, as data. Every page and comment is rendered
//! from this.

mod outcome;
mod ruling;

pub use self::{outcome::*, ruling::*};
