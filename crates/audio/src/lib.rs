//! What Nearside's speech providers share.

mod split;

pub use split::{is_silent, passages, sentences};
