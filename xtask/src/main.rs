//! The `cargo xtask` command line.

mod commands;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;

/// Maintainer commands. Exit status: 0 passed, 1 a check failed or a schema was refused, 2 wrong usage.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    Codegen(commands::Codegen),
    Compat(commands::Compat),
    Suite(commands::Suite),
    Bench(commands::Bench),
}

/// The generator recurses along references, and a chain of them can be thousands long.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> Result<ExitCode> {
    let work = move || match command {
        Command::Codegen(codegen) => codegen.run(),
        Command::Compat(compat) => compat.run(),
        Command::Suite(suite) => suite.run(),
        Command::Bench(bench) => bench.run(),
    };
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?;
    worker.join().map_err(|_| anyhow!("the command panicked"))?
}
