//! Which files are generated from, and where those that they refer to are found.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use percent_encoding::percent_decode_str;
use referencing::meta;
use serde_json::Value;
use url::Url;

use super::{Keyword, Role, Source};
use crate::Options;

/// Gives the bytes of the file at a path from the folder, if there is one.
pub(crate) type Read = Box<dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync>;

/// The schemas to generate from, and the way to their neighbours.
pub struct Input {
    pub(crate) roots: Vec<Source>,
    read: Read,
}

impl From<Vec<Source>> for Input {
    fn from(roots: Vec<Source>) -> Self {
        Self { roots, read: Box::new(|_| None) }
    }
}

impl Input {
    /// One file, or the schemas in and below a folder. Those are its `*.schema.json` if it has any, and
    /// otherwise every JSON and YAML file that holds a schema.
    pub fn at(path: &Path) -> Result<Self> {
        let (folder, only) = split(path)?;
        let files = if only.is_some() { Vec::new() } else { crate::files::list(&folder)? };
        Self::among(only, files, Box::new(move |file| fs_err::read(folder.join(file)).ok()))
    }

    /// As [`Self::at`], but there has to be a schema.
    pub(crate) fn required(path: &Path) -> Result<Self> {
        let input = Self::at(path)?;
        ensure!(
            !input.roots.is_empty(),
            "{} holds no schema in a JSON or YAML file",
            path.display()
        );
        Ok(input)
    }

    pub(crate) fn among(only: Option<String>, mut files: Vec<String>, read: Read) -> Result<Self> {
        let is_certain = only.is_some() || files.iter().any(|file| Source::is_schema(file));
        files.retain(|file| {
            if is_certain { Source::is_schema(file) } else { Source::may_be_schema(file) }
        });
        files.retain(|file| is_certain || !is_from_a_tool(file));
        let mut roots = Vec::new();
        for file in only.into_iter().chain(files) {
            let bytes = read(&file).ok_or_else(|| anyhow::anyhow!("{file} can't be read"))?;
            let source = Source::new(&file, &bytes)?;
            if is_certain || holds_schema(&source.json()?) {
                roots.push(source);
            }
        }
        Ok(Self { roots, read })
    }

    /// Puts the first version of a schema before the later ones: `order`, `order-v2`, `order-v10`.
    pub(crate) fn in_version_order(mut self) -> Self {
        self.roots.sort_by_cached_key(|source| {
            let runs =
                source.name().as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
            let width = |run: &[u8]| if run[0].is_ascii_digit() { run.len() } else { 0 };
            (
                is_in_version_folder(&source.file),
                runs.map(|run| (width(run), run.to_vec())).collect::<Vec<_>>(),
            )
        });
        self
    }

    /// The file at a path from the folder.
    pub(super) fn neighbour(&self, file: &str) -> Option<Result<Source>> {
        Some(Source::new(file, &(self.read)(file)?))
    }

    /// The local copy of a remote document, named after its address.
    pub(super) fn remote(url: &Url, options: &Options) -> Option<Result<Source>> {
        let address = url.as_str().split_once("://").map_or(url.as_str(), |(_, rest)| rest);
        let maps = options.map.iter().rev().filter_map(|(prefix, path)| {
            let rest =
                percent_decode_str(url.as_str().strip_prefix(prefix.as_str())?).decode_utf8_lossy();
            let rest = rest.trim_start_matches('/');
            let is_within = !rest.split(['/', '\\']).any(|part| part == "..");
            is_within.then(|| if rest.is_empty() { path.clone() } else { path.join(rest) })
        });
        if let Some(path) = maps.into_iter().find(|path| path.is_file()) {
            let source = fs_err::read(&path)
                .map_err(Into::into)
                .and_then(|bytes| Source::new(&path.to_string_lossy(), &bytes));
            return Some(source.map(|source| Source { file: address.to_owned(), ..source }));
        }
        let name = address.strip_prefix("json-schema.org/")?;
        let (_, schema) = META_SCHEMAS.iter().find(|(own, _)| *own == name)?;
        Some(Ok(Source { file: address.to_owned(), text: schema.to_string() }))
    }
}

/// Whether a tool has put the file there. This one copies the schemas into the crate that it writes.
fn is_from_a_tool(file: &str) -> bool {
    ["/node_modules/", "/target/", "/src/generated/"]
        .iter()
        .any(|folder| format!("/{file}").contains(folder))
}

/// Such as `v2/order.json`, which comes after `order.json` wherever the alphabet would put it.
fn is_in_version_folder(file: &str) -> bool {
    let is_version =
        |folder: &str| folder.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    file.split('/').rev().skip(1).any(is_version)
}

/// The folder, and the name of the file if the path is one.
pub(crate) fn split(path: &Path) -> Result<(PathBuf, Option<String>)> {
    if path.is_dir() {
        return Ok((path.to_owned(), None));
    }
    ensure!(path.is_file(), "{} is not a folder or a file", path.display());
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Ok((folder.to_owned(), path.file_name().map(|name| name.to_string_lossy().into_owned())))
}

/// Examples and `package.json` lie among schemas, and may have a `type` or a `$schema` too.
fn holds_schema(json: &Value) -> bool {
    let Value::Object(members) = json else { return false };
    if let Some(uri) = json.get("$schema").and_then(Value::as_str) {
        return uri.contains("schema#")
            || uri.ends_with("/schema")
            || json.get("properties").is_some();
    }
    let is_evidence = |name: &str| match Keyword::parse(name) {
        Some(Keyword::Type) => {
            json.get(name).is_some_and(|it| super::Kinds::parse(it) != super::Kinds::NONE)
        }
        Some(keyword) => keyword.validates() || keyword.role() == Role::Organises,
        None => name == "openapi",
    };
    members.keys().any(|name| is_evidence(name))
}

static META_SCHEMAS: [(&str, &LazyLock<Arc<Value>>); 19] = [
    ("draft-04/schema", &meta::DRAFT4),
    ("draft-06/schema", &meta::DRAFT6),
    ("draft-07/schema", &meta::DRAFT7),
    ("draft/2019-09/schema", &meta::DRAFT201909),
    ("draft/2019-09/meta/applicator", &meta::DRAFT201909_APPLICATOR),
    ("draft/2019-09/meta/content", &meta::DRAFT201909_CONTENT),
    ("draft/2019-09/meta/core", &meta::DRAFT201909_CORE),
    ("draft/2019-09/meta/format", &meta::DRAFT201909_FORMAT),
    ("draft/2019-09/meta/meta-data", &meta::DRAFT201909_META_DATA),
    ("draft/2019-09/meta/validation", &meta::DRAFT201909_VALIDATION),
    ("draft/2020-12/schema", &meta::DRAFT202012),
    ("draft/2020-12/meta/applicator", &meta::DRAFT202012_APPLICATOR),
    ("draft/2020-12/meta/content", &meta::DRAFT202012_CONTENT),
    ("draft/2020-12/meta/core", &meta::DRAFT202012_CORE),
    ("draft/2020-12/meta/format-annotation", &meta::DRAFT202012_FORMAT_ANNOTATION),
    ("draft/2020-12/meta/format-assertion", &meta::DRAFT202012_FORMAT_ASSERTION),
    ("draft/2020-12/meta/meta-data", &meta::DRAFT202012_META_DATA),
    ("draft/2020-12/meta/unevaluated", &meta::DRAFT202012_UNEVALUATED),
    ("draft/2020-12/meta/validation", &meta::DRAFT202012_VALIDATION),
];
