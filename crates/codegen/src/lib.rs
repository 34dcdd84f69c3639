//! Rust, TypeScript and Python types that accept exactly the documents that a JSON Schema does, and lose nothing in a round trip.
//!
//! It reads drafts 4 to 2020-12, in JSON or YAML, Swagger 2 and OpenAPI 3. The output needs no part of this crate.
//! [`compat`] says what a change to the schemas breaks. The `nearside-codegen` command does both.
//!
//! In a build script:
//!
//! ```no_run
//! fn main() -> Result<(), nearside_codegen::Error> {
//!     nearside_codegen::build("schemas", "types.rs", &nearside_codegen::Options::default())
//! }
//! ```
//!
//! The crate then has `mod types { include!(concat!(env!("OUT_DIR"), "/types.rs")); }`. To commit the
//! code, and fail a test when it is out of date:
//!
//! ```no_run
//! use nearside_codegen::{Options, Output, generate};
//!
//! let code = generate("schemas", &Output::Module("src/types.rs".into()), &Options::read("codegen.toml")?)?;
//! assert_eq!(code.write()?, []);
//! # Ok::<(), nearside_codegen::Error>(())
//! ```

mod codegen;
#[cfg(feature = "cli")]
mod commands;
pub mod compat;
mod customise;
mod emit;
mod files;
mod formula;
mod ir;
#[cfg(feature = "cli")]
mod language;
mod lower;
mod markdown;
mod migration;
mod names;
mod options;
mod output;
mod package;
mod reference;
mod refusal;
mod sample;
mod schema;
#[cfg(feature = "cli")]
mod suite;
mod typify;

pub use files::Drift;
pub use options::{ImportExtension, Options, Style};
pub use output::{Code, Output, build, generate};
pub use refusal::{Error, Location, Refusal};
pub use schema::Draft;

/// The stages, for the command and for tests. Nothing here is stable.
#[doc(hidden)]
pub mod unstable {
    pub use crate::codegen::{Generated, notice};
    #[cfg(feature = "cli")]
    pub use crate::commands::{Command, Host, Project};
    pub use crate::compat::compare_generated;
    pub use crate::emit::rust::TypeApi;
    pub use crate::files::Files;
    #[cfg(feature = "cli")]
    pub use crate::language::Language;
    pub use crate::schema::{Input, Source};
    #[cfg(feature = "cli")]
    pub use crate::suite::{Group, Outcome, Test, read_groups, run_groups, run_groups_in};
}
