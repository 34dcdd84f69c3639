//! Reads [`Wire`] types straight from a serde deserializer.
//!
//! A visitor can only fail with the deserializer's own error type, so the typed error travels
//! beside it, in a cell that all levels share.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{DecodeError, Entries, Items, MAX_DEPTH, Number, Result, Scalar, Wire};

/// Reads a `T`. A failure gives both accounts: ours has the pointer, serde's the position.
pub(crate) fn read<'de, T: Wire<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<T, (DecodeError, D::Error)> {
    let error_cell = Cell::new(None);
    let level = Level { error_cell: &error_cell, depth: 0, strict_integers: T::STRICT_INTEGERS };
    level.seed().deserialize(deserializer).map_err(|cause| (level.take(), cause))
}

/// The body of every `Deserialize` impl.
#[inline]
pub(crate) fn deserialize<'de, T: Wire<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<T, D::Error> {
    let error_cell = Cell::new(None);
    let level = Level { error_cell: &error_cell, depth: 0, strict_integers: T::STRICT_INTEGERS };
    let mut outcome = level.seed().deserialize(deserializer);
    if let Err(cause) = &mut outcome {
        let error = level.take();
        if !error.is_syntax() && !error.pointer().is_empty() {
            *cause = de::Error::custom(format_args!("{}: {cause}", error.pointer()));
        }
    }
    outcome
}

#[derive(Clone, Copy)]
struct Level<'a> {
    error_cell: &'a Cell<Option<DecodeError>>,
    depth: usize,
    strict_integers: bool,
}

impl<'a> Level<'a> {
    fn seed<T>(self) -> Seed<'a, T> {
        Seed(self, PhantomData)
    }

    #[inline]
    fn deeper<E: de::Error>(self) -> std::result::Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(self.fail(too_deep(), None));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    #[cold]
    fn fail<E: de::Error>(self, error: DecodeError, cause: Option<E>) -> E {
        let error = error.advised();
        let cause = cause.unwrap_or_else(|| E::custom(error.message()));
        self.error_cell.set(Some(error));
        cause
    }

    #[cold]
    fn take(self) -> DecodeError {
        self.error_cell.take().unwrap_or_else(DecodeError::unreadable)
    }
}

pub(crate) fn too_deep() -> DecodeError {
    DecodeError::new(format!("the document is nested deeper than the limit of {MAX_DEPTH} levels"))
}

struct Seed<'a, T>(Level<'a>, PhantomData<T>);

impl<'de, T: Wire<'de>> Seed<'_, T> {
    #[inline(always)]
    fn scalar<E: de::Error>(self, scalar: Scalar<'de>) -> std::result::Result<T, E> {
        T::scalar(scalar).map_err(|error| self.0.fail(error, None))
    }
}

impl<'de, T: Wire<'de>> DeserializeSeed<'de> for Seed<'_, T> {
    type Value = T;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> std::result::Result<T, D::Error> {
        source.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident($($value:ident: $type:ty)?) => $scalar:expr;)*) => {$(
        #[inline]
        fn $method<E: de::Error>(self $(, $value: $type)?) -> std::result::Result<T, E> {
            self.scalar($scalar)
        }
    )*};
}

impl<'de, T: Wire<'de>> Visitor<'de> for Seed<'_, T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    visit_scalars! {
        visit_unit() => Scalar::Null;
        visit_none() => Scalar::Null;
        visit_bool(value: bool) => Scalar::Bool(value);
        visit_u64(value: u64) => Scalar::Number(value.into());
        visit_i64(value: i64) => Scalar::Number(value.into());
        visit_u128(value: u128) => Scalar::Number(Number::float(value as f64));
        visit_i128(value: i128) => Scalar::Number(Number::whole(value));
        visit_borrowed_str(value: &'de str) => Scalar::Text(Cow::Borrowed(value));
        visit_str(value: &str) => Scalar::Text(Cow::Owned(value.to_owned()));
        visit_string(value: String) => Scalar::Text(Cow::Owned(value));
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> std::result::Result<T, E> {
        let number = Number::new(value).map_err(|error| self.0.fail(error, None))?;
        let number = if self.0.strict_integers { number.strict() } else { number };
        self.scalar(Scalar::Number(number))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> std::result::Result<T, A::Error> {
        let mut items = Streaming { access, level: self.0.deeper()?, cause: None, first: None };
        T::list(&mut items).map_err(|error| self.0.fail(error, items.cause))
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> std::result::Result<T, A::Error> {
        let first = access.next_key_seed(Key)?;
        if first.as_deref().is_some_and(marks_a_number) {
            let digits: String = access.next_value()?;
            return self.visit_f64(digits.parse().unwrap_or(f64::NAN));
        }
        let mut entries =
            Streaming { access, level: self.0.deeper()?, cause: None, first: Some(first) };
        T::object(&mut entries).map_err(|error| self.0.fail(error, entries.cause))
    }
}

/// With its `arbitrary_precision` feature, which any crate in a build can switch on, serde_json
/// presents a number as an object with this one key. Only then does it read `1e999`.
#[inline]
fn marks_a_number(key: &str) -> bool {
    key == "$serde_json::private::Number" && "1e999".parse::<serde_json::Number>().is_ok()
}

/// An array or object that the deserializer is in the middle of.
struct Streaming<'a, 'de, A, E> {
    access: A,
    level: Level<'a>,
    /// The deserializer's error, kept until the typed one has reached this level's visitor.
    cause: Option<E>,
    /// The outcome of looking ahead at the first key.
    first: Option<Option<Cow<'de, str>>>,
}

impl<A, E> Streaming<'_, '_, A, E> {
    #[cold]
    fn stop(&mut self, cause: E) -> DecodeError {
        self.cause = Some(cause);
        self.level.take()
    }
}

impl<'de, A: SeqAccess<'de>> Items<'de> for Streaming<'_, 'de, A, A::Error> {
    #[inline]
    fn next<T: Wire<'de>>(&mut self) -> Result<Option<T>> {
        self.access.next_element_seed(self.level.seed()).map_err(|cause| self.stop(cause))
    }
}

impl<'de, A: MapAccess<'de>> Entries<'de> for Streaming<'_, 'de, A, A::Error> {
    #[inline(always)]
    fn key(&mut self) -> Result<Option<Cow<'de, str>>> {
        match self.first.take() {
            Some(first) => Ok(first),
            None => self.access.next_key_seed(Key).map_err(|cause| self.stop(cause)),
        }
    }

    #[inline(always)]
    fn value<T: Wire<'de>>(&mut self) -> Result<T> {
        self.access.next_value_seed(self.level.seed()).map_err(|cause| self.stop(cause))
    }
}

/// Reads a key, borrowing it where the input allows.
struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(
        self,
        source: D,
    ) -> std::result::Result<Self::Value, D::Error> {
        source.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string key")
    }

    #[inline]
    fn visit_borrowed_str<E>(self, key: &'de str) -> std::result::Result<Self::Value, E> {
        Ok(Cow::Borrowed(key))
    }

    fn visit_str<E>(self, key: &str) -> std::result::Result<Self::Value, E> {
        Ok(Cow::Owned(key.to_owned()))
    }
}
