//! Schema files as text.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::json::{Json, merged};

const SUFFIX: &str = ".schema.json";
const YAML: [&str; 2] = ["yaml", "yml"];
const ALL: [&str; 3] = ["json", "yaml", "yml"];

/// Gives the bytes of the file at a path from the folder, if there is one.
pub(crate) type Read = Box<dyn Fn(&str) -> Option<Vec<u8>> + Send + Sync>;

/// One schema file, whatever encoding and line endings it was saved with.
#[derive(Clone, Debug)]
pub struct Source {
    /// The path below the folder, with forward slashes.
    pub file: String,
    /// The text as JSON, with `\n` between lines.
    pub text: String,
}

impl Source {
    /// Decodes UTF-8, or UTF-16 that starts with a byte-order mark. YAML is turned into JSON.
    pub fn new(file: &str, bytes: &[u8]) -> Result<Self> {
        let mut text = decode_text(bytes).context(file.to_owned())?;
        if is_yaml(file) {
            let Json(json) = serde_norway::from_str(&text)
                .with_context(|| format!("{file} is not valid YAML"))?;
            text = serde_json::to_string_pretty(&merged(json))? + "\n";
        }
        Ok(Self { file: file.to_owned(), text })
    }

    pub(crate) fn json(&self) -> Result<Value> {
        ensure!(!self.text.trim().is_empty(), "{} is empty", self.file);
        serde_json::from_str(&self.text)
            .map(|Json(value)| value)
            .with_context(|| format!("{} is not valid JSON", self.file))
    }

    pub(crate) fn may_be_schema(file: &str) -> bool {
        stem(file, &ALL).is_some()
    }

    /// Whether a file of this name holds a schema.
    pub fn is_schema(file: &str) -> bool {
        file.ends_with(SUFFIX)
    }

    /// As [`Self::is_schema`], in YAML too.
    pub(super) fn is_called_schema(file: &str) -> bool {
        stem(file, &ALL).is_some_and(|stem| stem.ends_with(".schema"))
    }

    /// Every `*.schema.json` in and below `folder`, sorted by path.
    pub fn read_folder(folder: &Path) -> Result<Vec<Self>> {
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        let files = crate::files::list(folder)?.into_iter().filter(|file| Self::is_schema(file));
        files.map(|file| Self::new(&file, &fs_err::read(folder.join(&file))?)).collect()
    }

    /// The path without `.schema.json` or the like.
    pub fn name(&self) -> &str {
        stem(&self.file, &ALL)
            .map_or(&self.file, |stem| stem.strip_suffix(".schema").unwrap_or(stem))
    }

    /// As [`Self::name`], without the folders.
    pub(crate) fn stem(&self) -> &str {
        self.name().rsplit_once('/').map_or(self.name(), |(_, stem)| stem)
    }
}

pub(super) fn is_yaml(file: &str) -> bool {
    stem(file, &YAML).is_some()
}

/// The path without its extension, if that is one of these in any case.
fn stem<'a>(file: &'a str, extensions: &[&str]) -> Option<&'a str> {
    let (stem, own) = file.rsplit_once('.')?;
    extensions.iter().any(|it| it.eq_ignore_ascii_case(own)).then_some(stem)
}

/// The text of a file that a person saved.
pub(crate) fn decode_text(bytes: &[u8]) -> Result<String> {
    let (text, encoding, had_errors) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!had_errors, "the file is not valid {}; save it as UTF-8", encoding.name());
    ensure!(
        !text.contains('\0'),
        "the file has NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8"
    );
    Ok(text.replace("\r\n", "\n"))
}

/// Reads a TOML file that a person saved.
pub(crate) fn read_toml<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let parse = |bytes: Vec<u8>| anyhow::Ok(toml::from_str(&decode_text(&bytes)?)?);
    parse(fs_err::read(file)?).with_context(|| file.display().to_string())
}
