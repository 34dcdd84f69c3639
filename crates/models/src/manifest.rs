//! What a bundle comes to on the hub: one commit, and each file's size and checksum.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::bundle::{Bundle, FileSpec, Repo, Requirement, is_commit};
use crate::checksum::{Checksum, key};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) size: u64,
    pub(crate) checksum: Checksum,
}

impl Entry {
    pub(crate) fn verify(&self, actual: &Checksum) -> Result<(), Error> {
        if *actual == self.checksum {
            return Ok(());
        }
        Err(self.corrupt(format!("expected {}, got {actual}", self.checksum)))
    }

    pub(crate) fn corrupt(&self, cause: String) -> Error {
        Error::Corrupt { file: self.name.clone(), cause }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) commit: String,
    /// The files behind each name that was asked for: one, several shards, or none.
    pub(crate) files: BTreeMap<String, Vec<Entry>>,
}

impl Manifest {
    /// The bundle's manifest, if its pins and what the hub said earlier settle every file.
    pub(crate) fn offline(repo: &Repo, bundle: &Bundle, saved: Option<Self>) -> Option<Self> {
        let Self { commit, files: saved } =
            saved.unwrap_or_else(|| Self { commit: repo.revision.clone(), files: BTreeMap::new() });
        let known = |wanted: &FileSpec| {
            let entries = Self::pin(wanted).or_else(|| saved.get(&wanted.name).cloned())?;
            (wanted.requirement == Requirement::Optional || !entries.is_empty())
                .then(|| (wanted.name.clone(), entries))
        };
        let files = bundle.wanted.iter().map(known).collect::<Option<_>>()?;
        is_commit(&commit).then_some(Self { commit, files })
    }

    pub(crate) fn pin(FileSpec { name, requirement }: &FileSpec) -> Option<Vec<Entry>> {
        let Requirement::Pinned { size, checksum } = requirement else { return None };
        Some(vec![Entry { name: name.clone(), size: *size, checksum: checksum.clone() }])
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries_without(None)
    }

    /// All but those that stand for the bundle's file `excluded`.
    pub(crate) fn entries_without(&self, excluded: Option<&str>) -> impl Iterator<Item = &Entry> {
        self.files
            .iter()
            .filter(move |(name, _)| Some(name.as_str()) != excluded)
            .flat_map(|(_, it)| it)
    }

    /// Changes when a file does. It names the folder of what is derived from these files.
    pub(crate) fn fingerprint(&self) -> String {
        key(self.entries().map(|entry| format!("{} {}", entry.name, entry.checksum)))
    }

    pub(crate) fn size(&self) -> u64 {
        self.entries().fold(0, |total, entry| total.saturating_add(entry.size))
    }
}
