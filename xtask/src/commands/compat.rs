//! `cargo xtask compat`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ArgGroup;
use xtask::compat::{self, Class};
use xtask::{Generated, Source};

use super::{generate, show};

/// Classes each schema change as none, additive or breaking, and fails on breaking or undecided
#[derive(clap::Args)]
#[command(after_help = "Example: cargo xtask compat --base main")]
#[command(group = ArgGroup::new("old").required(true))]
pub(crate) struct Compat {
    /// Compare with the same folder at this git revision
    #[arg(long, value_name = "REV", group = "old")]
    base: Option<String>,
    /// Compare with this folder
    #[arg(long, value_name = "DIR", group = "old")]
    base_dir: Option<PathBuf>,
    /// The new side [default: schemas/]
    #[arg(long, value_name = "DIR")]
    schemas: Option<PathBuf>,
}

impl Compat {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let folder = self.schemas.unwrap_or_else(|| xtask::workspace_root().join("schemas"));
        let new = Generated::new(Source::read_folder(&folder)?)?;
        let old = match self.base_dir {
            Some(base) => generate(&base),
            None => {
                compat::sources_at(&folder, &self.base.unwrap_or_default()).and_then(Generated::new)
            }
        };
        let report = compat::compare(&old.context("can't use the base")?, &new)?;
        show(&report)?;
        match report.class() {
            Class::None | Class::Additive => return Ok(ExitCode::SUCCESS),
            Class::Undecided => {
                eprintln!("hint: make the change in smaller steps, or treat it as a new version")
            }
            Class::Breaking => eprintln!(
                "hint: keep this schema as it was, and add one with a new version in its `$id`"
            ),
        }
        Ok(ExitCode::FAILURE)
    }
}
