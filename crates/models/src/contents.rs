//! What is in the cache, and taking it out.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::layout::{self, REFS, SOURCE_NOTE, children};
use crate::manifest::Manifest;
use crate::{Error, Store};

/// A file that was downloaded or derived, or the part of one that has arrived.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CachedFile {
    /// The hub repository or the folder that it came from. For a derived file of unknown origin,
    /// the name of its own folder.
    pub source: String,
    /// Its name within the source, or the name that it was derived as.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// Whether it was made on this device.
    pub is_derived: bool,
    /// False while, or since, its download or making was interrupted.
    pub is_whole: bool,
    /// The folder of its repository, or of all that is derived from the same inputs.
    root: PathBuf,
}

impl Store {
    /// Every file in the cache, but for the store's own records.
    pub(crate) fn contents(&self) -> Result<Vec<CachedFile>, Error> {
        let (layout, mut files) = (self.layout()?, Vec::new());
        // A derived folder may have no note, and is then known by the manifest that led to it.
        let mut sources = HashMap::new();
        for root in children(&layout.all_repos())? {
            let source = last_part(&root).replace("--", "/");
            for snapshot in children(&root)?.into_iter().filter(|it| !it.ends_with(REFS)) {
                files.extend(files_in(&snapshot, &root, &source, false)?);
            }
            let refs = children(&root.join(REFS))?;
            let manifests = refs.iter().filter_map(|path| layout::read_record::<Manifest>(path));
            sources.extend(manifests.map(|manifest| (manifest.fingerprint(), source.clone())));
        }
        for root in children(&layout.all_derived())? {
            let (key, noted) = (last_part(&root), layout::read_record(&root.join(SOURCE_NOTE)));
            let source = noted.or_else(|| sources.get(&key).cloned()).unwrap_or(key);
            files.extend(files_in(&root, &root, &source, true)?);
        }
        Ok(files)
    }

    /// Deletes files of the [`models`](Self::models), and the records of a repository once
    /// its last file is gone. A branch is then resolved anew by the next fetch.
    pub fn remove(&self, files: &[CachedFile]) -> Result<(), Error> {
        files.iter().try_for_each(|file| layout::remove(&file.path))?;
        let left = self.contents()?;
        for CachedFile { root, .. } in files {
            if root.exists() && left.iter().all(|file| file.root != *root) {
                fs_err::remove_dir_all(root)?;
            }
        }
        Ok(())
    }
}

fn files_in(
    folder: &Path,
    root: &Path,
    source: &str,
    is_derived: bool,
) -> Result<Vec<CachedFile>, Error> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let path = entry.map_err(std::io::Error::from)?.into_path();
        let parts = path.strip_prefix(folder).expect("the walk stays in its folder").iter();
        let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        let is_record = [".receipt", ".lock", ".damaged"].iter().any(|it| name.ends_with(it))
            || (is_derived && name == SOURCE_NOTE);
        if let (false, Some(bytes)) = (is_record, layout::size(&path)) {
            let unfinished = name.strip_suffix(".partial");
            files.push(CachedFile {
                source: source.to_owned(),
                name: unfinished.unwrap_or(&name).to_owned(),
                is_whole: unfinished.is_none(),
                path,
                bytes,
                is_derived,
                root: root.to_owned(),
            });
        }
    }
    Ok(files)
}

fn last_part(path: &Path) -> String {
    path.file_name().expect("an entry of a folder has a name").to_string_lossy().into_owned()
}
