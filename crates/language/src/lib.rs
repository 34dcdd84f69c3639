//! Work on text with no model and no I/O: telling its language, cutting it into sentences, and writing
//! its numbers and abbreviations as the words that a reader would say.

mod detect;
mod minus;
mod normalize;
mod split;

pub use self::detect::detect_locale;
pub use self::minus::spell_minus;
pub use self::normalize::normalize;
pub use self::split::{is_silent, passages, passages_measured, sentences};
