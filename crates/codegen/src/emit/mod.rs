//! From the neutral types of [`crate::ir`] to source code. Each language has its own names and runtime.

pub(crate) mod python;
pub(crate) mod rust;
pub(crate) mod script;
pub(crate) mod typescript;
