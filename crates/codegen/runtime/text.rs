//! A string with at least one character.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use super::{DecodeError, Result, Validate, read_via, rt, serde_entry};

/// A string with at least one character.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(transparent)]
pub struct NonEmptyString(pub(super) String);

impl NonEmptyString {
    /// Checks a string.
    ///
    /// # Errors
    ///
    /// If it is empty.
    #[inline]
    pub fn new(text: impl Into<String>) -> Result<Self> {
        let text = text.into();
        if text.is_empty() { Err(DecodeError::new("must not be empty")) } else { Ok(Self(text)) }
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for NonEmptyString {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for NonEmptyString {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for NonEmptyString {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl FromStr for NonEmptyString {
    type Err = DecodeError;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text)
    }
}

impl From<NonEmptyString> for String {
    fn from(text: NonEmptyString) -> Self {
        text.0
    }
}

macro_rules! interoperate {
    (convert $($from:ty),*; compare $($with:ty),*) => {
        $(impl TryFrom<$from> for NonEmptyString {
            type Error = DecodeError;

            fn try_from(text: $from) -> Result<Self> {
                Self::new(text)
            }
        })*
        $(impl PartialEq<$with> for NonEmptyString {
            fn eq(&self, other: &$with) -> bool {
                self.0 == *other
            }
        })*
    };
}

interoperate!(convert &str, String; compare str, &str, String);

impl fmt::Display for NonEmptyString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for NonEmptyString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl Validate for NonEmptyString {}

read_via!(NonEmptyString, String, Self::new);
serde_entry!(NonEmptyString);
