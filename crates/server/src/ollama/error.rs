//! An error in Ollama's shape.

use serde::Serialize;

use crate::error::{ApiError, Detail};
use crate::reply::encode;

#[derive(Serialize)]
struct Body<'a> {
    error: &'a str,
    /// Nearside's addition.
    code: &'static str,
}

pub(crate) fn error_body(error: &ApiError) -> String {
    let Detail { message, code, .. } = error.detail();
    encode(&Body { error: message, code })
}
