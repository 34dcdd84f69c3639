//! Whole documents: decoding them from text, and the schemas that they answer to.

use std::str::Utf8Error;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::reader::Reader;
use super::{DecodeError, Entries, Result, Wire};

/// The longest text that [`decode`] and [`decode_slice`] read: 16 MiB.
pub const MAX_DOCUMENT_BYTES: usize = 16 << 20;

/// The most values in a text that [`decode`] and [`decode_slice`] read. A value can take hundreds of
/// times more memory than its text does.
pub const MAX_VALUES: usize = 1_000_000;

/// How deeply arrays and objects may be nested in a document.
pub const MAX_DEPTH: usize = 127;

/// A type that [`decode`] can read: any generated type, or a list or map of them.
pub trait Decode: for<'de> Wire<'de> {}

impl<T: for<'de> Wire<'de>> Decode for T {}

/// The root type of a schema file.
pub trait Contract: Decode + Serialize + DeserializeOwned {
    /// The file's name, without `.schema.json`.
    const NAME: &'static str;
    /// The file's text.
    const SCHEMA: &'static str;
}

/// Reads a document, and accepts it exactly if its schema does.
///
/// Up to [`MAX_DOCUMENT_BYTES`] and [`MAX_VALUES`] this gives the same verdict as `serde_json::from_str`,
/// but sooner, and with a typed error.
///
/// # Errors
///
/// Malformed JSON gives its line and column; an invalid document, a JSON pointer and the rule.
pub fn decode<T: Decode>(json: &str) -> Result<T> {
    within_limits(json)?;
    let mut reader = Reader::new(json, <T as Wire<'_>>::STRICT_INTEGERS);
    let mut outcome = reader.value();
    if outcome.is_ok() && !reader.is_finished() {
        outcome = Err(DecodeError::unreadable());
    }
    outcome.map_err(|error| explain(error, json, json.len() - reader.remaining()))
}

/// [`decode`] for UTF-8 bytes.
///
/// # Errors
///
/// As for [`decode`].
pub fn decode_slice<T: Decode>(json: &[u8]) -> Result<T> {
    within_size_limit(json)?;
    let not_text =
        |cause: Utf8Error| DecodeError::syntax("invalid UTF-8").at(json, cause.valid_up_to() + 1);
    decode(str::from_utf8(json).map_err(not_text)?)
}

fn within_limits(json: &str) -> Result<()> {
    within_size_limit(json.as_bytes())?;
    if has_more_values(json.as_bytes(), MAX_VALUES) {
        return Err(DecodeError::new(format!(
            "the document is over the limit of {MAX_VALUES} values"
        )));
    }
    Ok(())
}

fn within_size_limit(json: &[u8]) -> Result<()> {
    if json.len() <= MAX_DOCUMENT_BYTES {
        return Ok(());
    }
    let limit = MAX_DOCUMENT_BYTES >> 20;
    Err(DecodeError::new(format!("the document is over the limit of {limit} MiB")))
}

/// Whether a JSON text has more than `limit` values, arrays and objects among them. It takes no memory,
/// so it can guard a parser that would. It stops where the text is nested too deeply, as the parser will.
pub fn has_more_values(json: &[u8], limit: usize) -> bool {
    // But for the first, each value follows a comma or a bracket, and so takes two bytes or more.
    if json.len() / 2 < limit {
        return false;
    }
    let (mut bytes, mut count, mut is_first) = (json.iter(), 1, false);
    let mut depth = 0_usize;
    while count <= limit {
        let Some(&byte) = bytes.next() else { return false };
        if byte.is_ascii_whitespace() {
            continue;
        }
        count += usize::from(byte == b',' || (is_first && !matches!(byte, b']' | b'}')));
        is_first = matches!(byte, b'[' | b'{');
        depth = (depth + usize::from(is_first)).saturating_sub(matches!(byte, b']' | b'}').into());
        if depth > MAX_DEPTH + 1 {
            return false;
        }
        if byte == b'"' {
            while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                bytes.next();
            }
        }
    }
    true
}

/// Completes the error of a reader that stopped after `offset` bytes.
#[cold]
fn explain(error: DecodeError, json: &str, offset: usize) -> DecodeError {
    // Reading stops at the first broken rule, but malformed text further on matters more. Skipping
    // finds most of that at no cost in memory; a bad number or escape takes reading it.
    let cause = if error.is_syntax() {
        json.parse::<serde_json::Value>().err()
    } else {
        serde_json::from_str::<IgnoredAny>(json).err()
    };
    cause.map_or_else(
        || error.advised().at(json.as_bytes(), offset),
        |cause| DecodeError::malformed(&cause),
    )
}

/// A schema file together with its generated type, for choosing a contract at run time.
#[derive(Clone, Copy, Debug)]
pub struct Schema {
    /// The file's name, without `.schema.json`.
    pub name: &'static str,
    /// The file's text.
    pub text: &'static str,
    reencode: fn(&str) -> Result<String>,
}

impl Schema {
    pub(crate) const fn of<T: Contract>() -> Self {
        Self { name: T::NAME, text: T::SCHEMA, reencode: reencode::<T> }
    }

    /// Decodes a document with the generated type, and encodes the typed value again.
    ///
    /// # Errors
    ///
    /// As for [`decode`].
    pub fn reencode(&self, json: &str) -> Result<String> {
        (self.reencode)(json)
    }
}

fn reencode<T: Contract>(json: &str) -> Result<String> {
    serde_json::to_string(&decode::<T>(json)?).map_err(|cause| DecodeError::new(cause.to_string()))
}
