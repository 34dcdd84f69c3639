//! The cache's files, grouped into what a person calls a model or a voice.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{CachedFile, Error, Store};

/// A language model or a voice in the cache, with all that was derived from it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CachedModel {
    /// A repository, `repository/FILE.gguf`, the folder that it was converted from, or a voice's name.
    pub name: String,
    /// Whether it is an ONNX voice.
    pub is_voice: bool,
    /// Its files, the largest first.
    pub files: Vec<CachedFile>,
}

impl CachedModel {
    /// The size of all its files.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    /// Whether a person means it by `name`, which may leave out the owner or be any path to its folder.
    pub fn is_called(&self, name: &str) -> bool {
        let folder: Option<PathBuf> = std::fs::canonicalize(name).ok();
        let short = self.name.split_once('/').map_or(&*self.name, |(_owner, rest)| rest);
        [&self.name, short].iter().any(|own| own.eq_ignore_ascii_case(name))
            || folder.is_some_and(|folder| folder == Path::new(&self.name))
    }
}

impl Store {
    /// What the cache holds, by name.
    pub fn models(&self) -> Result<Vec<CachedModel>, Error> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for file in self.contents()? {
            groups.entry(owner(&file)).or_default().push(file);
        }
        let models = groups.into_iter().map(|((is_voice, name), mut files)| {
            files.sort_by_key(|file| std::cmp::Reverse(file.bytes));
            CachedModel { name, is_voice, files }
        });
        Ok(models.collect())
    }
}

/// One repository may hold many voices, or many GGUF files that are each a model.
fn owner(file: &CachedFile) -> (bool, String) {
    let CachedFile { source, name, is_derived, .. } = file;
    let voice = name.strip_suffix(".json").unwrap_or(name).strip_suffix(".onnx");
    match (voice, name.strip_suffix(".gguf")) {
        _ if *is_derived => (false, source.clone()),
        (Some(stem), _) => (true, stem.rsplit('/').next().unwrap_or(stem).to_owned()),
        (_, Some(stem)) => (false, format!("{source}/{}.gguf", first_part(stem))),
        (None, None) => (false, source.clone()),
    }
}

/// `NAME-00002-of-00003` belongs to `NAME-00001-of-00003`.
fn first_part(stem: &str) -> String {
    let split =
        stem.rsplit_once("-of-").and_then(|(rest, total)| Some((rest.rsplit_once('-')?, total)));
    match split {
        Some(((name, part), total)) if part.len() == 5 && part.parse::<u32>().is_ok() => {
            format!("{name}-00001-of-{total}")
        }
        _ => stem.to_owned(),
    }
}
