//! What typify has made.

use std::collections::BTreeSet;

use crate::refusal::Location;

pub(crate) struct Types {
    pub(super) code: String,
    /// Lines for `[dependencies]`.
    pub(crate) dependencies: Vec<String>,
    /// The keywords that the types don't enforce.
    pub(crate) unenforced: BTreeSet<Location>,
}
