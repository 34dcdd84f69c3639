//! What the TypeScript and the Python emitter share.
//!
//! Both languages parse JSON into a tree first. So both get one module, which has each type beside a
//! function that holds a tree against it, and both test a rule on the tree in the same way. They differ in
//! how types are declared, and in the spelling that a [`Dialect`] gives.

mod catalog;
mod dialect;
mod formats;
mod interpreted;
mod layout;
mod module;
mod prose;
mod rules;

pub(crate) use self::catalog::{Body, Entry, in_checking_order, kind_names, listed_tags};
pub(crate) use self::dialect::{Dialect, operator};
pub(crate) use self::layout::{WIDTH, bracketed, indent, quoted};
pub(crate) use self::module::{Module, Unit};
pub(crate) use self::prose::{default_note, lines, of_member};
pub(crate) use self::rules::{Action, Step, length_rules, own_rules};
