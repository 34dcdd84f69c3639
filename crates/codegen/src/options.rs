//! What a user can choose, in code or in a TOML file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::Context;
use serde::Deserialize;

use crate::schema::decode_text;
use crate::{Draft, Error};

/// How schemas are read, and what is made of them. Each field has the same name in the TOML file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The draft of a schema that has no `$schema`. Otherwise it is 2020-12, unless its keywords say not.
    pub draft: Option<Draft>,
    /// Refuses an unknown keyword, which is otherwise an annotation.
    pub strict: bool,
    /// Local copies of remote documents: the start of an address, and a file or a folder.
    pub map: BTreeMap<String, PathBuf>,
    /// The names and shapes to give.
    pub api: Api,
    /// Refuses a string that is not of its `format`, with the jsonschema crate.
    pub assert_formats: bool,
    /// The Rust type for strings of a `format`, such as `uuid::Uuid` for `uuid`.
    pub formats: BTreeMap<String, String>,
    /// Further derives for every type.
    pub derives: Vec<String>,
    /// Further derives, by the name of the type.
    pub derives_for: BTreeMap<String, Vec<String>>,
    /// New names, by `Type`, `Type.field` or `Type.Variant`.
    pub rename: BTreeMap<String, String>,
    /// Rust types to use in place of generated ones, by their name.
    pub replace: BTreeMap<String, String>,
    /// Further dependencies of a generated crate, as Cargo has them.
    pub(crate) dependencies: toml::Table,
}

impl Options {
    /// Reads a TOML file. The paths in `map` are taken from its folder.
    ///
    /// # Errors
    ///
    /// If it can't be read, or has a key or a value that is not known.
    pub fn read(file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        let parse = |bytes: Vec<u8>| anyhow::Ok(toml::from_str::<Self>(&decode_text(&bytes)?)?);
        let bytes = fs_err::read(file).map_err(|error| Error(error.into()))?;
        let mut options =
            parse(bytes).with_context(|| file.display().to_string()).map_err(Error)?;
        options.map.values_mut().for_each(|path| *path = file.with_file_name("").join(&path));
        Ok(options)
    }
}

/// A set of rules for names and shapes. One that has been released does not change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "u8")]
#[non_exhaustive]
pub enum Api {
    /// A type is named by its `title`, in one namespace, and maps are sorted.
    V1,
    /// A type is named by where it is defined, in a module for its file, and members keep their order.
    #[default]
    V2,
}

impl FromStr for Api {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "1" => Ok(Self::V1),
            "2" => Ok(Self::V2),
            _ => Err("expected 1 or 2"),
        }
    }
}

impl TryFrom<u8> for Api {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        number.to_string().parse()
    }
}
