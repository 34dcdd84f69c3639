//! Non-empty strings that are checked while compiling.

use super::NonEmptyString;

/// Makes a `NonEmptyString` from a constant. An empty one does not compile.
#[macro_export]
macro_rules! non_empty {
    ($text:expr) => {{
        const { assert!(!$text.is_empty(), "the string must not be empty") };
        $crate::non_empty_literal($text)
    }};
}

/// The second half of [`non_empty!`], which has done the check.
#[doc(hidden)]
pub fn non_empty_literal(text: &'static str) -> NonEmptyString {
    NonEmptyString(text.to_owned())
}
