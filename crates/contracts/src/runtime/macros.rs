//! The impls that are the same for every generated type of a sort.
//!
//! Paths are written in full, because a schema may name a type `Result` or `String`.

/// Implements `Deserialize` for a type that implements `Wire`.
macro_rules! serde_entry {
    ($name:ty) => {
        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D>(source: D) -> ::std::result::Result<Self, D::Error>
            where
                D: ::serde::Deserializer<'de>,
            {
                $crate::runtime::deserialize(source)
            }
        }
    };
}

/// Implements `Wire` by reading an `$inner` and passing it to `$convert`.
macro_rules! read_via {
    (<$item:ident> $name:ty, $inner:ty, $convert:expr) => {
        $crate::runtime::read_via!(@[$item] $name, $inner, $convert);
    };
    (@[$($item:ident)?] $name:ty, $inner:ty, $convert:expr) => {
        impl<'de $(, $item: $crate::runtime::Wire<'de>)?> $crate::runtime::Wire<'de> for $name {
            const EXPECTED: &'static str = <$inner as $crate::runtime::Wire<'de>>::EXPECTED;

            #[inline]
            fn scalar(scalar: $crate::runtime::Scalar<'de>) -> $crate::runtime::Result<Self> {
                <$inner as $crate::runtime::Wire<'de>>::scalar(scalar).and_then($convert)
            }

            #[inline]
            fn list(items: &mut impl $crate::runtime::Items<'de>) -> $crate::runtime::Result<Self> {
                <$inner as $crate::runtime::Wire<'de>>::list(items).and_then($convert)
            }

            #[inline]
            fn object(
                entries: &mut impl $crate::runtime::Entries<'de>,
            ) -> $crate::runtime::Result<Self> {
                <$inner as $crate::runtime::Wire<'de>>::object(entries).and_then($convert)
            }
        }
    };
    ($name:ty, $inner:ty, $convert:expr) => {
        $crate::runtime::read_via!(@[] $name, $inner, $convert);
    };
}

/// Completes an enum that has `ALL`, `RULE` and `as_str`.
macro_rules! string_enum {
    ($name:ty) => {
        impl ::std::str::FromStr for $name {
            type Err = $crate::runtime::DecodeError;

            #[inline]
            fn from_str(text: &str) -> $crate::runtime::Result<Self> {
                let found = Self::ALL.iter().find(|value| value.as_str() == text);
                found.copied().ok_or_else(|| $crate::runtime::DecodeError::new(Self::RULE))
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error>
            where
                S: ::serde::Serializer,
            {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> $crate::runtime::Wire<'de> for $name {
            const EXPECTED: &'static str = "a string";

            #[inline]
            fn scalar(scalar: $crate::runtime::Scalar<'de>) -> $crate::runtime::Result<Self> {
                let $crate::runtime::Scalar::Text(text) = scalar else {
                    return Err(scalar.instead_of("a string"));
                };
                text.parse()
            }
        }

        impl $crate::runtime::Validate for $name {}
        $crate::runtime::serde_entry!($name);
    };
}

/// Completes an enum that has `ALL`, `RULE` and `literal`, and whose values are not all strings.
macro_rules! literal_enum {
    ($name:ty) => {
        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.literal(), f)
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error>
            where
                S: ::serde::Serializer,
            {
                ::serde::Serialize::serialize(&self.literal(), serializer)
            }
        }

        $crate::runtime::read_via!($name, $crate::runtime::Buffered<'de>, |json| {
            let found = Self::ALL.iter().find(|value| value.literal().matches(&json));
            found.copied().ok_or_else(|| $crate::runtime::DecodeError::new(Self::RULE))
        });

        impl $crate::runtime::Validate for $name {}
        $crate::runtime::serde_entry!($name);
    };
}

/// Completes a struct whose one field, `inner`, is what goes on the wire.
macro_rules! newtype {
    ($name:ty) => {
        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Debug::fmt(&self.inner, f)
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error>
            where
                S: ::serde::Serializer,
            {
                ::serde::Serialize::serialize(&self.inner, serializer)
            }
        }

        impl $crate::runtime::Validate for $name {
            fn check(&self) -> $crate::runtime::Result<()> {
                $crate::runtime::Validate::check(&self.inner)
            }
        }

        $crate::runtime::serde_entry!($name);
    };
}

pub(crate) use {literal_enum, newtype, read_via, serde_entry, string_enum};
