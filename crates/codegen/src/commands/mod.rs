//! The subcommands: their arguments, what they print, and their exit status.

mod codegen;
mod common;
mod compat;
mod suite;

use std::process::ExitCode;

pub use self::common::{Host, Project};
use crate::codegen::on_deep_stack;

/// A subcommand with its arguments.
#[derive(clap::Subcommand)]
#[allow(missing_docs, private_interfaces, reason = "each has the help of its arguments")]
pub enum Command {
    Codegen(codegen::Codegen),
    Compat(compat::Compat),
    Suite(suite::Suite),
}

impl Command {
    /// Runs it, and prints an error if there is one.
    pub fn run(self, host: &Host) -> ExitCode {
        let outcome = on_deep_stack(|| match self {
            Self::Codegen(codegen) => codegen.run(host),
            Self::Compat(compat) => compat.run(host),
            Self::Suite(suite) => suite.run(host),
        });
        outcome.unwrap_or_else(|error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        })
    }
}
