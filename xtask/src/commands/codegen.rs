//! `cargo xtask codegen`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use xtask::Drift;

use super::{generate, show};

/// Writes the contract types and their reference from `schemas/`, or a crate from any folder
#[derive(clap::Args)]
#[command(
    after_help = "Example: cargo xtask codegen --schemas ../shop/schemas --out ../shop/shop-types"
)]
pub(crate) struct Codegen {
    /// Write nothing; show the difference and fail if a file is stale, missing or orphaned
    #[arg(long)]
    check: bool,
    /// Read the *.schema.json files of this folder
    #[arg(long, value_name = "DIR", requires = "out")]
    schemas: Option<PathBuf>,
    /// Write a crate of its own into this folder, and name it after the folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Codegen {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let workspace = xtask::workspace_root();
        let generated = generate(self.schemas.as_ref().unwrap_or(&workspace.join("schemas")))?;
        let (files, root) = match &self.out {
            Some(out) => (generated.package_files(out)?, out),
            None => (generated.workspace_files()?, &workspace),
        };
        for place in generated.library_checks() {
            eprintln!(
                "note: {place} has no Rust shape, so the jsonschema crate checks it while decoding"
            );
        }
        if !self.check {
            for change in files.write(root)? {
                match change {
                    Drift::Missing(path) | Drift::Stale { path, .. } => eprintln!("wrote {path}"),
                    Drift::Orphaned(path) => eprintln!("removed {path}"),
                }
            }
            return Ok(ExitCode::SUCCESS);
        }

        let drift = files.drift(root)?;
        if drift.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
        drift.iter().try_for_each(|drift| show(format_args!("{drift}\n")))?;
        let option = |name, value: &Option<PathBuf>| {
            value.as_ref().map(|it| format!(" --{name} {}", it.display()))
        };
        let options: String = [option("schemas", &self.schemas), option("out", &self.out)]
            .into_iter()
            .flatten()
            .collect();
        eprintln!(
            "error: the generated files do not match the schemas\nhint: run `cargo xtask codegen{options}`"
        );
        Ok(ExitCode::FAILURE)
    }
}
