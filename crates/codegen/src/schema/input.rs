//! Which files are generated from, and where those that they refer to are found.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use referencing::meta;
use serde_json::Value;
use url::Url;

use super::draft::OpenApi;
use super::source::Read;
use super::{Keyword, Role, Source};
use crate::Options;

/// The schemas to generate from, and the way to their neighbours.
pub struct Input {
    pub(crate) roots: Vec<Source>,
    pub(super) read: Arc<Read>,
}

impl From<Vec<Source>> for Input {
    fn from(roots: Vec<Source>) -> Self {
        Self { roots, read: Arc::new(Box::new(|_| None)) }
    }
}

impl Input {
    /// One file, or the schemas in and below a folder. If it has a `*.schema.json`, those are the files with
    /// such a name, in YAML too, and its OpenAPI documents. Otherwise they are all that hold a schema.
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

    pub(crate) fn among(only: Option<String>, files: Vec<String>, read: Read) -> Result<Self> {
        let source = |file: &str| {
            Source::new(file, &read(file).with_context(|| format!("{file} can't be read"))?)
        };
        let mut roots = Vec::from_iter(only.as_deref().map(source).transpose()?);
        let goes_by_name = files.iter().any(|file| Source::is_schema(file));
        for file in files.iter().filter(|file| Source::may_be_schema(file)) {
            let is_foreign = is_from_a_tool(file) && !Source::is_schema(file);
            if is_foreign {
                continue;
            }
            if Source::is_called_schema(file) {
                roots.push(source(file)?);
                continue;
            }
            let parsed = source(file).and_then(|source| Ok((source.json()?, source)));
            let (json, source) = match parsed {
                Ok(parsed) => parsed,
                // Beside schemas that say so in their names, it may be an example of what is not JSON.
                Err(_) if goes_by_name && !is_called_openapi(file) => continue,
                Err(error) => return Err(error),
            };
            if if goes_by_name { OpenApi::is_named_in(&json) } else { holds_schema(&json) } {
                roots.push(source);
            }
        }
        Ok(Self { roots, read: Arc::new(read) })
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
pub(crate) fn is_from_a_tool(file: &str) -> bool {
    ["/node_modules/", "/target/", "/src/generated/"]
        .iter()
        .any(|folder| format!("/{file}").contains(folder))
}

fn is_called_openapi(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    name.contains("openapi") || name.contains("swagger")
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
pub(crate) fn holds_schema(json: &Value) -> bool {
    let Value::Object(members) = json else { return false };
    if OpenApi::is_named_in(json) {
        return true;
    }
    // A parameter, in a file of its own.
    if json.get("in").is_some_and(Value::is_string) {
        return false;
    }
    if let Some(uri) = json.get("$schema").and_then(Value::as_str) {
        return uri.contains("schema#")
            || uri.ends_with("/schema")
            || json.get("properties").is_some();
    }
    let is_evidence = |name: &str| match Keyword::parse(name) {
        Some(Keyword::Type) => {
            json.get(name).is_some_and(|it| super::Kinds::parse(it) != super::Kinds::NONE)
        }
        Some(Keyword::Required) => !json[name].is_boolean(),
        Some(keyword) => keyword.validates() || keyword.role() == Role::Organises,
        None => false,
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
