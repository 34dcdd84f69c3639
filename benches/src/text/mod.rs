//! Text from a model in the process.

mod chat;
#[cfg(feature = "llama-cpp")]
mod llama_cpp;
mod prefix;
mod schema;

#[cfg(feature = "llama-cpp")]
pub(crate) use self::llama_cpp::run as on_llama_cpp;
pub(crate) use self::prefix::run as prefix;
pub(crate) use self::schema::run as schema;

#[cfg(not(feature = "llama-cpp"))]
pub(crate) fn on_llama_cpp(
    _: &tokio::runtime::Runtime,
) -> anyhow::Result<Vec<crate::report::Table>> {
    anyhow::bail!("this build lacks the llama-cpp feature")
}
