//! What a caller asks the store for.

use std::fmt;
use std::path::PathBuf;

use crate::Error;
use crate::checksum::Checksum;

/// Where a model's files come from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Source(pub(crate) Origin);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    Hub(Repo),
    Folder(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Repo {
    pub(crate) name: String,
    pub(crate) revision: String,
}

impl Source {
    /// A hub repository (`owner/name`) at a commit, branch or tag.
    ///
    /// A branch or tag is resolved by the first fetch, and keeps meaning that commit afterwards.
    pub fn hub(repository: impl Into<String>, revision: impl Into<String>) -> Self {
        Self(Origin::Hub(Repo { name: repository.into(), revision: revision.into() }))
    }

    /// A folder that already holds the files. The store never writes to it.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self(Origin::Folder(path.into()))
    }
}

/// The repository's name, or the folder's path.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Origin::Hub(repo) => f.write_str(&repo.name),
            Origin::Folder(path) => path.display().fmt(f),
        }
    }
}

impl Repo {
    pub(crate) fn missing(&self, file: &str) -> Error {
        Error::Missing {
            file: file.to_owned(),
            location: format!("{} at revision {}", self.name, self.revision),
        }
    }

    fn validate(&self) -> Result<(), Error> {
        let Self { name, revision } = self;
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        if !plain || !is_relative(name) || name.matches('/').count() > 1 || name.contains("--") {
            return Err(Error::Invalid(format!(
                "{name:?} is not a hub repository: write it as owner/name"
            )));
        }
        if !is_relative(revision) {
            return Err(Error::Invalid(format!(
                "{revision:?} is not a commit, branch or tag of {name}"
            )));
        }
        Ok(())
    }
}

/// The files of one model or voice. Names are relative to the source, with `/` between folders.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub(crate) source: Source,
    pub(crate) wanted: Vec<FileSpec>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct FileSpec {
    pub(crate) name: String,
    pub(crate) requirement: Requirement,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Requirement {
    Pinned { size: u64, checksum: Checksum },
    Required,
    Optional,
    Safetensors,
}

impl Bundle {
    /// A bundle with no files yet.
    pub fn new(source: Source) -> Self {
        Self { source, wanted: Vec::new() }
    }

    /// Adds a file, which is verified by the size and checksum that the hub reports.
    #[must_use]
    pub fn file(self, name: impl Into<String>) -> Self {
        self.want(name, Requirement::Required)
    }

    /// Adds a file that the source may lack.
    #[must_use]
    pub fn optional(self, name: impl Into<String>) -> Self {
        self.want(name, Requirement::Optional)
    }

    /// Adds a file whose size and SHA-256 are known, so that the hub need not be trusted.
    /// The source's revision must be a full commit hash.
    #[must_use]
    pub fn pinned(self, name: impl Into<String>, size: u64, sha256: &str) -> Self {
        self.want(
            name,
            Requirement::Pinned { size, checksum: Checksum::Sha256(sha256.to_ascii_lowercase()) },
        )
    }

    /// Adds weights: the file `name`, or else the shards listed by `name.index.json`.
    #[must_use]
    pub fn safetensors(self, name: impl Into<String>) -> Self {
        self.want(name, Requirement::Safetensors)
    }

    /// Where the files come from.
    pub fn source(&self) -> &Source {
        &self.source
    }

    fn want(mut self, name: impl Into<String>, requirement: Requirement) -> Self {
        self.wanted.push(FileSpec { name: name.into(), requirement });
        self
    }

    /// Names end up in paths and URLs, so none may lead out of its folder.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        self.wanted.iter().try_for_each(|wanted| validate_name(&wanted.name))?;
        let Origin::Hub(repo) = &self.source.0 else { return Ok(()) };
        repo.validate()?;
        for FileSpec { name, requirement } in &self.wanted {
            if let Requirement::Pinned { checksum, .. } = requirement
                && !(checksum.is_well_formed() && is_commit(&repo.revision))
            {
                return Err(Error::Invalid(format!(
                    "pinning {name} takes a SHA-256 of 64 hexadecimal digits and a commit of 40"
                )));
            }
        }
        Ok(())
    }
}

pub(crate) fn validate_name(name: &str) -> Result<(), Error> {
    if is_relative(name) {
        return Ok(());
    }
    Err(Error::Invalid(format!("{name:?} is not the name of a file inside the model's folder")))
}

pub(crate) fn is_commit(revision: &str) -> bool {
    revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_relative(path: &str) -> bool {
    !path.contains(|c: char| c.is_control() || c == '\\' || c == ':')
        && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
