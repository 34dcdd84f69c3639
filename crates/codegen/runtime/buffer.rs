//! JSON that is held until its type is known, and the constants that it is compared with.

use std::borrow::Cow;
use std::{fmt, vec};

use serde::ser::{Serialize, Serializer};

use super::reader::Reader;
use super::{Entries, Items, Result, Scalar, Wire, live};

/// Any JSON value. It borrows its strings from the input, and keeps repeated keys so that the
/// type that finally reads it can refuse them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Buffered<'de> {
    Scalar(Scalar<'de>),
    List(Vec<Self>),
    Object(Vec<Entry<'de>>),
}

pub(crate) type Entry<'de> = (Cow<'de, str>, Buffered<'de>);

impl<'de> Buffered<'de> {
    /// What `value` encodes to. None if it is nested too deeply, or a type of the user's fails to encode.
    pub(crate) fn of(value: &impl Serialize) -> Option<Self> {
        live::read(serde_json::to_value(value).ok()?).ok()
    }

    /// The same, but that no number with a fraction or an exponent is an integer.
    pub(crate) fn strict(self) -> Self {
        match self {
            Self::Scalar(scalar) => Self::Scalar(scalar.strict()),
            Self::List(items) => Self::List(items.into_iter().map(Self::strict).collect()),
            Self::Object(entries) => Self::Object(
                entries.into_iter().map(|(key, value)| (key, value.strict())).collect(),
            ),
        }
    }

    #[inline]
    pub(crate) fn read<T: Wire<'de>>(self) -> Result<T> {
        match self {
            Self::Scalar(scalar) => T::scalar(scalar),
            Self::List(items) => T::list(&mut items.into_iter()),
            Self::Object(entries) => T::object(&mut Replay::new(None, entries)),
        }
    }

    /// Reads a copy, for trying one alternative of several.
    pub(crate) fn attempt<T: Wire<'de>>(&self) -> Result<T> {
        self.clone().read()
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(entries) = self else { return None };
        entries.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Sorts keys at every depth, after which `==` is equality of JSON values.
    pub(crate) fn sorted(self) -> Self {
        match self {
            Self::Scalar(_) => self,
            Self::List(items) => Self::List(items.into_iter().map(Self::sorted).collect()),
            Self::Object(entries) => {
                let mut entries: Vec<_> =
                    entries.into_iter().map(|(key, value)| (key, value.sorted())).collect();
                entries.sort();
                Self::Object(entries)
            }
        }
    }
}

impl<'de> Wire<'de> for Buffered<'de> {
    const EXPECTED: &'static str = "a JSON value";

    #[inline]
    fn scalar(scalar: Scalar<'de>) -> Result<Self> {
        Ok(Self::Scalar(scalar))
    }

    fn list(items: &mut impl Items<'de>) -> Result<Self> {
        Vec::list(items).map(Self::List)
    }

    fn object(entries: &mut impl Entries<'de>) -> Result<Self> {
        let mut held = Vec::new();
        while let Some(key) = entries.key()? {
            let value = entries.member(&key)?;
            held.push((key, value));
        }
        Ok(Self::Object(held))
    }
}

impl<'de> Items<'de> for vec::IntoIter<Buffered<'de>> {
    fn next<T: Wire<'de>>(&mut self) -> Result<Option<T>> {
        Iterator::next(self).map(Buffered::read).transpose()
    }
}

/// Hands out the entries of a held object. Each source makes the compiler copy the code that reads a type,
/// so this one also serves an object of one entry that has no `Vec`.
pub(super) struct Replay<'de> {
    first: Option<Entry<'de>>,
    others: vec::IntoIter<Entry<'de>>,
    value: Option<Buffered<'de>>,
}

impl<'de> Replay<'de> {
    #[inline]
    pub(super) fn new(first: Option<Entry<'de>>, others: Vec<Entry<'de>>) -> Self {
        Self { first, others: others.into_iter(), value: None }
    }
}

impl<'de> Entries<'de> for Replay<'de> {
    #[inline(never)]
    fn key(&mut self) -> Result<Option<Cow<'de, str>>> {
        let key;
        (key, self.value) = self.first.take().or_else(|| self.others.next()).unzip();
        Ok(key)
    }

    fn value<T: Wire<'de>>(&mut self) -> Result<T> {
        self.value.take().expect("a value is read once, after its key").read()
    }
}

/// A value that a schema spells out, in `const` or `enum`.
#[derive(Clone, Copy)]
pub enum Literal {
    Text(&'static str),
    /// An integer that has to be spelled as one, as in draft 4.
    Integer(&'static str),
    /// Anything else, as JSON text.
    Json(&'static str),
}

impl Literal {
    #[inline]
    pub(crate) fn matches(self, value: &Buffered<'_>) -> bool {
        match self {
            Self::Text(text) => matches!(value, Buffered::Scalar(Scalar::Text(it)) if it == text),
            Self::Integer(json) => {
                matches!(value, Buffered::Scalar(Scalar::Number(it)) if it.integer().is_ok())
                    && equals(json, value)
            }
            Self::Json(json) => equals(json, value),
        }
    }
}

fn equals(json: &str, value: &Buffered<'_>) -> bool {
    let literal: Result<Buffered<'_>> = Reader::new(json, false).value();
    literal.expect("the generator writes a literal as JSON").sorted() == value.clone().sorted()
}

impl Serialize for Literal {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            Self::Integer(json) | Self::Json(json) => json
                .parse::<serde_json::Value>()
                .expect("the generator writes a literal as JSON")
                .serialize(serializer),
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Integer(json) | Self::Json(json) => f.write_str(json),
        }
    }
}
