//! The `cargo xtask` command line.

mod bench;

use std::process::ExitCode;

use clap::Parser;

/// Maintainer commands. Without `--schemas` they work on `schemas/`, with `crates/contracts/codegen.toml`.
///
/// Exit status: 0 passed, 1 a check failed or a schema was refused, 2 wrong usage.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    #[command(flatten)]
    Generator(nearside_codegen::unstable::Command),
    Bench(bench::Bench),
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Generator(command) => command.run(&xtask::host()),
        Command::Bench(bench) => bench.run().unwrap_or_else(|error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }),
    }
}
