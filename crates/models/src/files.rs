//! A bundle's files on this device.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::bundle::{Bundle, FileSpec, Requirement};
use crate::checksum::key;
use crate::manifest::Manifest;
use crate::receipt::Stamp;
use crate::{Error, layout, shards};

/// The files of a [`Bundle`], all present on this device.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Files {
    dir: PathBuf,
    paths: BTreeMap<String, Vec<PathBuf>>,
    /// The repository or the folder, for people.
    pub(crate) source: String,
    /// Names the source. For the hub it does not depend on where the cache is, so that can move.
    pub(crate) identity: String,
    /// Changes when a file does.
    pub(crate) fingerprint: String,
}

impl Files {
    /// The folder that holds them.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The path of a file that the bundle requires.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// The path of an optional file, if the source has it.
    pub fn get(&self, name: &str) -> Option<PathBuf> {
        self.shards(name).first().cloned()
    }

    /// The one or several files behind weights that were added with [`Bundle::safetensors`].
    pub fn shards(&self, name: &str) -> &[PathBuf] {
        self.paths.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn in_cache(repository: &str, dir: PathBuf, manifest: &Manifest) -> Self {
        let paths = manifest.files.iter().map(|(name, entries)| {
            (name.clone(), entries.iter().map(|entry| dir.join(&entry.name)).collect())
        });
        let (source, fingerprint) = (repository.to_owned(), manifest.fingerprint());
        Self { paths: paths.collect(), dir, source, identity: fingerprint.clone(), fingerprint }
    }

    pub(crate) fn in_folder(folder: &Path, bundle: &Bundle) -> Result<Self, Error> {
        if matches!(folder.try_exists(), Ok(false)) {
            return Err(Error::Invalid(format!("the folder {} does not exist", folder.display())));
        }
        let dir = fs_err::canonicalize(folder)?;
        let mut paths = BTreeMap::new();
        let mut stamps = Vec::new();
        for wanted in &bundle.wanted {
            let found = look_up(&dir, wanted)?;
            for path in &found {
                let Stamp { size, modified_ns, .. } = Stamp::of(path)?;
                stamps.push(format!("{} {size} {modified_ns}", path.display()));
            }
            paths.insert(wanted.name.clone(), found);
        }
        let identity = key([dir.as_os_str().as_encoded_bytes()]);
        Ok(Self {
            source: dir.display().to_string(),
            dir,
            paths,
            identity,
            fingerprint: key(stamps),
        })
    }
}

fn look_up(dir: &Path, FileSpec { name, requirement }: &FileSpec) -> Result<Vec<PathBuf>, Error> {
    let present = |name: &str| {
        let path = dir.join(name);
        let missing =
            || Error::Missing { file: name.to_owned(), location: dir.display().to_string() };
        layout::size(&path).map(|_| path).ok_or_else(missing)
    };
    match present(name) {
        Ok(path) => Ok(vec![path]),
        Err(_) if *requirement == Requirement::Optional => Ok(Vec::new()),
        Err(missing) if *requirement == Requirement::Safetensors => {
            let index = shards::index_name(name);
            let bytes = fs_err::read(present(&index).map_err(|_| missing)?)?;
            shards::parse(&index, &bytes)?.iter().map(|shard| present(shard)).collect()
        }
        Err(missing) => Err(missing),
    }
}
