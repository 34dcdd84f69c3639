//! The store of model files.
//!
//! A [`Bundle`] names the files of one model and their [`Source`]: a repository on the Hugging Face
//! hub, or a folder. A [`Store`] says whether they are on this device, and fetches them if not.
//!
//! ```no_run
//! use nearside_models::{Bundle, Source, Store};
//!
//! # async fn example() -> Result<(), nearside_models::Error> {
//! let bundle = Bundle::new(Source::hub("HuggingFaceTB/SmolLM2-135M-Instruct", "main"))
//!     .file("config.json")
//!     .safetensors("model.safetensors");
//! let files = Store::from_env().fetch(&bundle, |p| eprintln!("{}/{}", p.done, p.total)).await?;
//! println!("{}", files.path("config.json").display());
//! # Ok(())
//! # }
//! ```
//!
//! A file gets its final name only once its checksum is right, so an interrupted download is never
//! mistaken for a model. Several processes may share one store. Dropping a future cancels its work,
//! and the next fetch resumes it. Once a bundle is there, nothing touches the network.

mod blocking;
mod bundle;
mod checksum;
mod contents;
mod derive;
mod download;
mod error;
mod files;
mod hf_home;
mod hub;
mod integrity;
mod layout;
mod listing;
mod lock;
mod manifest;
mod receipt;
mod resolve;
mod response;
mod shards;
mod store;

pub use bundle::{Bundle, Source};
pub use contents::CachedFile;
pub use derive::Draft;
pub use download::{Download, Progress};
pub use error::Error;
pub use files::Files;
pub use listing::CachedModel;
pub use store::Store;
