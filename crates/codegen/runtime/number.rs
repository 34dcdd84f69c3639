//! JSON numbers, held and compared without rounding.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{DecodeError, Result, rt, serde_entry};

/// A JSON number: a finite double, or a 64-bit integer with all its digits. `7` equals `7.0`.
#[derive(Clone, Copy)]
pub struct Number(Repr);

#[derive(Clone, Copy)]
enum Repr {
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    /// A double that is no integer even if it is whole, as in draft 4.
    Strict(f64),
}

impl Number {
    /// Checks a double.
    ///
    /// # Errors
    ///
    /// If it is NaN or infinite, which JSON can't express.
    pub fn new(value: f64) -> Result<Self> {
        if value.is_finite() {
            Ok(Self::float(value))
        } else {
            Err(DecodeError::new("must be a finite number"))
        }
    }

    /// The nearest double.
    pub fn get(self) -> f64 {
        match self.0 {
            Repr::Unsigned(value) => value as f64,
            Repr::Signed(value) => value as f64,
            Repr::Float(value) | Repr::Strict(value) => value,
        }
    }

    /// The nearest number from `min` to `max`; NaN counts as 0.
    pub(crate) fn clamped(value: f64, min: impl Numeric, max: impl Numeric) -> Self {
        let finite = if value.is_nan() { 0.0 } else { value.clamp(f64::MIN, f64::MAX) };
        Self::float(finite).max(min.number()).min(max.number())
    }

    pub(crate) const fn float(finite: f64) -> Self {
        Self(Repr::Float(finite))
    }

    #[inline]
    pub(crate) fn strict(self) -> Self {
        if let Repr::Float(value) = self.0 { Self(Repr::Strict(value)) } else { self }
    }

    /// None if it is too large for a double, which only `arbitrary_precision` lets serde_json hold.
    pub(crate) fn from_json(number: &serde_json::Number) -> Option<Self> {
        // With that feature `-0` passes for the integer 0, which has lost its sign.
        let signed = || number.as_i64().filter(|value| *value < 0).map(Self::from);
        number.as_u64().map(Self::from).or_else(signed).or_else(|| number.as_f64().map(Self::float))
    }

    pub(crate) fn whole(value: i128) -> Self {
        let signed = |_| i64::try_from(value).map_or(Self::float(value as f64), Self::from);
        u64::try_from(value).map_or_else(signed, Self::from)
    }

    #[inline]
    pub(crate) fn integer(self) -> Result<Integer> {
        match self.0 {
            Repr::Unsigned(value) => Ok(value.into()),
            Repr::Signed(value) => Ok(value.into()),
            Repr::Strict(_) => Err(DecodeError::new("must be an integer")),
            Repr::Float(value) if value.fract() != 0.0 => {
                Err(DecodeError::new("must be an integer"))
            }
            // Both ends are open, because integers just out of range are rounded to them.
            Repr::Float(value) if value > i64::MIN as f64 && value < u64::MAX as f64 => {
                Ok(Integer(value as i128))
            }
            Repr::Float(_) => Err(DecodeError::new("must fit in 64 bits")),
        }
    }

    pub(crate) fn to_json(self) -> Value {
        match self.0 {
            Repr::Unsigned(value) => value.into(),
            Repr::Signed(value) => value.into(),
            Repr::Float(value) | Repr::Strict(value) => value.into(),
        }
    }

    /// The whole part. Past the range of `i128` it saturates.
    fn truncated(self) -> i128 {
        match self.0 {
            Repr::Unsigned(value) => value.into(),
            Repr::Signed(value) => value.into(),
            Repr::Float(value) | Repr::Strict(value) => value as i128,
        }
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // Rounding never swaps two numbers, but it can make different integers look equal.
        match self.get().partial_cmp(&other.get()) {
            Some(Ordering::Equal) | None => self.truncated().cmp(&other.truncated()),
            Some(order) => order,
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero turns -0 into the 0 that it equals.
        (self.get() + 0.0).to_bits().hash(state);
    }
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self.0 {
            Repr::Unsigned(value) => serializer.serialize_u64(value),
            Repr::Signed(value) => serializer.serialize_i64(value),
            Repr::Float(value) | Repr::Strict(value) => serializer.serialize_f64(value),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Repr::Unsigned(value) => fmt::Display::fmt(&value, f),
            Repr::Signed(value) => fmt::Display::fmt(&value, f),
            Repr::Float(value) | Repr::Strict(value) => fmt::Display::fmt(&value, f),
        }
    }
}

/// A whole number from `i64::MIN` to `u64::MAX`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Integer(i128);

impl Integer {
    /// The value.
    pub fn get(self) -> i128 {
        self.0
    }

    /// `value` has to fit in 64 bits.
    pub(crate) const fn fitting(value: i128) -> Self {
        Self(value)
    }

    /// As a `T`, which holds everything from `min` to `max`.
    #[inline]
    pub(crate) fn within<T: TryFrom<i128>>(self, min: i128, max: i128) -> Result<T> {
        let value = T::try_from(self.0).ok().filter(|_| (min..=max).contains(&self.0));
        value.ok_or_else(|| self.outside(min, max))
    }

    #[cold]
    fn outside(self, min: i128, max: i128) -> DecodeError {
        let (end, bound) = if self.0 < min { ("least", min) } else { ("most", max) };
        DecodeError::new(format!("must be at {end} {bound}"))
    }
}

impl TryFrom<i128> for Integer {
    type Error = DecodeError;

    #[inline]
    fn try_from(value: i128) -> Result<Self> {
        Self(value).within(i64::MIN.into(), u64::MAX.into()).map(Self)
    }
}

impl Serialize for Integer {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.number().serialize(serializer)
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

macro_rules! from_primitives {
    ($($primitive:ty => $repr:ident),*) => {$(
        impl From<$primitive> for Number {
            #[inline]
            fn from(value: $primitive) -> Self {
                Self(Repr::$repr(value.into()))
            }
        }

        impl From<$primitive> for Integer {
            #[inline]
            fn from(value: $primitive) -> Self {
                Self(value.into())
            }
        }
    )*};
}

from_primitives!(u64 => Unsigned, u32 => Unsigned, u16 => Unsigned, u8 => Unsigned);
from_primitives!(i64 => Signed, i32 => Signed, i16 => Signed, i8 => Signed);

impl From<usize> for Integer {
    #[inline]
    fn from(value: usize) -> Self {
        Self(value as i128)
    }
}

macro_rules! debug_as_display {
    ($($type:ty),*) => {$(
        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

debug_as_display!(Number, Integer);
serde_entry!(Number);
serde_entry!(Integer);

/// What a bound applies to, or is written as.
pub(crate) trait Numeric: Copy {
    fn number(self) -> Number;
}

macro_rules! numeric {
    ($($type:ty => $convert:expr),*) => {$(
        impl Numeric for $type {
            #[inline]
            fn number(self) -> Number {
                ($convert)(self)
            }
        }
    )*};
}

numeric!(u8 => Number::from, u16 => Number::from, u32 => Number::from, u64 => Number::from);
numeric!(i8 => Number::from, i16 => Number::from, i32 => Number::from, i64 => Number::from);
numeric!(f64 => Number::float);
numeric!(Number => |number| number, Integer => |Integer(value)| Number::whole(value));

#[inline]
pub(crate) fn compare(value: impl Numeric, bound: impl Numeric) -> Ordering {
    value.number().cmp(&bound.number())
}
