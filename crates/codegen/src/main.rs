//! The `nearside-codegen` command.

use std::process::ExitCode;

use clap::Parser;
use nearside_codegen::unstable::{Command, Host};

/// Rust, TypeScript and Python types that accept exactly what a JSON Schema does.
///
/// Exit status: 0 passed, 1 a check failed or a schema was refused, 2 wrong usage.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    Arguments::parse().command.run(&Host { command: env!("CARGO_BIN_NAME"), project: None })
}
