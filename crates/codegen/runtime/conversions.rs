//! Making an enum of alternatives from a plain Rust value, which goes to the variant that decoding would pick.

use std::borrow::Cow;

use super::{Number, Result, Scalar, Wire};

/// A Rust value that is a JSON scalar.
pub(crate) trait Plain<'a>: Sized {
    fn scalar(self) -> Result<Scalar<'a>>;

    fn read<T: Wire<'a>>(self) -> Result<T> {
        T::scalar(self.scalar()?)
    }
}

macro_rules! plain {
    ($($($type:ty),* => |$value:ident| $scalar:expr;)*) => {$($(
        impl<'a> Plain<'a> for $type {
            #[inline]
            fn scalar(self) -> Result<Scalar<'a>> {
                let $value = self;
                Ok($scalar)
            }
        }
    )*)*};
}

plain! {
    &'a str, String => |text| Scalar::Text(Cow::from(text));
    i32, i64, u32, u64 => |integer| Scalar::Number(integer.into());
    f64 => |float| Scalar::Number(Number::new(float)?);
}

/// After the enum come the types of which it takes every value, those of which it takes some, and the
/// variant that an array of items or of members goes to.
macro_rules! conversions {
    (
        $name:ty; $(from($($total:ty),*))? $(try_from($($partial:ty),*))?
        $(items($list:ident, $item:ty))? $(members($map:ident, $value:ty))?
    ) => {
        $($(impl ::std::convert::From<$total> for $name {
            #[inline]
            #[allow(clippy::expect_used)]
            fn from(value: $total) -> Self {
                rt::Plain::read(value).expect("a variant takes every value of this type")
            }
        })*)?

        $($(impl ::std::convert::TryFrom<$partial> for $name {
            type Error = rt::DecodeError;

            #[inline]
            fn try_from(value: $partial) -> rt::Result<Self> {
                rt::Plain::read(value)
            }
        })*)?

        $(impl<T: ::std::convert::Into<$item>, const N: usize> ::std::convert::From<[T; N]> for $name {
            #[inline]
            fn from(items: [T; N]) -> Self {
                let items: [$item; N] = items.map(T::into);
                Self::$list(items.into())
            }
        })?

        $(impl<K, V, const N: usize> ::std::convert::From<[(K, V); N]> for $name
        where
            K: ::std::convert::Into<::std::string::String>,
            V: ::std::convert::Into<$value>,
        {
            #[inline]
            fn from(members: [(K, V); N]) -> Self {
                let members = members.map(|(key, value)| (key.into(), value.into()));
                Self::$map(::std::iter::FromIterator::<(::std::string::String, $value)>::from_iter(members))
            }
        })?
    };
}

pub(crate) use conversions;
