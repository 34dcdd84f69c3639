//! Exact Rust types for the wire documents that Nearside speaks.
//!
//! The types are generated from the JSON Schemas in [`schemas`]. A type decodes a document exactly
//! if its schema accepts it, with no validator at run time, and encodes it again without loss.
//!
//! ```
//! use nearside_contracts::{Constraints, Privacy, TaskRequest, TextRequest, decode, non_empty};
//!
//! let request: TaskRequest = TextRequest::from_prompt(non_empty!("Why is the sky blue?"))
//!     .with_constraints(Constraints::new().with_privacy(Privacy::LocalRequired))
//!     .into();
//! let json = serde_json::to_string(&request)?;
//! assert_eq!(decode::<TaskRequest>(&json)?, request);
//!
//! let error = decode::<TaskRequest>(&json.replace("local_required", "local")).unwrap_err();
//! assert_eq!(error.pointer(), "/constraints/privacy");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | In the schema | In Rust |
//! |---|---|
//! | A conditional on one member, such as `task.kind` | An enum with a struct per variant, and getters for what they share |
//! | Required members | The arguments of `new`, or of a `from_…` constructor where there is a choice |
//! | Optional members | `Option` fields, and `with_…` builders |
//! | A constant, such as `schemaVersion` | No field: it is checked when decoding and written when encoding |
//! | Members that it does not name | The `extra` field |
//! | A bound or a minimum length | A type that checks when it is made, such as [`NonEmptyString`] or [`Fraction`] |
//! | A rule across members | Checked when decoding, and by `validate` for a value built in code |
//!
//! Structs and enums are `#[non_exhaustive]`, so a schema can grow without breaking your code.
//!
//! The `schemars` feature implements `JsonSchema` of schemars 1 for every type.

mod chat;
mod convenience;
#[rustfmt::skip]
mod generated;
#[cfg(feature = "schemars")]
mod json_schema;
mod logprobs;
#[rustfmt::skip]
mod runtime;
mod unknown;
mod vectors;

pub use generated::*;
pub use runtime::{
    Contract, Decode, DecodeError, Extra, Integer, JsonObject, MAX_DEPTH, MAX_DOCUMENT_BYTES,
    MAX_VALUES, Never, NonEmptyString, NonEmptyVec, Number, Schema, decode, decode_slice,
    has_more_values, non_empty_literal,
};
pub use unknown::UnknownMember;
