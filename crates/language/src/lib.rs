//! Work on text that speech needs, with no model and no I/O: telling a text's language, and writing
//! its numbers and abbreviations as the words that a reader would say.

mod detect;
mod minus;
mod normalize;

pub use self::detect::detect_locale;
pub use self::minus::spell_minus;
pub use self::normalize::normalize;
