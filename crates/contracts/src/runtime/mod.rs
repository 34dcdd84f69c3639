//! What generated types are made of: checked leaves, and one-pass decoding on top of serde.
//!
//! The generator copies this folder into every crate that it writes, so nothing here may know a
//! particular contract.

#![allow(dead_code, unused_imports, unused_macros, reason = "no set of schemas needs every part")]

mod buffer;
mod builtin;
mod document;
mod error;
mod extra;
mod list;
mod live;
mod macros;
mod number;
mod reader;
mod rules;
mod tagged;
mod text;
mod token;
mod wire;
mod write;

pub use builtin::{JsonObject, Never};
pub use document::{
    Contract, Decode, MAX_DEPTH, MAX_DOCUMENT_BYTES, MAX_VALUES, Schema, decode, decode_slice,
    has_more_values,
};
pub use error::DecodeError;
pub use extra::Extra;
pub use list::NonEmptyVec;
pub use number::{Integer, Number};
pub use text::{NonEmptyString, non_empty_literal};

pub(crate) use buffer::{Buffered, Literal};
pub(crate) use error::Result;
pub(crate) use live::{deserialize, read};
pub(crate) use macros::{literal_enum, newtype, read_via, serde_entry, string_enum};
pub(crate) use number::{Numeric, compare};
pub(crate) use rules::*;
pub(crate) use tagged::Tagged;
pub(crate) use wire::{Entries, Items, Scalar, Validate, Wire};
pub(crate) use write::Writer;
