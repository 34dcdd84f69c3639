//! The subcommands: their arguments, what they print, and their exit status.

mod codegen;
mod compat;
mod suite;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::codegen::{Generated, on_deep_stack};
use crate::files::Files;
use crate::{Api, Draft, Options};

/// The program that has these subcommands.
pub struct Host {
    /// How users start it.
    pub command: &'static str,
    /// What it works on if no schemas are named.
    pub project: Option<Project>,
}

/// A Cargo workspace with schemas of its own. They are read strictly.
pub struct Project {
    /// Its folder.
    pub root: PathBuf,
    /// The folder of its schemas.
    pub schemas: PathBuf,
    /// What its command gives unless told otherwise.
    pub api: Api,
    /// The files that follow from the schemas, by their path below `root`.
    pub files: fn(&Generated) -> Result<Files>,
}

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

/// The options that can be given without a file.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading schemas")]
struct Flags {
    /// Read options from this TOML file; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The draft of a schema that has no `$schema`: 4, 6, 7, 2019-09 or 2020-12
    #[arg(long)]
    draft: Option<Draft>,
    /// Refuse an unknown keyword, which is otherwise an annotation
    #[arg(long)]
    strict: bool,
    /// Find the documents whose address starts with URL at PATH, a file or a folder; may be repeated
    #[arg(long, value_name = "URL=PATH", value_parser = parse_map)]
    map: Vec<(String, PathBuf)>,
    /// Refuse a string that is not of its `format`
    #[arg(long)]
    assert_formats: bool,
    /// The rules for names and shapes: 1 or 2
    #[arg(long, value_name = "N")]
    api: Option<Api>,
}

fn parse_map(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (url, path) = text.rsplit_once('=').ok_or("expected URL=PATH")?;
    Ok((url.to_owned(), path.into()))
}

impl Flags {
    fn options(&self, host: &Host) -> Result<Options> {
        let api = host.project.as_ref().map(|it| it.api).unwrap_or_default();
        self.over(Options { api, ..Options::default() })
    }

    /// `base` counts where neither a flag nor a file is given.
    fn over(&self, base: Options) -> Result<Options> {
        let mut options = self.config.as_ref().map_or(Ok(base), Options::read)?;
        options.draft = self.draft.or(options.draft);
        options.api = self.api.unwrap_or(options.api);
        options.strict |= self.strict;
        options.assert_formats |= self.assert_formats;
        options.map.extend(self.map.iter().cloned());
        Ok(options)
    }
}

/// Ends as clap does for wrong usage.
fn missing(host: &Host, subcommand: &str, arguments: &str) -> ExitCode {
    eprintln!("error: {arguments} must be given\nhint: run `{} {subcommand} --help`", host.command);
    ExitCode::from(2)
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
fn show(text: impl std::fmt::Display) -> Result<()> {
    match write!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        Ok(()) | Err(_) => Ok(()),
    }
}
