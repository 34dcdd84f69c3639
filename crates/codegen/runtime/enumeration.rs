//! Enums of constants, from a table of their values.

/// Completes an enum whose values are strings. `$rule` says what a value must be.
macro_rules! string_enum {
    ($name:ty, $rule:literal; $($variant:ident = $text:literal,)*) => {
        impl $name {
            /// Every value, in the schema's order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The value as it is spelled on the wire.
            #[inline]
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = rt::DecodeError;

            #[inline]
            fn from_str(text: &str) -> rt::Result<Self> {
                match text {
                    $($text => Ok(Self::$variant),)*
                    _ => Err(rt::DecodeError::new($rule)),
                }
            }
        }

        impl ::std::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> rt::Wire<'de> for $name {
            const EXPECTED: &'static str = "a string";
            const IS_TEXT: bool = true;

            #[inline]
            fn scalar(scalar: rt::Scalar<'de>) -> rt::Result<Self> {
                let rt::Scalar::Text(text) = scalar else { return Err(scalar.instead_of("a string")) };
                text.parse()
            }
        }

        impl rt::Validate for $name {}
        rt::serde_entry!($name);
    };
}

/// Completes an enum whose values are not all strings.
macro_rules! literal_enum {
    ($name:ty, $rule:literal; $($variant:ident = $literal:expr,)*) => {
        impl $name {
            /// Every value, in the schema's order.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            const fn literal(self) -> rt::Literal {
                match self { $(Self::$variant => $literal,)* }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.literal(), f)
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                ::serde::Serialize::serialize(&self.literal(), serializer)
            }
        }

        rt::read_via!($name, rt::Buffered<'de>, |json| {
            let found = Self::ALL.iter().find(|value| value.literal().matches(&json));
            found.copied().ok_or_else(|| rt::DecodeError::new($rule))
        });

        impl rt::Validate for $name {}
        rt::serde_entry!($name);
    };
}

pub(crate) use {literal_enum, string_enum};
