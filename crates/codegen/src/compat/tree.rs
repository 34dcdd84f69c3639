//! The files of two versions, and which of them are compared.
//!
//! The generator takes some files of a folder and leaves others. A comparison may not be silent about a
//! schema that has changed, so it takes more: any that has changed and is a schema in either version.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::outcome::{Outcome, Place};
use super::sentence::Sentence;
use crate::Location;
use crate::schema::{Input, Source, holds_schema, is_from_a_tool, split};

/// The extensions that people give to schemas, and that the generator does not take from a folder.
const OTHER_EXTENSIONS: [&str; 4] = ["json5", "jsonc", "jsonschema", "schema"];

type Read = dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync;

/// A file or a folder, on disk or in a commit.
#[derive(Clone)]
pub(crate) struct Tree {
    /// The folder, as a report shows it.
    pub(crate) folder: PathBuf,
    /// The file, if it is one.
    pub(super) only: Option<String>,
    /// For a folder: the files that the generator chooses from.
    pub(super) files: Vec<String>,
    /// For a folder: those that are hidden, or behind a link to another folder.
    pub(super) unlisted: Vec<String>,
    /// Gives the bytes of the file at a path from the folder.
    pub(super) read: Arc<Read>,
}

impl Tree {
    pub(crate) fn at(path: &Path) -> Result<Self> {
        let (folder, only) = split(path)?;
        let files = if only.is_some() { Vec::new() } else { crate::files::list(&folder)? };
        let root = folder.clone();
        let read = Arc::new(move |file: &str| fs_err::read(root.join(file)).ok());
        Ok(Self { folder, only, files, unlisted: Vec::new(), read })
    }

    /// The old version of `new`. If that is a file and `path` a folder, it is the same file in that folder.
    pub(crate) fn base_at(path: &Path, new: &Self) -> Result<Self> {
        let mut tree = Self::at(path)?;
        let roots = tree.input()?.roots;
        if roots.is_empty() && tree.only.is_none() {
            bail!("{} holds no schema in a JSON or YAML file", path.display());
        }
        match (&tree.only, &new.only) {
            (None, Some(wanted)) => {
                let same = tree.files.iter().find(|it| *it == wanted);
                let same = same.or(tree
                    .files
                    .iter()
                    .find(|it| stem(it) == stem(wanted) && Source::may_be_schema(it)));
                let only = same.or(roots.first().filter(|_| roots.len() == 1).map(|it| &it.file));
                let only = only.with_context(|| {
                    format!("{} has several schemas, and none is called {wanted}", path.display())
                })?;
                (tree.only, tree.files) = (Some(only.clone()), Vec::new());
            }
            (None, None) => {
                walk(path, "", &mut HashSet::new(), &mut tree.unlisted)?;
                tree.unlisted.retain(|it| tree.files.binary_search(it).is_err());
            }
            (Some(_), _) => {}
        }
        Ok(tree)
    }

    /// What the generator would take.
    pub(super) fn input(&self) -> Result<Input> {
        let read = Arc::clone(&self.read);
        Input::among(self.only.clone(), self.files.clone(), Box::new(move |file| read(file)))
    }

    /// The path of a file of this tree, with forward slashes.
    pub(crate) fn path(&self, file: &str) -> String {
        let folder = self.folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let path = if folder.is_empty() {
            file.to_owned()
        } else {
            format!("{}/{file}", folder.trim_end_matches('/'))
        };
        path.trim_start_matches("./").to_owned()
    }
}

/// Every file in and below `folder`, through links too, but for those of git and of package managers.
fn walk(
    folder: &Path,
    prefix: &str,
    seen: &mut HashSet<PathBuf>,
    found: &mut Vec<String>,
) -> Result<()> {
    let own = fs_err::canonicalize(folder)?;
    if folder.join("CACHEDIR.TAG").exists() || !seen.insert(own.clone()) {
        return Ok(());
    }
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !entry.path().is_dir() {
            found.push(format!("{prefix}{name}"));
        } else if name != ".git"
            && name != "node_modules"
            && !own.starts_with(fs_err::canonicalize(entry.path())?)
        {
            walk(&entry.path(), &format!("{prefix}{name}/"), seen, found)?;
        }
    }
    Ok(())
}

/// A path without `.schema.json` or the like.
pub(super) fn stem(file: &str) -> String {
    Source { file: file.to_owned(), text: String::new() }.name().to_owned()
}

/// An outcome that fails the check unless `name` is accepted.
pub(super) fn uncompared(name: &str, file: Option<&str>, reason: Sentence) -> Outcome {
    let place = file.map(|it| Place::at(&Location::root(it))).unwrap_or_default();
    Outcome { place, obstacles: vec![reason], ..Outcome::new(&Location::root(name)) }
}

/// The schemas of the old and the new version, and an outcome for each that has changed and can't be read.
pub(super) fn inputs(trees: [&Tree; 2]) -> Result<([Input; 2], Vec<Outcome>)> {
    let [old, new] = trees;
    let mut inputs = [old.input().context("can't use the base")?, new.input()?];
    let mut obstacles = Vec::new();
    let has = |input: &Input, file: &str| input.roots.iter().any(|it| it.file == file);
    for file in old.files.iter().chain(&old.unlisted) {
        let extension = file.rsplit_once('.').map(|(_, it)| it.to_lowercase()).unwrap_or_default();
        let is_copy =
            ["/node_modules/", "/src/generated/"].iter().any(|it| format!("/{file}").contains(it));
        let is_candidate = Source::may_be_schema(file) || OTHER_EXTENSIONS.contains(&&*extension);
        if !is_candidate || is_copy || inputs.iter().all(|it| has(it, file)) {
            continue;
        }
        // It may have been rewritten in another format.
        let rewritten =
            || new.files.iter().find(|it| stem(it) == stem(file) && !old.files.contains(it));
        let names =
            [file, if (new.read)(file).is_some() { file } else { rewritten().unwrap_or(file) }];
        let bytes = [0, 1].map(|side| (trees[side].read)(names[side]));
        let is_taken = [0, 1].map(|side| has(&inputs[side], names[side]));
        // What a tool or an editor has left in only one version was never a part of the contract.
        let is_aside = is_from_a_tool(file) || format!("/{file}").contains("/.");
        if is_taken == [false; 2] && (bytes[0] == bytes[1] || is_aside && bytes[1].is_none()) {
            continue;
        }
        let json =
            [0, 1].map(|side| Source::new(names[side], bytes[side].as_ref()?).ok()?.json().ok());
        if is_taken.contains(&true) || json.iter().flatten().any(is_schema) {
            for side in [0, 1].into_iter().filter(|side| !is_taken[*side]) {
                let source = bytes[side].as_ref().map(|bytes| Source::new(names[side], bytes));
                inputs[side].roots.extend(source.transpose()?);
            }
        } else if json[0].is_none()
            && bytes[0].as_ref().is_some_and(|it| looks_like_schema(file, it))
        {
            let reason = Sentence::new(
                "the file has changed, and was not compared because it is not valid JSON or YAML",
                &[],
            );
            obstacles.push(uncompared(file, bytes[1].is_some().then_some(names[1]), reason));
        }
    }
    Ok((inputs, obstacles))
}

/// Stricter than the generator, since the files that it left are mostly examples: an order has `items` too.
fn is_schema(json: &Value) -> bool {
    let names_draft = json
        .get("$schema")
        .and_then(Value::as_str)
        .is_some_and(|it| it.contains("json-schema.org"));
    let is_valid =
        || jsonschema::draft7::meta::is_valid(json) || jsonschema::draft4::meta::is_valid(json);
    holds_schema(json) && (names_draft || is_valid())
}

fn looks_like_schema(file: &str, bytes: &[u8]) -> bool {
    let (name, text) = (file.rsplit('/').next().unwrap_or(file), String::from_utf8_lossy(bytes));
    name.contains("schema")
        || ["json-schema.org", "\"properties\"", "properties:"].iter().any(|it| text.contains(it))
}
