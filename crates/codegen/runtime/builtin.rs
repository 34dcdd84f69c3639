//! Reading and validating the types of `std` and `serde_json`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde_json::Value;

use super::{
    DecodeError, Entries, Integer, Items, Outline, Part, Result, Scalar, Validate, Visit, Wire,
    read_via, rt,
};

/// An object about whose members the schema says nothing.
pub type JsonObject = serde_json::Map<String, Value>;

/// The type of a schema that accepts nothing. No value of it can be made.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Never(());

impl Wire<'_> for Never {
    const EXPECTED: &'static str = "absent";
}

macro_rules! scalars {
    ($($type:ty, $expected:literal, $pattern:pat => $value:expr;)*) => {$(
        impl<'de> Wire<'de> for $type {
            const EXPECTED: &'static str = $expected;
            const IS_TEXT: bool = matches!($expected.as_bytes(), b"a string");

            #[inline]
            fn scalar(scalar: Scalar<'de>) -> Result<Self> {
                let $pattern = scalar else { return Err(scalar.instead_of($expected)) };
                $value
            }
        }
    )*};
}

scalars! {
    (), "null", Scalar::Null => Ok(());
    bool, "a boolean", Scalar::Bool(value) => Ok(value);
    String, "a string", Scalar::Text(text) => Ok(text.into_owned());
    super::Number, "a number", Scalar::Number(number) => Ok(number);
    Integer, "an integer", Scalar::Number(number) => number.integer();
    NonZeroU64, "an integer", Scalar::Number(number) => {
        let value = number.integer()?.within(1, u64::MAX.into())?;
        Ok(Self::new(value).expect("it is at least 1"))
    };
}

macro_rules! integers {
    ($($type:ty),*) => {
        scalars! {$(
            $type, "an integer", Scalar::Number(number) => number.integer()?.within(Self::MIN.into(), Self::MAX.into());
        )*}
        $(impl Validate for $type {})*
    };
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);

/// `None` is `null`. An absent field never gets this far.
impl<'de, T: Wire<'de>> Wire<'de> for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;
    const STRICT_INTEGERS: bool = T::STRICT_INTEGERS;
    const OUTLINE: Outline = T::OUTLINE;

    fn scalar(scalar: Scalar<'de>) -> Result<Self> {
        if scalar == Scalar::Null { Ok(None) } else { T::scalar(scalar).map(Some) }
    }

    fn list(items: &mut impl Items<'de>) -> Result<Self> {
        T::list(items).map(Some)
    }

    fn object(entries: &mut impl Entries<'de>) -> Result<Self> {
        T::object(entries).map(Some)
    }
}

read_via!(<T> Box<T>, T, |value| Ok(Box::new(value)));

impl<'de, T: Wire<'de>> Wire<'de> for Vec<T> {
    const EXPECTED: &'static str = "an array";
    const STRICT_INTEGERS: bool = T::STRICT_INTEGERS;

    #[inline]
    fn list(items: &mut impl Items<'de>) -> Result<Self> {
        let mut list = Self::new();
        while let Some(item) = items.next().map_err(|error| error.within(list.len()))? {
            list.push(item);
        }
        Ok(list)
    }
}

macro_rules! maps {
    ($($(<$item:ident>)? $type:path;)*) => {$(
        impl<'de $(, $item: Wire<'de>)?> Wire<'de> for $type {
            const EXPECTED: &'static str = "an object";
            $(const STRICT_INTEGERS: bool = $item::STRICT_INTEGERS;)?

            fn object(entries: &mut impl Entries<'de>) -> Result<Self> {
                let mut map = Self::new();
                while let Some(key) = entries.key()? {
                    if map.insert(key.to_string(), entries.member(&key)?).is_some() {
                        return Err(DecodeError::repeated(&key));
                    }
                }
                Ok(map)
            }
        }
    )*};
}

maps! {
    <T> BTreeMap<String, T>;
    JsonObject;
}

impl<'de> Wire<'de> for Value {
    const EXPECTED: &'static str = "a JSON value";

    fn scalar(scalar: Scalar<'de>) -> Result<Self> {
        Ok(match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(value) => value.into(),
            Scalar::Number(number) => number.to_json(),
            Scalar::Text(text) => text.into(),
        })
    }

    fn list(items: &mut impl Items<'de>) -> Result<Self> {
        Vec::list(items).map(Self::Array)
    }

    fn object(entries: &mut impl Entries<'de>) -> Result<Self> {
        JsonObject::object(entries).map(Self::Object)
    }
}

macro_rules! always_valid {
    ($($type:ty),*) => {$(impl Validate for $type {})*};
}

always_valid!((), bool, String, NonZeroU64, Integer, super::Number);
always_valid!(Never);

impl Validate for Value {
    fn parts<'a>(&'a self, visit: Visit<'a, '_>) {
        let inner: &dyn Validate = match self {
            Self::Array(items) => items,
            Self::Object(members) => members,
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::String(_) => &(),
        };
        visit(Part::Json(self), inner);
    }
}

impl Validate for JsonObject {
    fn parts<'a>(&'a self, visit: Visit<'a, '_>) {
        self.iter().for_each(|(key, value)| visit(Part::Entry(key), value));
    }
}

impl<T: Validate> Validate for Option<T> {
    fn check(&self) -> Result<()> {
        self.as_ref().map_or(Ok(()), T::check)
    }

    fn parts<'a>(&'a self, visit: Visit<'a, '_>) {
        if let Some(value) = self {
            value.parts(visit);
        }
    }
}

impl<T: Validate> Validate for Box<T> {
    fn check(&self) -> Result<()> {
        T::check(self)
    }

    fn parts<'a>(&'a self, visit: Visit<'a, '_>) {
        T::parts(self, visit);
    }
}

impl<T: Validate> Validate for Vec<T> {
    fn check(&self) -> Result<()> {
        let mut items = self.iter().enumerate();
        items.try_for_each(|(index, item)| item.check().map_err(|error| error.within(index)))
    }

    fn parts<'a>(&'a self, visit: Visit<'a, '_>) {
        self.iter().enumerate().for_each(|(index, item)| visit(Part::Item(index), item));
    }
}

impl<T: Validate> Validate for BTreeMap<String, T> {
    fn check(&self) -> Result<()> {
        self.iter().try_for_each(|(key, value)| super::check_member(key, value))
    }

    fn parts<'a>(&'a self, visit: Visit<'a, '_>) {
        self.iter().for_each(|(key, value)| visit(Part::Entry(key), value));
    }
}
