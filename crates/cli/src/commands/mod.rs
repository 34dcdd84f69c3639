//! The subcommands, each with its arguments.

mod answer;
pub(crate) mod ask;
pub(crate) mod audit;
pub(crate) mod chat;
pub(crate) mod documents;
pub(crate) mod embed;
pub(crate) mod eval;
pub(crate) mod explain;
pub(crate) mod extract;
mod extraction;
mod inputs;
pub(crate) mod lists;
mod marked;
pub(crate) mod models;
pub(crate) mod prepare;
pub(crate) mod rerank;
pub(crate) mod run;
mod save;
mod schema;
mod search;
pub(crate) mod serve;
pub(crate) mod speak;
mod target;
pub(crate) mod transcribe;
