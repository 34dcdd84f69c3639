//! The traits that generated code implements and reads through.
//!
//! They are narrower than serde's: a JSON value is a scalar, a list or an object, and every error
//! is a [`DecodeError`] that gains a pointer segment at each level on its way out.

use std::borrow::Cow;

use super::{Buffered, DecodeError, Literal, Number, Outline, Result};

/// A JSON value that holds no other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar<'de> {
    Null,
    Bool(bool),
    Number(Number),
    Text(Cow<'de, str>),
}

impl Scalar<'_> {
    /// The same, but that a number with a fraction or an exponent is never an integer.
    #[inline]
    pub(crate) fn strict(self) -> Self {
        if let Self::Number(number) = self { Self::Number(number.strict()) } else { self }
    }

    /// The error for finding this where `expected` belongs.
    #[cold]
    pub(crate) fn instead_of(&self, expected: &str) -> DecodeError {
        let found = match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "a string",
        };
        DecodeError::mismatch(expected, found)
    }
}

/// A type that is read from JSON. It overrides the methods for the forms that it accepts.
pub trait Wire<'de>: Sized {
    /// Completes "must be …".
    const EXPECTED: &'static str;

    /// Whether `1.0` is no integer in a document of this type, as in draft 4. The source of the document
    /// marks its numbers accordingly, so types of several drafts can have one runtime.
    const STRICT_INTEGERS: bool = super::STRICT_INTEGERS;

    /// Whether it is always a string. Most values are, so the reader has a shorter way for them.
    const IS_TEXT: bool = false;

    /// For errors, if it is one of several alternatives.
    const OUTLINE: Outline = Outline::Unknown;

    fn scalar(scalar: Scalar<'de>) -> Result<Self> {
        Err(scalar.instead_of(Self::EXPECTED))
    }

    fn list(_: &mut impl Items<'de>) -> Result<Self> {
        Err(DecodeError::mismatch(Self::EXPECTED, "an array"))
    }

    fn object(_: &mut impl Entries<'de>) -> Result<Self> {
        Err(DecodeError::mismatch(Self::EXPECTED, "an object"))
    }
}

/// The items of an array that is being read.
pub trait Items<'de> {
    fn next<T: Wire<'de>>(&mut self) -> Result<Option<T>>;
}

/// The entries of an object that is being read. Each key is followed by one read of its value.
pub trait Entries<'de> {
    fn key(&mut self) -> Result<Option<Cow<'de, str>>>;

    fn value<T: Wire<'de>>(&mut self) -> Result<T>;

    /// Reads the value of `key`, and places errors there.
    #[inline]
    fn member<T: Wire<'de>>(&mut self, key: &str) -> Result<T> {
        match self.value() {
            Err(error) => Err(error.within(key)),
            value => value,
        }
    }

    /// Reads a known field into its slot. It is not marked for inlining: one copy for each type of field
    /// compiles much faster than one for each field.
    fn fill<T: Wire<'de>>(&mut self, key: &str, slot: &mut Option<T>) -> Result<()> {
        if slot.is_some() {
            return Err(DecodeError::repeated(key));
        }
        match self.value() {
            Ok(value) => *slot = Some(value),
            Err(error) => return Err(error.within(key)),
        }
        Ok(())
    }

    /// Reads a member that has one possible value.
    #[inline]
    fn constant(&mut self, key: &str, slot: &mut Option<()>, value: Literal) -> Result<()> {
        if slot.replace(()).is_some() {
            return Err(DecodeError::repeated(key));
        }
        if value.matches(&self.member::<Buffered<'de>>(key)?) {
            Ok(())
        } else {
            Err(DecodeError::other_than(value).within(key))
        }
    }
}

/// Walks a value at every depth.
pub(crate) trait Validate {
    /// Checks the rules that a value built in code can break.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Visits each value that is directly within it. A wrapper or an enum visits those of what it holds.
    fn parts<'a>(&'a self, _: Visit<'a, '_>) {}
}

pub(crate) type Visit<'a, 'f> = &'f mut dyn FnMut(Part<'a>, &'a dyn Validate);

/// How a value lies within another.
pub(crate) enum Part<'a> {
    Field(&'a str),
    Item(usize),
    /// A member of a map.
    Entry(&'a str),
    /// A member of a struct's `extra`.
    Extra(&'a str),
    /// The outer value is this loose JSON, and the inner one is its items or members.
    Json(&'a serde_json::Value),
}
