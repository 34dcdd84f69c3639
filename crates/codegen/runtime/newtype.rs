//! Structs whose one field, `inner`, is what goes on the wire.

/// After the struct come how it is made (`checked` by its `rules`, the same and `ranged` between two
/// integers, or `plain`), with the parameter of `new`,
/// and how it is read (`integer`, `float`, `text`, or a `container` that derefs to a type).
macro_rules! newtype {
    (@checked $name:ty, $inner:ty, $input:ty $(, $convert:path)?) => {
        impl $name {
            /// Checks a value against the rules.
            #[inline]
            #[allow(clippy::useless_conversion)]
            pub fn new(value: $input) -> ::std::result::Result<Self, rt::DecodeError> {
                $(let value = $convert(value)?;)?
                <Self as ::std::convert::TryFrom<$inner>>::try_from(value.into())
            }
        }

        rt::newtype!(@try_from $name, $inner);
        rt::read_via!($name, $inner, Self::try_from);
    };
    (@ranged $name:ty, $inner:ty, $input:ty, $min:literal, $max:literal) => {
        impl $name {
            /// Checks a value against the rules.
            #[inline]
            #[allow(clippy::useless_conversion)]
            pub fn new(value: $input) -> ::std::result::Result<Self, rt::DecodeError> {
                let value: rt::Integer = value.into();
                <Self as ::std::convert::TryFrom<$inner>>::try_from(value.within($min, $max)?)
            }
        }

        rt::newtype!(@try_from $name, $inner);
        rt::read_via!($name, rt::Integer, |value| Self::try_from(value.within::<$inner>($min, $max)?));
    };
    (@try_from $name:ty, $inner:ty) => {
        impl ::std::convert::TryFrom<$inner> for $name {
            type Error = rt::DecodeError;

            #[inline]
            fn try_from(inner: $inner) -> rt::Result<Self> {
                let value = Self { inner };
                value.rules()?;
                Ok(value)
            }
        }
    };
    (@plain $name:ty, $inner:ty, $input:ty) => {
        impl $name {
            /// Wraps a value.
            #[inline]
            #[allow(clippy::useless_conversion)]
            pub fn new(value: $input) -> Self {
                Self { inner: value.into() }
            }
        }

        rt::read_via!($name, $inner, |inner| Ok(Self { inner }));
    };
    (@integer $name:ty, $inner:ty) => {
        impl $name {
            /// The value.
            #[inline]
            pub fn get(self) -> $inner {
                self.inner
            }
        }

        rt::newtype!(@display $name);
    };
    (@float $name:ty, $inner:ty) => {
        impl $name {
            /// The value.
            #[inline]
            pub fn get(self) -> f64 {
                self.inner.get()
            }
        }

        rt::newtype!(@display $name);
    };
    (@text $name:ty, $inner:ty) => {
        impl $name {
            /// The text.
            #[inline]
            pub fn as_str(&self) -> &str {
                &self.inner
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = rt::DecodeError;

            #[inline]
            fn from_str(text: &str) -> rt::Result<Self> {
                rt::Wire::scalar(rt::Scalar::Text(text.into()))
            }
        }

        impl ::std::convert::TryFrom<&str> for $name {
            type Error = rt::DecodeError;

            #[inline]
            fn try_from(text: &str) -> rt::Result<Self> {
                text.parse()
            }
        }

        rt::newtype!(@deref $name, str);
        rt::newtype!(@display $name);
    };
    (@container $name:ty, $inner:ty, $target:ty) => {
        impl $name {
            /// The value, free of the rules.
            #[inline]
            pub fn into_inner(self) -> $inner {
                self.inner
            }

            /// Checks, at every depth, the rules that the types can't enforce. A decoded value passes.
            #[inline]
            pub fn validate(&self) -> ::std::result::Result<(), rt::DecodeError> {
                rt::Validate::check(self)
            }
        }

        rt::newtype!(@deref $name, $target);
    };
    (@deref $name:ty, $target:ty) => {
        impl ::std::ops::Deref for $name {
            type Target = $target;

            #[inline]
            fn deref(&self) -> &$target {
                &self.inner
            }
        }
    };
    (@display $name:ty) => {
        impl ::std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.inner, f)
            }
        }
    };
    ($name:ty, $inner:ty; $made:ident($($input:tt)*) $read:ident$(($target:ty))?) => {
        rt::newtype!(@$made $name, $inner, $($input)*);
        rt::newtype!(@$read $name, $inner $(, $target)?);

        impl ::std::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Debug::fmt(&self.inner, f)
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                ::serde::Serialize::serialize(&self.inner, serializer)
            }
        }

        impl rt::Validate for $name {
            #[inline]
            fn check(&self) -> rt::Result<()> {
                rt::Validate::check(&self.inner)
            }

            #[inline]
            fn parts<'a>(&'a self, visit: rt::Visit<'a, '_>) {
                rt::Validate::parts(&self.inner, visit);
            }
        }

        rt::serde_entry!($name);
    };
}

pub(crate) use newtype;
