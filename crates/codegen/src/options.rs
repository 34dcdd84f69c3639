//! What a user can choose, in code or in a TOML file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::schema::read_toml;
use crate::{Draft, Error};

/// Whose Rust types are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Style {
    /// Types that accept exactly what the schemas do
    #[default]
    Exact,
    /// typify's plain serde types, which enforce less
    Typify,
}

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
    /// Whose Rust types are written. [`Style::Typify`] needs the feature `typify`.
    pub style: Style,
    /// Makes maps `BTreeMap`s, and writes a struct's members in the schema's order. That decodes faster and
    /// needs no indexmap, but a round trip no longer keeps the order of a document.
    pub sorted_maps: bool,
    /// A field or a variant that takes more than about this many bytes is boxed. Otherwise it is 1,024.
    pub max_inline_bytes: Option<usize>,
    /// Names a type by its `title` wherever it has one, ahead of its key in `$defs`.
    pub prefer_titles: bool,
    /// Keeps every integer in 64 bits, whatever its bounds and its `format`, so that a new bound changes no type.
    pub wide_integers: bool,
    /// Gives a required `enum` of one value a field and a type, so that a second value breaks no program.
    /// Otherwise it is a constant.
    pub growing_enums: bool,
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
    /// The name of a module beside a generated one, into which its runtime is written. Modules that name the
    /// same one share it. Otherwise each has a copy.
    pub runtime: Option<String>,
    /// How generated TypeScript files name each other.
    pub import_extension: ImportExtension,
    /// Further dependencies of a generated crate, as Cargo has them.
    pub(crate) dependencies: toml::Table,
    /// Stored files may have this key. See [`Self::migrate`].
    pub(crate) api: Option<i64>,
    /// Skips an option that names no type. The base of a comparison may be older than that type.
    #[serde(skip)]
    pub(crate) is_for_base: bool,
}

/// What the path in a TypeScript `import` ends in. Tools differ in what they can find.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum ImportExtension {
    /// For tsc, and most bundlers.
    #[default]
    Js,
    /// For running the files as they are, with Node or Deno.
    Ts,
    /// For a bundler that does not take `.js` to mean `.ts`.
    None,
}

impl Options {
    /// Reads a TOML file. The paths in `map` are taken from its folder.
    ///
    /// # Errors
    ///
    /// If it can't be read, or has a key or a value that is not known.
    pub fn read(file: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file.as_ref();
        let mut options: Self = read_toml(file).map_err(Error)?;
        options.map.values_mut().for_each(|path| *path = file.with_file_name("").join(&path));
        Ok(options)
    }

    /// For the exact types that are made beside typify's. Names in the options are then those of typify's.
    pub(crate) fn beside_typify(&self) -> Self {
        Self { dependencies: self.dependencies.clone(), ..Self::default() }
    }

    /// The options for the old side of a comparison.
    pub(crate) fn for_base(&self) -> Self {
        Self { is_for_base: true, ..self.clone() }
    }
}
