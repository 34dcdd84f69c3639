//! typify's plain serde types, for whatever the loader reads.
//!
//! typify takes one draft 7 document, and panics or loops on much of that draft. So `translate` gives it one
//! in which references are local and `allOf` is merged, and which has only keywords that its types enforce.
//! Every keyword that is left out is reported. `layout` then runs typify.

#[cfg(feature = "typify")]
mod choices;
#[cfg(feature = "typify")]
mod layout;
#[cfg(feature = "typify")]
mod members;
#[cfg(feature = "typify")]
mod names;
mod output;
#[cfg(feature = "typify")]
mod scalars;
#[cfg(feature = "typify")]
mod settings;
#[cfg(feature = "typify")]
mod translate;
#[cfg(feature = "typify")]
mod translator;
mod types;

#[cfg(feature = "typify")]
pub(crate) use self::layout::lay_out;
pub(crate) use self::types::Types;

#[cfg(not(feature = "typify"))]
pub(crate) fn lay_out(
    _: &crate::schema::Model,
    _: &crate::Options,
    _: &[crate::Refusal],
) -> anyhow::Result<Types> {
    anyhow::bail!("the style `typify` needs the feature `typify` of nearside-codegen")
}
