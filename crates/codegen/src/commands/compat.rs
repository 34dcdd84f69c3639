//! The `compat` subcommand.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgGroup, ValueEnum};

use super::common::{Flags, Host, missing, show};
use crate::compat::{self, Base, Class, Direction, Policy, Revision, Tree};

/// Classes each schema change as none, additive or breaking, and fails on breaking or undecided
#[derive(clap::Args)]
#[command(after_help = "Example: compat --schemas schemas --base main")]
#[command(group = ArgGroup::new("old").required(true).multiple(true))]
pub(crate) struct Compat {
    /// The new side, a file or a folder
    #[arg(long, value_name = "PATH")]
    schemas: Option<PathBuf>,
    /// Compare with this git revision, wherever the schemas were in it
    #[arg(long, value_name = "REV", group = "old")]
    base: Option<String>,
    /// Compare with this file or folder; with --base, as that revision has it
    #[arg(long, value_name = "PATH", group = "old")]
    base_dir: Option<PathBuf>,
    /// What has to keep working: old documents, old readers, or both. An operation's request is always judged
    /// backward, and its responses forward
    #[arg(long, value_enum, default_value = "backward")]
    direction: Direction,
    /// Let the breaks pass that this TOML file lists
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Also fail if an item of the generated Rust API is gone or different
    #[arg(long)]
    deny_api_changes: bool,
    /// How the report is printed
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For a terminal
    Text,
    /// Everything, as data
    Json,
    /// A release note
    Markdown,
    /// Annotations for a pull request, in GitHub Actions
    Github,
}

impl Format {
    /// GitHub wants paths from the top of the repository, and people want them from where they are.
    fn shown(self, folder: &Path) -> PathBuf {
        let shortened = match self {
            Self::Github => compat::top(folder).ok().zip(fs_err::canonicalize(folder).ok()),
            Self::Text | Self::Json | Self::Markdown => {
                std::env::current_dir().ok().zip(Some(folder.to_owned()))
            }
        };
        let rest =
            shortened.and_then(|(start, whole)| Some(whole.strip_prefix(start).ok()?.to_owned()));
        rest.unwrap_or_else(|| folder.to_owned())
    }
}

impl Compat {
    pub(super) fn run(self, host: &Host) -> Result<ExitCode> {
        let project = host.project.as_ref().filter(|_| self.schemas.is_none());
        let Some(path) = self.schemas.as_ref().or(project.map(|it| &it.schemas)) else {
            return Ok(missing(host, "compat", "--schemas"));
        };
        let options = self.flags.options(project)?;
        let mut policy = Policy { direction: self.direction, ..Policy::default() };
        if let Some(file) = &self.accept {
            policy.read_accepted(file)?;
        }
        if let Some(warning) = options.clone().migrate()? {
            eprintln!("warning: {warning}");
        }
        let mut new = Tree::at(path)?;
        let revision = self.base.as_ref().map(|name| Revision::open(&new, name)).transpose()?;
        let mut base = match (&revision, self.base_dir.as_deref()) {
            (Some(revision), former) => {
                let config = self.flags.config.as_ref().or(project.map(|it| &it.config));
                revision.base(&new, former, &options, config.map(PathBuf::as_path))?
            }
            (None, former) => {
                let former = former.expect("clap requires one of the two");
                if fs_err::canonicalize(former).ok() == fs_err::canonicalize(path).ok() {
                    eprintln!("warning: --base-dir and --schemas are the same path");
                }
                Base::at(former, &new, &options)?
            }
        };
        let mut report = base.compare(&new, &options, &policy)?;
        new.folder = self.format.shown(&new.folder);
        base.tree.folder = match (&revision, self.format) {
            (None, format) => format.shown(&base.tree.folder),
            (Some(_), Format::Github) => base.tree.folder,
            (Some(revision), format) => format.shown(&revision.top().join(&base.tree.folder)),
        };
        report.locate(|file| base.tree.path(file), |file| new.path(file));
        match self.format {
            Format::Text => show(&report)?,
            Format::Json => show(serde_json::to_string_pretty(&report)? + "\n")?,
            Format::Markdown => show(report.to_markdown())?,
            Format::Github => show(report.to_github(self.deny_api_changes))?,
        }
        report
            .unused
            .iter()
            .for_each(|entry| eprintln!("warning: `{entry}` is accepted, but it is not a break"));
        match report.class {
            Class::None | Class::Additive if report.api.is_empty() => return Ok(ExitCode::SUCCESS),
            Class::None | Class::Additive if !self.deny_api_changes => {
                eprintln!(
                    "warning: programs that use the types may not compile; --deny-api-changes makes that fail"
                );
                return Ok(ExitCode::SUCCESS);
            }
            Class::None | Class::Additive => eprintln!(
                "hint: keep the names and shapes that programs use, or release a new major version"
            ),
            Class::Undecided => {
                eprintln!(
                    "hint: what is not known to be safe fails; once you have checked it, list its id in a file for --accept"
                )
            }
            Class::Breaking => eprintln!(
                "hint: keep this schema as it was and add a new version, or list the break in a file for --accept"
            ),
        }
        Ok(ExitCode::FAILURE)
    }
}
