//! Conversions into the strings that errors and events carry.

use std::any::Any;

use nearside_contracts::{NonEmptyString, non_empty};

/// For text that the engine has made itself.
///
/// # Panics
///
/// If the text is empty.
#[track_caller]
pub(crate) fn non_empty(text: impl Into<String>) -> NonEmptyString {
    NonEmptyString::new(text.into()).expect("the engine's own text is never empty")
}

/// For the reason that a provider or a host service gave, which may be empty.
pub(crate) fn reason(text: impl Into<String>) -> NonEmptyString {
    NonEmptyString::new(text.into()).unwrap_or_else(|_| non_empty!("no reason was given"))
}

/// Says that `who` panicked, and with what message.
pub(crate) fn panicked(who: &str, payload: &(dyn Any + Send)) -> String {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    match owned.or_else(|| payload.downcast_ref::<&str>().copied()) {
        Some(message) => format!("{who} panicked: {message}"),
        None => format!("{who} panicked"),
    }
}

/// An error's message, followed by those of its causes that it does not already quote.
pub(crate) fn chain(error: &(dyn std::error::Error + 'static)) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
