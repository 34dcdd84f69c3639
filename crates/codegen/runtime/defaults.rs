//! Getters that fall back on a schema's `default`. The field stays absent, so a round trip adds nothing.

/// A line for each getter, with its field and the default as JSON.
macro_rules! defaults {
    ($name:ty; $($getter:ident: $ty:ty = $field:ident or $json:literal;)*) => {
        impl $name {$(
            #[doc = concat!("`", stringify!($field), "`, or the schema's default if it is absent.")]
            #[inline]
            #[allow(clippy::clone_on_copy, clippy::expect_used)]
            pub fn $getter(&self) -> $ty {
                let default = || rt::decode($json).expect("the generator has checked the default");
                self.$field.clone().unwrap_or_else(default)
            }
        )*}
    };
}

pub(crate) use defaults;
