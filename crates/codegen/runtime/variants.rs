//! Enums whose variants hold a value, from a table of those.

/// Writing, checking and converting. In brackets is the variant that stands for `null`, and after a
/// variant the type that converts to it.
macro_rules! variants {
    ($name:ty $(, checked($rules:ident))?; $([$null:ident])? $($variant:ident $(<= $from:ty)?;)*) => {
        impl $name {
            /// Checks, at every depth, the rules that the types can't enforce. A decoded value passes.
            #[inline]
            pub fn validate(&self) -> ::std::result::Result<(), rt::DecodeError> {
                rt::Validate::check(self)
            }
        }

        $($(
            impl ::std::convert::From<$from> for $name {
                #[inline]
                #[allow(clippy::useless_conversion)]
                fn from(value: $from) -> Self {
                    Self::$variant(value.into())
                }
            }
        )?)*

        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                match self {
                    $(Self::$null => serializer.serialize_unit(),)?
                    $(Self::$variant(value) => ::serde::Serialize::serialize(value, serializer),)*
                }
            }
        }

        impl rt::Validate for $name {
            #[inline]
            fn check(&self) -> rt::Result<()> {
                match self {
                    $(Self::$null => {})?
                    $(Self::$variant(value) => rt::Validate::check(value)?,)*
                }
                $(self.$rules()?;)?
                Ok(())
            }

            #[inline]
            fn parts<'a>(&'a self, visit: rt::Visit<'a, '_>) {
                match self {
                    $(Self::$null => {})?
                    $(Self::$variant(value) => rt::Validate::parts(value, visit),)*
                }
            }
        }

        rt::serde_entry!($name);
    };
}

/// Implements `Wire` for an enum with a variant for each JSON type, which the first token picks.
macro_rules! by_kind {
    (
        $name:ty, $expected:literal;
        $(null: $null:ident,)? $(boolean: $boolean:ident,)? $(number: $number:ident,)?
        $(string: $string:ident,)? $(array: $array:ident,)? $(object: $object:ident,)?
    ) => {
        impl<'de> rt::Wire<'de> for $name {
            const EXPECTED: &'static str = $expected;
            const STRICT_INTEGERS: bool = rt::STRICT_INTEGERS;

            #[inline]
            #[allow(unreachable_patterns, clippy::match_single_binding)]
            fn scalar(scalar: rt::Scalar<'de>) -> rt::Result<Self> {
                match scalar {
                    $(rt::Scalar::Null => Ok(Self::$null),)?
                    $(rt::Scalar::Bool(_) => rt::Wire::scalar(scalar).map(Self::$boolean),)?
                    $(rt::Scalar::Number(_) => rt::Wire::scalar(scalar).map(Self::$number),)?
                    $(rt::Scalar::Text(_) => rt::Wire::scalar(scalar).map(Self::$string),)?
                    _ => Err(scalar.instead_of($expected)),
                }
            }

            $(fn list(items: &mut impl rt::Items<'de>) -> rt::Result<Self> {
                rt::Wire::list(items).map(Self::$array)
            })?

            $(fn object(entries: &mut impl rt::Entries<'de>) -> rt::Result<Self> {
                rt::Wire::object(entries).map(Self::$object)
            })?
        }
    };
}

pub(crate) use {by_kind, variants};
