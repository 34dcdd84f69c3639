//! From types to Rust source.
//!
//! A type's declaration, constructors and rules are written out with quote, and printed by prettyplease.
//! The impls that follow from its members are left to a macro of the runtime, which gets them as a
//! table with a line for each. That keeps the output short, and a change to a schema readable in a diff.

mod api;
mod arm;
mod boxes;
mod collection;
mod construct;
mod conversions;
mod declare;
mod docs;
mod emitter;
mod enumeration;
mod extension;
mod foreign;
mod getters;
mod integer;
mod json_schema;
mod module;
mod modules;
mod names;
mod newtype;
mod output;
mod paths;
mod print;
mod record;
mod rule;
mod runtime;
mod shared;
mod substitutes;
mod tagged;
mod tuple;
mod types;
mod union;

pub use self::api::TypeApi;
pub(crate) use self::api::of_items;
pub(crate) use self::emitter::Emitter;
pub(crate) use self::json_schema::json_schemas;
pub(crate) use self::output::Sources;
#[cfg(feature = "cli")]
pub(crate) use self::output::Unit;
#[cfg(feature = "cli")]
pub(crate) use self::runtime::Runtime;
pub(crate) use self::types::{Types, check_options};
