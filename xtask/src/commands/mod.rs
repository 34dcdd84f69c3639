//! The subcommands: their arguments, what they print, and their exit status.

mod bench;
mod codegen;
mod compat;
mod suite;

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use xtask::{Generated, Source};

pub(crate) use self::bench::Bench;
pub(crate) use self::codegen::Codegen;
pub(crate) use self::compat::Compat;
pub(crate) use self::suite::Suite;

fn generate(folder: &Path) -> Result<Generated> {
    let sources = Source::read_folder(folder)?;
    ensure!(!sources.is_empty(), "{} holds no *.schema.json file", folder.display());
    Generated::new(sources)
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
fn show(text: impl std::fmt::Display) -> Result<()> {
    match write!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        Ok(()) | Err(_) => Ok(()),
    }
}
