//! `cargo xtask bench`.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

/// Runs the benchmarks beside their peers, and prints the ratios
#[derive(clap::Args)]
#[command(after_help = "Example: cargo xtask bench decode plan")]
pub(crate) struct Bench {
    /// What to measure [default: all but llama-cpp]
    #[arg(value_name = "GROUP", value_parser = GROUPS)]
    groups: Vec<String>,
    /// For `codegen`: a file in the format of the JSON Schema Test Suite, to compare generators on
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
}

/// Known here too, so that a typing mistake does not have to wait for a release build.
const GROUPS: [&str; 21] = [
    "decode",
    "typescript",
    "python",
    "codegen",
    "plan",
    "stream",
    "litellm",
    "serve",
    "text",
    "text-large",
    "runtimes",
    "hybrids",
    "drafts",
    "llama-cpp",
    "prefix",
    "schema",
    "extract",
    "embed",
    "transcribe",
    "speech",
    "scale",
];

impl Bench {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(xtask::workspace_root().join("benches")).args(["run", "--release"]);
        if self.groups.iter().any(|group| group == "llama-cpp") {
            cargo.args(["--features", "llama-cpp"]);
        }
        cargo.arg("--").args(self.groups);
        if let Some(cases) = self.cases {
            cargo.arg("--cases").arg(std::path::absolute(cases)?);
        }
        let status = cargo.status().context("can't start cargo")?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_groups_are_those_of_the_benchmarks() {
        let source = include_str!("../../benches/src/main.rs");
        let body = source.split_once("enum Group {").unwrap().1.split_once('}').unwrap().0;
        let variants = body.lines().filter_map(|line| line.trim().strip_suffix(','));
        let variants = Vec::from_iter(variants.map(str::to_lowercase));
        assert_eq!(variants, super::GROUPS.map(|name| name.replace('-', "")));
    }
}
