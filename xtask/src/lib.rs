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

use std::path::{Path, PathBuf};

pub use api::TypeApi;
pub use codegen::Generated;
pub use files::{Drift, Files};
pub use refusal::{Place, Refusal};
pub use schema::Source;

/// The root of the repository.
pub fn workspace_root() -> PathBuf {
    // Cargo sets the variable when it runs us, which stays right if the checkout was copied or moved.
    let package =
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    let package = Path::new(&package);
    package.parent().unwrap_or(package).to_owned()
}
