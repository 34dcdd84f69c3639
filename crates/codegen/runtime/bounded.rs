//! Ways to make an integer that has nothing but bounds, and that can't fail when the program runs.

/// After the struct come its bounds, and how an `i128` between them becomes its `inner`.
macro_rules! bounded {
    ($name:ty; $min:literal, $max:literal, $(as $primitive:ident)? $(with $convert:path)?) => {
        impl $name {
            /// The least value.
            pub const MIN: Self = Self::of::<{ $min }>();

            /// The greatest value.
            pub const MAX: Self = Self::of::<{ $max }>();

            /// A constant, as in `of::<8>()`. One that is out of bounds does not compile.
            #[inline]
            pub const fn of<const VALUE: i128>() -> Self {
                const { assert!($min <= VALUE && VALUE <= $max, "the value is out of bounds") };
                Self { inner: $($convert)?(VALUE $(as $primitive)?) }
            }

            /// The valid value that is nearest to `value`.
            #[inline]
            pub fn saturating(value: impl ::std::convert::Into<rt::Integer>) -> Self {
                let value = value.into().get().clamp($min, $max);
                Self { inner: $($convert)?(value $(as $primitive)?) }
            }
        }
    };
}

pub(crate) use bounded;
