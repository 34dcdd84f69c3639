//! The `compat` subcommand.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgGroup, ValueEnum};

use super::common::{Flags, Host, missing, show};
use crate::codegen::Generated;
use crate::compat::{self, Class, Direction, Policy};
use crate::schema::Input;

/// Classes each schema change as none, additive or breaking, and fails on breaking or undecided
#[derive(clap::Args)]
#[command(after_help = "Example: compat --schemas schemas --base main")]
#[command(group = ArgGroup::new("old").required(true))]
pub(crate) struct Compat {
    /// The new side, a file or a folder
    #[arg(long, value_name = "PATH")]
    schemas: Option<PathBuf>,
    /// Compare with the same path at this git revision
    #[arg(long, value_name = "REV", group = "old")]
    base: Option<String>,
    /// Compare with this file or folder
    #[arg(long, value_name = "PATH", group = "old")]
    base_dir: Option<PathBuf>,
    /// What has to keep working: old documents, old readers, or both
    #[arg(long, value_enum, default_value = "backward")]
    direction: Direction,
    /// Let the breaks pass that this TOML file lists
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Also fail if an item of the generated Rust API is gone or different
    #[arg(long)]
    deny_api_changes: bool,
    /// How the report is printed
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Compat {
    pub(super) fn run(self, host: &Host) -> Result<ExitCode> {
        let project = host.project.as_ref().filter(|_| self.schemas.is_none());
        let Some(path) = self.schemas.as_ref().or(project.map(|it| &it.schemas)) else {
            return Ok(missing(host, "compat", "--schemas"));
        };
        let options = self.flags.options(project)?;
        let mut policy = Policy { direction: self.direction, ..Policy::default() };
        if let Some(file) = &self.accept {
            policy.read_accepted(file)?;
        }
        if let Some(warning) = options.clone().migrate()? {
            eprintln!("warning: {warning}");
        }
        let new = Generated::new(Input::at(path)?, &options)?;
        let old = match &self.base_dir {
            Some(base) => Input::required(base),
            None => {
                compat::input_at(path, self.base.as_deref().expect("clap requires one of the two"))
            }
        };
        let old = old
            .and_then(|it| Generated::new(it, &options.for_base()))
            .context("can't use the base")?;
        let report = compat::compare_generated(&old, &new, &policy, path.is_file())?;
        match self.format {
            Format::Text => show(&report)?,
            Format::Json => show(serde_json::to_string_pretty(&report)? + "\n")?,
        }
        report
            .unused
            .iter()
            .for_each(|entry| eprintln!("warning: `{entry}` is accepted, but it is not a break"));
        match report.class {
            Class::None | Class::Additive if report.api.is_empty() => return Ok(ExitCode::SUCCESS),
            Class::None | Class::Additive if !self.deny_api_changes => {
                eprintln!(
                    "warning: programs that use the types may not compile; --deny-api-changes makes that fail"
                );
                return Ok(ExitCode::SUCCESS);
            }
            Class::None | Class::Additive => eprintln!(
                "hint: keep the names and shapes that programs use, or release a new major version"
            ),
            Class::Undecided => {
                eprintln!("hint: make the change in smaller steps, or treat it as a new version")
            }
            Class::Breaking => eprintln!(
                "hint: keep this schema as it was and add a new version, or list the break in a file for --accept"
            ),
        }
        Ok(ExitCode::FAILURE)
    }
}
