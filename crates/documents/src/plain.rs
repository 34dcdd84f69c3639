//! Bytes as text.

use encoding_rs::{Encoding, UTF_8};

use crate::document::Error;

/// Decodes by the byte-order mark, or else as `declared`, or else as UTF-8.
pub(crate) fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<String, Error> {
    let (text, _, is_malformed) = declared.unwrap_or(UTF_8).decode(bytes);
    // UTF-16 without a mark passes for UTF-8 that is full of NULs.
    let is_fault = |it| it == '\0' || (is_malformed && it == char::REPLACEMENT_CHARACTER);
    match text.find(is_fault) {
        Some(at) => Err(Error::Encoding { line: 1 + text[..at].matches('\n').count() }),
        None => Ok(unix_lines(&text)),
    }
}

pub(crate) fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
