//! Writes a set of generated files, or checks that the disk holds exactly them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use similar::TextDiff;

/// Files by their path below some root, with forward slashes.
#[derive(Default)]
pub struct Files {
    pub(crate) contents: BTreeMap<String, String>,
    /// Folders that hold generated files only. Anything else in them is an orphan.
    pub(crate) folders: BTreeSet<String>,
}

/// A way in which the disk differs from what the generator would write.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Drift {
    /// The file is not there.
    Missing(String),
    /// The file has other contents.
    Stale {
        /// Its path.
        path: String,
        /// What it holds.
        found: String,
        /// What it should hold.
        expected: String,
    },
    /// The generator no longer writes the file.
    Orphaned(String),
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(path) => write!(f, "missing: {path}"),
            Self::Stale { path, found, expected } => {
                // The shortest diff of two unrelated files takes minutes, and a longer one will do.
                let diff = TextDiff::configure()
                    .timeout(Duration::from_secs(2))
                    .diff_lines(found, expected);
                write!(f, "stale: {path}\n{}", diff.unified_diff().header("on disk", "generated"))
            }
            Self::Orphaned(path) => write!(f, "orphaned: {path}"),
        }
    }
}

impl Files {
    /// Adds files to a folder, in which anything else will be an orphan.
    pub fn add_folder(&mut self, folder: &str, files: impl IntoIterator<Item = (String, String)>) {
        self.contents
            .extend(files.into_iter().map(|(path, text)| (format!("{folder}/{path}"), text)));
        self.folders.insert(folder.to_owned());
    }

    /// Compares with the files below `root`. Line endings are git's business, and don't count.
    pub fn drift(&self, root: &Path) -> Result<Vec<Drift>> {
        let mut drift = Vec::new();
        for (path, expected) in &self.contents {
            let found = match fs_err::read(root.join(path)) {
                Ok(bytes) => String::from_utf8_lossy(&bytes).replace("\r\n", "\n"),
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    drift.push(Drift::Missing(path.clone()));
                    continue;
                }
                Err(error) => return Err(error.into()),
            };
            if found != *expected {
                drift.push(Drift::Stale { path: path.clone(), found, expected: expected.clone() });
            }
        }
        for folder in self.folders.iter().filter(|folder| root.join(folder).is_dir()) {
            let paths =
                list(&root.join(folder))?.into_iter().map(|path| format!("{folder}/{path}"));
            drift.extend(
                paths.filter(|path| !self.contents.contains_key(path)).map(Drift::Orphaned),
            );
        }
        Ok(drift)
    }

    /// Mends the drift, and returns it. A file that is already right is not touched.
    pub fn write(&self, root: &Path) -> Result<Vec<Drift>> {
        let drift = self.drift(root)?;
        for change in &drift {
            match change {
                Drift::Orphaned(path) => fs_err::remove_file(root.join(path))?,
                Drift::Missing(path) | Drift::Stale { path, .. } => {
                    let file = root.join(path);
                    fs_err::create_dir_all(file.parent().expect("a file has a folder"))?;
                    fs_err::write(file, &self.contents[path])?;
                }
            }
        }
        Ok(drift)
    }
}

/// The files in and below `folder`, sorted. Hidden ones belong to editors and tools.
pub(crate) fn list(folder: &Path) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        }
        if entry.file_type()?.is_dir() {
            found.extend(list(&entry.path())?.into_iter().map(|path| format!("{name}/{path}")));
        } else {
            found.push(name);
        }
    }
    found.sort();
    Ok(found)
}
