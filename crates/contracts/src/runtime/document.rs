//! Whole documents: decoding them from text, and the schemas that they answer to.

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{DecodeError, Result, Wire, live};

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
/// Up to [`MAX_DOCUMENT_BYTES`] this gives the same verdict as `serde_json::from_str`, but with a
/// typed error.
///
/// # Errors
///
/// Malformed JSON gives its line and column; an invalid document, a JSON pointer and the rule.
pub fn decode<T: Decode>(json: &str) -> Result<T> {
    decode_from(serde_json::Deserializer::from_str(json), json.as_bytes())
}

/// [`decode`] for UTF-8 bytes.
///
/// # Errors
///
/// As for [`decode`].
pub fn decode_slice<T: Decode>(json: &[u8]) -> Result<T> {
    decode_from(serde_json::Deserializer::from_slice(json), json)
}

#[inline]
fn decode_from<'de, T: Decode, R: serde_json::de::Read<'de>>(
    mut source: serde_json::Deserializer<R>,
    json: &[u8],
) -> Result<T> {
    if json.len() > MAX_DOCUMENT_BYTES {
        let limit = MAX_DOCUMENT_BYTES >> 20;
        return Err(DecodeError::new(format!("the document is over the limit of {limit} MiB")));
    }
    let value = live::read(&mut source).map_err(|(error, cause)| explain(error, &cause, json))?;
    source.end().map_err(|cause| DecodeError::syntax(&cause))?;
    Ok(value)
}

#[cold]
fn explain(error: DecodeError, cause: &serde_json::Error, json: &[u8]) -> DecodeError {
    if error.is_syntax() {
        let error = DecodeError::syntax(cause);
        let too_deep = error.message() == "recursion limit exceeded";
        return if too_deep { live::too_deep().located(cause) } else { error };
    }
    // Reading stopped at the first broken rule, but malformed text further on matters more.
    match serde_json::from_slice::<IgnoredAny>(json) {
        Ok(_) => error.located(cause),
        Err(cause) => DecodeError::syntax(&cause),
    }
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
