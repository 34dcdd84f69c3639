//! The `codegen` subcommand.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::common::{Flags, Host, missing, show};
use crate::codegen::{Generated, notice};
use crate::language::Language;
use crate::schema::Input;
use crate::{Code, Drift, Output};

/// Writes Rust, TypeScript or Python types for JSON Schemas and OpenAPI documents
#[derive(clap::Args)]
#[command(after_help = "Example: codegen --schemas cyclonedx-1.6 --out crates/bom")]
#[command(group = clap::ArgGroup::new("output"))]
pub(crate) struct Codegen {
    /// Read this file, or the schemas of this folder
    #[arg(long, value_name = "PATH", requires = "output")]
    schemas: Option<PathBuf>,
    /// The language to write
    #[arg(long, value_enum, default_value_t)]
    lang: Language,
    /// Write into this folder; a crate or a Python package is named after it
    #[arg(long, value_name = "DIR", group = "output")]
    out: Option<PathBuf>,
    /// Write one file, as a module of an existing crate
    #[arg(long, value_name = "FILE", group = "output")]
    module: Option<PathBuf>,
    /// Write the module's runtime beside it, as the module NAME, which others can share
    #[arg(long, value_name = "NAME", requires = "module", conflicts_with = "out")]
    runtime: Option<String>,
    /// Write nothing; show the difference and fail if a file is stale, missing or orphaned
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Codegen {
    pub(super) fn run(self, host: &Host) -> Result<ExitCode> {
        let Some(code) = self.code(host)? else {
            return Ok(missing(host, "codegen", "--schemas, and --out or --module"));
        };
        code.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));
        for location in code.library_checks().iter().filter(|it| !it.pointer.ends_with("/format")) {
            eprintln!(
                "note: {location} has no Rust shape, so the jsonschema crate checks it while decoding"
            );
        }
        for location in code.unenforced() {
            eprintln!("note: {location} is not enforced by typify's types");
        }
        if self.check {
            return check(&code, host);
        }
        let changes = code.write()?;
        for change in &changes {
            match change {
                Drift::Missing(path) | Drift::Stale { path, .. } => eprintln!("wrote {path}"),
                Drift::Orphaned(path) => eprintln!("removed {path}"),
            }
        }
        if !changes.is_empty() && !code.dependencies().is_empty() {
            eprintln!(
                "hint: {}",
                match self.lang {
                    Language::Rust => "the module's crate needs these under [dependencies]",
                    Language::TypeScript | Language::Python =>
                        "the package imports these, so install them with it",
                }
            );
            show(code.dependencies().join("\n") + "\n")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn code(&self, host: &Host) -> Result<Option<Code>> {
        anyhow::ensure!(
            self.lang == Language::Rust || self.out.is_some(),
            "TypeScript and Python are written into a folder; name it with --out"
        );
        let (schemas, project) = match (&self.schemas, &host.project) {
            (Some(schemas), _) => (schemas, None),
            (None, Some(project)) => (&project.schemas, Some(project)),
            (None, None) => return Ok(None),
        };
        let mut options = self.flags.options(project)?;
        options.runtime = self.runtime.clone().or(options.runtime);
        let generated = Generated::new(Input::required(schemas)?, &options)?;
        let notice = notice(&format!("{} codegen", host.command));
        let output = self
            .out
            .clone()
            .map(|it| self.lang.output(it))
            .or(self.module.clone().map(Output::Module));
        match (output, &host.project) {
            (Some(output), project) => {
                // Cargo refuses a package that lies inside a workspace without being a member of it.
                let out = self
                    .out
                    .as_ref()
                    .map(std::path::absolute)
                    .transpose()?
                    .map(|it| it.canonicalize().unwrap_or(it));
                let is_detached = project.as_ref().zip(out).is_some_and(|(it, out)| {
                    out.starts_with(&it.root) && out.parent() != Some(&it.root.join("crates"))
                });
                Code::new(&generated, &output, &notice, is_detached).map(Some)
            }
            (None, Some(_)) if generated.typify.is_some() => {
                anyhow::bail!("the style `typify` is written to --out or --module")
            }
            (None, Some(project)) => Ok(Some(Code {
                root: project.root.clone(),
                files: (project.files)(&generated)?,
                dependencies: Vec::new(),
                warnings: generated.warnings().to_vec(),
                library_checks: Vec::new(),
                unenforced: Vec::new(),
            })),
            (None, None) => Ok(None),
        }
    }
}

fn check(code: &Code, host: &Host) -> Result<ExitCode> {
    let drift = code.check()?;
    if drift.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    drift.iter().try_for_each(|drift| show(format_args!("{drift}\n")))?;
    let arguments = std::env::args_os().skip(1).filter(|it| it != "--check");
    let arguments: String = arguments.map(|it| format!(" {}", it.display())).collect();
    eprintln!(
        "error: the generated files do not match the schemas\nhint: run `{}{arguments}`",
        host.command
    );
    Ok(ExitCode::FAILURE)
}
