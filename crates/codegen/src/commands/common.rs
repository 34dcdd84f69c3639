//! What the subcommands share: their host, their flags and their output.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::codegen::Generated;
use crate::files::Files;
use crate::{Draft, Options, Style};

/// The program that has these subcommands.
pub struct Host {
    /// How users start it.
    pub command: &'static str,
    /// What it works on if no schemas are named.
    pub project: Option<Project>,
}

/// A Cargo workspace with schemas of its own.
pub struct Project {
    /// Its folder.
    pub root: PathBuf,
    /// The folder of its schemas.
    pub schemas: PathBuf,
    /// The file of options for them.
    pub config: PathBuf,
    /// The files that follow from the schemas, by their path below `root`.
    pub files: fn(&Generated) -> Result<Files>,
}

/// The options that can be given without a file.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading schemas")]
pub(super) struct Flags {
    /// Read options from this TOML file; flags override it
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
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
    /// Whose Rust types are meant [default: exact]
    #[arg(long, value_enum)]
    style: Option<Style>,
    /// As the key `api` of a stored file of options
    #[arg(long, hide = true, value_parser = 1..=2)]
    api: Option<i64>,
}

fn parse_map(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (url, path) = text.rsplit_once('=').ok_or("expected URL=PATH")?;
    Ok((url.to_owned(), path.into()))
}

impl Flags {
    /// The options for the schemas of `project`, or without one for any others.
    pub(super) fn options(&self, project: Option<&Project>) -> Result<Options> {
        self.over(project.map(|it| Options::read(&it.config)).transpose()?.unwrap_or_default())
    }

    /// `base` counts where neither a flag nor a file is given.
    pub(super) fn over(&self, base: Options) -> Result<Options> {
        let mut options = self.config.as_ref().map_or(Ok(base), Options::read)?;
        options.draft = self.draft.or(options.draft);
        options.style = self.style.unwrap_or(options.style);
        options.api = self.api.or(options.api);
        options.strict |= self.strict;
        options.assert_formats |= self.assert_formats;
        options.map.extend(self.map.iter().cloned());
        Ok(options)
    }
}

/// Ends as clap does for wrong usage.
pub(super) fn missing(host: &Host, subcommand: &str, arguments: &str) -> ExitCode {
    eprintln!("error: {arguments} must be given\nhint: run `{} {subcommand} --help`", host.command);
    ExitCode::from(2)
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub(super) fn show(text: impl std::fmt::Display) -> Result<()> {
    match write!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        Ok(()) | Err(_) => Ok(()),
    }
}
