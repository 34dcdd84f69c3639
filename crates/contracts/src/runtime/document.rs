//! Whole documents: decoding them from text, and the schemas that they answer to.

use std::str::Utf8Error;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::reader::Reader;
use super::{Buffered, DecodeError, Entries, Result, Wire, live};

/// The longest text that [`decode`] and [`decode_slice`] read: 16 MiB.
pub const MAX_DOCUMENT_BYTES: usize = 16 << 20;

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
/// Up to [`MAX_DOCUMENT_BYTES`] this gives the same verdict as `serde_json::from_str`, but sooner, and
/// with a typed error.
///
/// # Errors
///
/// Malformed JSON gives its line and column; an invalid document, a JSON pointer and the rule.
pub fn decode<T: Decode>(json: &str) -> Result<T> {
    within_size_limit(json.as_bytes())?;
    let mut reader = Reader::new(json);
    let mut outcome = reader.value();
    if outcome.is_ok() && !reader.is_finished() {
        outcome = Err(DecodeError::unreadable());
    }
    outcome.map_err(|error| explain(error, json.as_bytes(), json.len() - reader.remaining()))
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

fn within_size_limit(json: &[u8]) -> Result<()> {
    if json.len() <= MAX_DOCUMENT_BYTES {
        return Ok(());
    }
    let limit = MAX_DOCUMENT_BYTES >> 20;
    Err(DecodeError::new(format!("the document is over the limit of {limit} MiB")))
}

/// Completes the error of a reader that stopped after `offset` bytes.
#[cold]
fn explain(error: DecodeError, json: &[u8], offset: usize) -> DecodeError {
    // Reading stops at the first broken rule, but malformed text further on matters more. Skipping
    // finds most of that at no cost in memory; a bad number or escape takes reading it.
    let cause = if error.is_syntax() {
        let mut source = serde_json::Deserializer::from_slice(json);
        live::read::<Buffered<'_>, _>(&mut source)
            .map_or_else(|(_, cause)| Some(cause), |_| source.end().err())
    } else {
        serde_json::from_slice::<IgnoredAny>(json).err()
    };
    cause.map_or_else(|| error.at(json, offset), |cause| DecodeError::malformed(&cause))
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
