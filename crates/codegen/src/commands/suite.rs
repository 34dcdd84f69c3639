//! The `suite` subcommand.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::common::{Flags, Host, show};
use crate::language::Language;
use crate::suite::{Outcome, read_groups, run_groups_in};

/// Generates, builds and runs the groups of files in the JSON Schema Test Suite's format
#[derive(clap::Args)]
#[command(after_help = "Example: suite tests/draft7")]
pub(crate) struct Suite {
    /// Files, or folders of *.json files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// TypeScript needs tsc and node, and Python needs python3 with mypy and regress; TSC, NODE and PYTHON name others
    #[arg(long, value_enum, default_value_t)]
    lang: Language,
    #[command(flatten)]
    flags: Flags,
}

impl Suite {
    pub(super) fn run(self, host: &Host) -> Result<ExitCode> {
        let mut groups = Vec::new();
        for path in &self.paths {
            groups.extend(read_groups(path)?);
        }
        for group in &mut groups {
            group.options = self.flags.over(std::mem::take(&mut group.options))?;
        }
        eprintln!("generating and building {} groups", groups.len());
        let (mut typed, mut checked, mut refused, mut wrong) = (0, 0, 0, 0);
        let mut loose = 0;
        for (group, outcome) in groups.iter().zip(run_groups_in(
            self.lang,
            &groups,
            host.project.as_ref().map(|it| &*it.root),
        )?) {
            show(format_args!("{}: {outcome}\n", group.description))?;
            match outcome {
                Outcome::Exact { library, loose_members } => {
                    *(if library.is_empty() { &mut typed } else { &mut checked }) += 1;
                    loose += loose_members;
                }
                Outcome::Refused(_) => refused += 1,
                Outcome::Wrong(_) => wrong += 1,
            }
        }
        eprintln!("{loose} members are loose JSON although their schema has a shape");
        let (all, exact) = (groups.len(), typed + checked);
        show(format_args!(
            "{all} groups: {exact} exact ({typed} typed, {checked} checked by the library), \
             {refused} refused, {wrong} wrong\n"
        ))?;
        Ok(if wrong == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
