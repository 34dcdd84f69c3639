//! Maintainer commands: the contract generator and its checks.

mod api;
mod codegen;
pub mod compat;
mod emit;
mod files;
mod formula;
mod ir;
mod lower;
mod markdown;
mod names;
mod package;
mod reference;
mod refusal;
mod sample;
mod schema;
pub mod suite;

use std::path::PathBuf;

pub use api::TypeApi;
pub use codegen::Generated;
pub use files::{Drift, Files};
pub use refusal::{Place, Refusal};
pub use schema::Source;

/// The root of the repository.
pub fn workspace_root() -> PathBuf {
    // What Cargo says at run time stays right if the checkout was copied with its build folder.
    let running = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let running = running.filter(|package| package.with_file_name("xtask").is_dir());
    let mut root = running.unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    root.pop();
    root
}
