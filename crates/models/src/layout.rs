//! Where things live in the cache. A change that older releases would misread needs a new version.
//!
//! ```text
//! v1/hub/OWNER--NAME/COMMIT/FILE      a verified file
//! v1/hub/OWNER--NAME/refs/KEY.json    what the hub said of a revision
//! v1/derived/KEY/FILE                 a file made from others
//! v1/derived/KEY/source.json          the repository or folder that those are in
//! ```
//!
//! Beside a file are `FILE.receipt`, `FILE.lock` and, until it is whole, `FILE.partial`. An empty
//! `FILE.damaged` stands for one that failed its checksum and was deleted, until it is replaced.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::bundle::{Bundle, Repo};
use crate::checksum::key;

const VERSION: &str = "v1";
pub(crate) const REFS: &str = "refs";
pub(crate) const SOURCE_NOTE: &str = "source.json";

pub(crate) struct Layout(PathBuf);

impl Layout {
    pub(crate) fn new(root: &Path) -> Self {
        Self(root.join(VERSION))
    }

    pub(crate) fn snapshot(&self, repo: &Repo, commit: &str) -> PathBuf {
        self.repo(repo).join(commit)
    }

    /// A bundle is known by its first file, so two voices from one branch may be at different commits.
    pub(crate) fn manifest(&self, repo: &Repo, bundle: &Bundle) -> PathBuf {
        let first = bundle.wanted.first().map(|wanted| &wanted.name);
        let name = key([&repo.revision].into_iter().chain(first));
        self.repo(repo).join(REFS).join(name).with_extension("json")
    }

    pub(crate) fn derived(&self, key: &str, name: &str) -> PathBuf {
        self.all_derived().join(key).join(name)
    }

    pub(crate) fn all_derived(&self) -> PathBuf {
        self.0.join("derived")
    }

    pub(crate) fn all_repos(&self) -> PathBuf {
        self.0.join("hub")
    }

    fn repo(&self, repo: &Repo) -> PathBuf {
        self.all_repos().join(repo.name.replace('/', "--"))
    }
}

pub(crate) fn partial(file: &Path) -> PathBuf {
    file.with_added_extension("partial")
}

pub(crate) fn lock(file: &Path) -> PathBuf {
    file.with_added_extension("lock")
}

pub(crate) fn receipt(file: &Path) -> PathBuf {
    file.with_added_extension("receipt")
}

pub(crate) fn damage_marker(file: &Path) -> PathBuf {
    file.with_added_extension("damaged")
}

/// Deletes a file and its receipt, if they are there. Its lock stays, since someone may hold it.
pub(crate) fn remove(file: &Path) -> Result<(), Error> {
    [file, &receipt(file)].into_iter().try_for_each(remove_if_present)
}

pub(crate) fn remove_if_present(path: &Path) -> Result<(), Error> {
    match fs_err::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error.into()),
        Ok(()) | Err(_) => Ok(()),
    }
}

/// None if there is no such folder.
pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries = fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>, Error>>()?;
    paths.sort();
    Ok(paths)
}

/// The size of a file, if there is one.
pub(crate) fn size(file: &Path) -> Option<u64> {
    file.metadata().ok().filter(std::fs::Metadata::is_file).map(|metadata| metadata.len())
}

/// Reads one of the store's own records. A damaged one counts as absent, and is written again.
pub(crate) fn read_record<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs_err::read(path).ok()?).ok()
}

/// Writes a record whole or not at all.
pub(crate) fn write_record(path: &Path, record: &impl Serialize) -> Result<(), Error> {
    let folder = path.parent().expect("a record is inside the cache");
    fs_err::create_dir_all(folder)?;
    // Made with the usual permissions, unlike a plain temporary file: a cache may be shared.
    let mut draft =
        tempfile::Builder::new().make_in(folder, |path| fs_err::File::create_new(path))?;
    draft.write_all(&serde_json::to_vec_pretty(record).expect("a record is plain data"))?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
