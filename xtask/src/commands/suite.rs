//! `cargo xtask suite`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use xtask::suite::{self, Outcome};

use super::show;

/// Generates, builds and runs the groups of files in the JSON Schema Test Suite's format
#[derive(clap::Args)]
#[command(after_help = "Example: cargo xtask suite xtask/tests/cases")]
pub(crate) struct Suite {
    /// Files, or folders of *.json files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Suite {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let mut groups = Vec::new();
        for path in &self.paths {
            groups.extend(suite::read(path)?);
        }
        eprintln!("generating and building {} groups", groups.len());
        let (mut typed, mut checked, mut refused, mut wrong) = (0, 0, 0, 0);
        for (group, outcome) in groups.iter().zip(suite::run(&groups)?) {
            show(format_args!("{}: {outcome}\n", group.description))?;
            match outcome {
                Outcome::Typed => typed += 1,
                Outcome::Checked(_) => checked += 1,
                Outcome::Refused(_) => refused += 1,
                Outcome::Wrong(_) => wrong += 1,
            }
        }
        let (all, exact) = (groups.len(), typed + checked);
        show(format_args!(
            "{all} groups: {exact} exact ({typed} typed, {checked} checked by the library), \
             {refused} refused, {wrong} wrong\n"
        ))?;
        Ok(if wrong == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
