//! The old version of some schemas, as a git revision has it, wherever they were kept then.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;
use tempfile::TempDir;

use super::base::Base;
use super::commit::Commit;
use super::sentence::Sentence;
use super::tree::{Tree, stem, uncompared};
use crate::schema::{Source, decode_text, holds_schema};
use crate::{Draft, Options};

pub(crate) struct Revision {
    commit: Arc<Commit>,
    /// As the user gave it.
    name: String,
    /// Holds the local copies of remote documents as they were.
    copies: TempDir,
}

/// The options that decide which documents are valid.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Meaning {
    draft: Option<Draft>,
    assert_formats: bool,
    formats: BTreeMap<String, String>,
    map: BTreeMap<String, PathBuf>,
}

impl Revision {
    pub(crate) fn open(new: &Tree, name: &str) -> Result<Self> {
        let commit = Arc::new(Commit::open(&new.folder, name)?);
        Ok(Self { commit, name: name.to_owned(), copies: TempDir::new()? })
    }

    /// The top of the working tree, where the folders of its trees start.
    pub(crate) fn top(&self) -> &Path {
        &self.commit.top
    }

    /// The old version of `new`, which was at `former` if that is given. `config` is the file that
    /// `options` came from.
    pub(crate) fn base(
        &self,
        new: &Tree,
        former: Option<&Path>,
        options: &Options,
        config: Option<&Path>,
    ) -> Result<Base> {
        let commit = &self.commit;
        let path_of = |path: &Path| {
            commit
                .path_of(path)
                .with_context(|| format!("{} is not in the repository", path.display()))
        };
        let here = path_of(&new.folder)?;
        let roots: Vec<_> = new.input()?.roots.into_iter().map(|it| it.file).collect();
        let origins = std::cell::LazyCell::new(|| self.origins(&here, &roots));
        let mut tree = match (former, &new.only) {
            (Some(path), Some(_)) => self.file(&path_of(path)?),
            (Some(path), None) => self.folder(&path_of(path)?, false),
            (None, Some(file)) => self.file(&join(&here, file)),
            (None, None) => self.folder(&here, false),
        };
        let is_empty =
            |tree: &Tree| anyhow::Ok(tree.input().context("can't use the base")?.roots.is_empty());
        if former.is_none() && is_empty(&tree)? {
            let origins = origins.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
            match &new.only {
                Some(file) if let Some([origin]) = origins.get(file).map(Vec::as_slice) => {
                    tree = self.file(origin)
                }
                None if let Some(folder) = former_folder(origins) => {
                    tree = self.folder(&folder, true)
                }
                Some(_) | None => {}
            }
        }

        let mut obstacles = Vec::new();
        if is_empty(&tree)? {
            let path = new.path(new.only.as_deref().unwrap_or_default());
            let path = Some(path.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or(".");
            let template = "nothing was compared: `{}` has no schema at this path; check `--base`, or give the path that they had there with `--base-dir`";
            obstacles.push(uncompared(
                path,
                roots.first().map(String::as_str),
                Sentence::new(template, &[&self.name]),
            ));
        } else if new.only.is_none() {
            let known: Vec<_> = tree.files.iter().map(|it| stem(it)).collect();
            let (mut moved, folder) = (
                HashMap::new(),
                commit.path_of(&commit.top.join(&tree.folder)).unwrap_or_default(),
            );
            for file in roots.iter().filter(|it| !known.contains(&stem(it))) {
                let path = join(&here, file);
                let origins = origins.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
                let is_outside =
                    |it: &&String| !folder.is_empty() && !it.starts_with(&format!("{folder}/"));
                let outside: Vec<_> =
                    origins.get(file).into_iter().flatten().filter(is_outside).collect();
                let template = match outside[..] {
                    _ if commit.ignores(&path) => {
                        "the file was not compared: git ignores it, so `{}` does not have it"
                    }
                    _ if commit
                        .absent_submodules
                        .iter()
                        .any(|it| path.starts_with(&format!("{it}/"))) =>
                    {
                        "the file was not compared: this clone lacks the commit that its submodule had in `{}`"
                    }
                    [] => continue,
                    [origin] => {
                        let extension = origin.rsplit('.').next().unwrap_or_default();
                        let name = file.rsplit_once('.').map_or(file.as_str(), |(name, _)| name);
                        moved.insert(format!("{name}.{extension}"), origin.clone());
                        continue;
                    }
                    _ => "the file was not compared: it may have been any of several in `{}`",
                };
                obstacles.push(uncompared(
                    file,
                    Some(file),
                    Sentence::new(template, &[&self.name]),
                ));
            }
            tree.files.extend(moved.keys().cloned());
            tree.files.sort();
            let (commit, read) = (Arc::clone(commit), tree.read);
            tree.read = Arc::new(move |file: &str| {
                moved.get(file).map_or_else(|| read(file), |it| commit.read(it))
            });
        }
        Ok(Base { tree, options: self.options(options, config)?, obstacles })
    }

    /// An empty tree if the commit does not have it.
    fn file(&self, path: &str) -> Tree {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Tree { only: self.commit.has(path).then(|| name.to_owned()), ..self.reader(folder) }
    }

    /// With `has_moved`, only the files that have left it.
    fn folder(&self, folder: &str, has_moved: bool) -> Tree {
        let mut all = self.commit.below(folder);
        all.retain(|file| !has_moved || !self.commit.top.join(folder).join(file).exists());
        let linked = all.iter().filter(|it| !self.commit.has(&join(folder, it))).flat_map(|link| {
            self.commit.below(&join(folder, link)).into_iter().map(move |file| join(link, &file))
        });
        let linked: Vec<_> = linked.collect();
        let (mut unlisted, files): (Vec<_>, _) =
            all.into_iter().partition(|it| format!("/{it}").contains("/."));
        unlisted.extend(linked);
        Tree { files, unlisted, ..self.reader(folder) }
    }

    fn reader(&self, folder: &str) -> Tree {
        let (commit, start) = (Arc::clone(&self.commit), folder.to_owned());
        let read = Arc::new(move |file: &str| commit.read(&join(&start, file)));
        Tree { folder: folder.into(), only: None, files: Vec::new(), unlisted: Vec::new(), read }
    }

    /// For each of the files in the folder `here`, the schemas of the commit that it may have been: the one
    /// that git says, or else those that are gone and whose paths end most like its own.
    fn origins(&self, here: &str, files: &[String]) -> Result<BTreeMap<String, Vec<String>>> {
        let (commit, renames) = (&self.commit, self.commit.renames()?);
        let mut gone = commit.below("");
        gone.retain(|it| Source::may_be_schema(it) && !commit.top.join(it).exists());
        let is_schema = |path: &str| {
            let json =
                commit.read(path).and_then(|bytes| Source::new(path, &bytes).ok()?.json().ok());
            path.contains(".schema.") || json.is_some_and(|it| holds_schema(&it))
        };
        let origins = files.iter().map(|file| {
            let (path, own) = (join(here, file), stem(&join(here, file)));
            let shared = |other: &str| {
                stem(other).rsplit('/').zip(own.rsplit('/')).take_while(|(a, b)| a == b).count()
            };
            let mut alike: Vec<_> =
                gone.iter().filter(|it| shared(it) > 0 && is_schema(it)).cloned().collect();
            let most = alike.iter().map(|it| shared(it)).max();
            alike.retain(|it| Some(shared(it)) == most);
            // Git goes by contents alone, and takes one small schema for another.
            let renamed = renames.get(&path).filter(|it| alike.is_empty() || alike.contains(it));
            (file.clone(), renamed.map_or(alike, |it| vec![it.clone()]))
        });
        Ok(origins.collect())
    }

    /// `options` with what the commit has for those that decide verdicts.
    fn options(&self, options: &Options, config: Option<&Path>) -> Result<Options> {
        let (commit, mut options) = (&self.commit, options.for_base());
        if let Some(config) = config
            && let Some(bytes) = commit.path_of(config).and_then(|path| commit.read(&path))
        {
            let parse = |bytes: &[u8]| anyhow::Ok(toml::from_str::<Meaning>(&decode_text(bytes)?)?);
            let then = parse(&bytes)
                .with_context(|| format!("{} in `{}`", config.display(), self.name))?;
            let now = parse(&fs_err::read(config)?)?;
            // What differs from the file comes from a flag, and holds for both versions.
            if options.draft == now.draft {
                options.draft = then.draft;
            }
            if options.assert_formats == now.assert_formats {
                options.assert_formats = then.assert_formats;
            }
            options.formats = then.formats;
            let beside = |path: &PathBuf| config.with_file_name("").join(path);
            for (url, path) in &then.map {
                if options.map.get(url).cloned() == now.map.get(url).map(beside) {
                    options.map.insert(url.clone(), beside(path));
                }
            }
        }
        for (at, path) in options.map.values_mut().enumerate() {
            let Some(own) = commit.path_of(path).filter(|it| commit.differs_at(it)) else {
                continue;
            };
            let mut copy = self.copies.path().join(at.to_string());
            let files = if commit.has(&own) {
                copy.push(path.file_name().unwrap_or_default());
                vec![(copy.clone(), own)]
            } else {
                commit.below(&own).iter().map(|it| (copy.join(it), join(&own, it))).collect()
            };
            for (target, source) in &files {
                fs_err::create_dir_all(target.parent().expect("it is in the folder of copies"))?;
                commit.read(source).map(|bytes| fs_err::write(target, bytes)).transpose()?;
            }
            *path = copy;
        }
        Ok(options)
    }
}

/// The folder that most of the files have come from.
fn former_folder(origins: &BTreeMap<String, Vec<String>>) -> Option<String> {
    let mut votes = BTreeMap::<_, usize>::new();
    for (file, origins) in origins {
        for origin in origins {
            let parts: Vec<_> = origin.split('/').collect();
            let depth = parts.len().saturating_sub(file.split('/').count());
            *votes.entry(parts[..depth].join("/")).or_default() += 1;
        }
    }
    let most = *votes.values().max()?;
    votes.retain(|_, count| *count == most);
    votes.pop_first().filter(|_| votes.is_empty()).map(|(folder, _)| folder)
}

fn join(folder: &str, file: &str) -> String {
    if folder.is_empty() { file.to_owned() } else { format!("{folder}/{file}") }
}
