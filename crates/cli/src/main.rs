//! The `nearside` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    nearside_cli::main(std::env::args_os()).into()
}
