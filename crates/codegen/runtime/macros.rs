//! The impls that are the same for many types.
//!
//! In every macro of the runtime, paths are written in full, because a schema may name a type `Result`
//! or `String`. Wherever one is used, `rt` has to name the runtime.

/// Implements `Deserialize` for a type that implements `Wire`.
macro_rules! serde_entry {
    ($name:ty) => {
        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D>(source: D) -> ::std::result::Result<Self, D::Error>
            where
                D: ::serde::Deserializer<'de>,
            {
                rt::deserialize(source)
            }
        }
    };
}

/// Implements `Wire` by reading an `$inner` and passing it to `$convert`.
macro_rules! read_via {
    (<$item:ident> $name:ty, $inner:ty, $convert:expr) => {
        rt::read_via!(@[$item] $name, $inner, $convert);
    };
    (@[$($item:ident)?] $name:ty, $inner:ty, $convert:expr) => {
        impl<'de $(, $item: rt::Wire<'de>)?> rt::Wire<'de> for $name {
            const EXPECTED: &'static str = <$inner as rt::Wire<'de>>::EXPECTED;
            // It does not ask `$inner`, which may hold `$name` itself.
            const STRICT_INTEGERS: bool = rt::STRICT_INTEGERS $(|| $item::STRICT_INTEGERS)?;
            const IS_TEXT: bool = <$inner as rt::Wire<'de>>::IS_TEXT;
            const OUTLINE: rt::Outline = <$inner as rt::Wire<'de>>::OUTLINE;

            #[inline]
            fn scalar(scalar: rt::Scalar<'de>) -> rt::Result<Self> {
                <$inner as rt::Wire<'de>>::scalar(scalar).and_then($convert)
            }

            #[inline]
            fn list(items: &mut impl rt::Items<'de>) -> rt::Result<Self> {
                <$inner as rt::Wire<'de>>::list(items).and_then($convert)
            }

            #[inline]
            fn object(
                entries: &mut impl rt::Entries<'de>,
            ) -> rt::Result<Self> {
                <$inner as rt::Wire<'de>>::object(entries).and_then($convert)
            }
        }
    };
    ($name:ty, $inner:ty, $convert:expr) => {
        rt::read_via!(@[] $name, $inner, $convert);
    };
}

pub(crate) use {read_via, serde_entry};
