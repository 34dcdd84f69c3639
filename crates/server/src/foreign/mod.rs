//! What the translations of other makers' APIs share.
//!
//! A field is translated, refused by name if the answer would mean something else without it, or
//! else ignored and listed in `x-nearside-ignored`.

pub(crate) mod answer;
pub(crate) mod embedding;
pub(crate) mod fields;
pub(crate) mod logprobs;
pub(crate) mod models;
pub(crate) mod question;
pub(crate) mod stamps;
