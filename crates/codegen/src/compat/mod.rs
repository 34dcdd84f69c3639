//! What a change to schemas does to stored documents, to old readers, to an API's clients and to the Rust API.
//!
//! Every file, named definition and operation is compared. A break of a schema comes with a document that
//! the jsonschema crate has confirmed, and "no break" with a proof. With neither, and for whatever could
//! not be compared, the answer is [`Class::Undecided`].

mod access;
mod base;
mod cause;
#[cfg(feature = "cli")]
mod commit;
mod comparison;
mod discriminator;
mod implication;
mod inclusion;
mod judgement;
mod keys;
mod media;
mod members;
mod objects;
mod operations;
mod outcome;
mod policy;
mod presence;
mod render;
mod report;
#[cfg(feature = "cli")]
mod revision;
mod rust_api;
mod search;
mod sentence;
mod shapes;
mod steps;
mod tree;
mod unions;
mod verdict;
mod version;
mod view;

use std::path::Path;

use anyhow::Result;

pub(crate) use self::base::Base;
#[cfg(feature = "cli")]
pub(crate) use self::commit::top;
pub use self::policy::Policy;
pub use self::report::{Change, Class, Direction, Example, Finding, Level, Position, Report};
#[cfg(feature = "cli")]
pub(crate) use self::revision::Revision;
pub(crate) use self::tree::Tree;
use crate::codegen::{Generated, on_deep_stack};
use crate::{Error, Options};

/// Compares two versions of a schema file, or of a folder of them.
///
/// # Errors
///
/// If either version can't be generated from.
pub fn compare(
    old: impl AsRef<Path>,
    new: impl AsRef<Path>,
    options: &Options,
    policy: &Policy,
) -> Result<Report, Error> {
    let (old, new) = (old.as_ref(), new.as_ref());
    on_deep_stack(|| {
        let new = Tree::at(new)?;
        let mut base = Base::at(old, &new, options)?;
        let mut report = base.compare(&new, options, policy)?;
        report.locate(|file| base.tree.path(file), |file| new.path(file));
        Ok(report)
    })
    .map_err(Error)
}

/// With `is_sole`, each side is one file, and their names don't have to agree.
#[doc(hidden)]
pub fn compare_generated(
    old: &Generated,
    new: &Generated,
    policy: &Policy,
    is_sole: bool,
) -> Result<Report> {
    judgement::judge([old, new], policy, is_sole, Vec::new())
}
