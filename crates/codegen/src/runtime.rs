//! The hand-written code that generated code calls. Each output gets the parts that it uses.

use std::collections::BTreeSet;

use crate::ir::Program;
use crate::module::Module;

/// Files of `runtime/` that are only of use together.
struct Part {
    files: &'static [(&'static str, &'static str)],
    /// What generated code says after `rt::` if it needs them. None if it always does.
    triggers: &'static [&'static str],
    /// What users see of them.
    exports: &'static [&'static str],
    dependency: Option<&'static str>,
}

macro_rules! files {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../runtime/", $name, ".rs")))),*]
    };
}

const fn part(
    files: &'static [(&str, &str)],
    triggers: &'static [&str],
    exports: &'static [&str],
) -> Part {
    Part { files, triggers, exports, dependency: None }
}

const PARTS: [Part; 16] = [
    part(
        files![
            "buffer", "builtin", "document", "error", "live", "macros", "number", "reader",
            "rules", "token", "wire"
        ],
        &[],
        &[
            "Contract",
            "Decode",
            "DecodeError",
            "Integer",
            "JsonObject",
            "MAX_DEPTH",
            "MAX_DOCUMENT_BYTES",
            "MAX_VALUES",
            "Never",
            "Number",
            "Schema",
            "decode",
            "decode_slice",
        ],
    ),
    part(files!["choice"], &["choice"], &[]),
    part(files!["defaults"], &["defaults"], &[]),
    part(files!["enumeration"], &["string_enum", "literal_enum"], &[]),
    part(files!["extra"], &["Extra"], &["Extra"]),
    part(files!["foreign"], &["foreign"], &[]),
    Part {
        dependency: Some(r#"jsonschema = { version = "0.65", default-features = false }"#),
        ..part(files!["library"], &["library"], &[])
    },
    part(files!["list"], &["NonEmptyVec"], &["NonEmptyVec"]),
    Part { dependency: Some(r#"indexmap = "2""#), ..part(files!["map"], &["Map"], &["Map"]) },
    part(files!["newtype"], &["newtype"], &[]),
    part(files!["order"], &["Order"], &[]),
    Part { dependency: Some(r#"regress = "0.12""#), ..part(files!["pattern"], &["pattern"], &[]) },
    part(files!["record", "write"], &["record"], &[]),
    part(files!["tagged"], &["Tagged"], &[]),
    part(files!["text"], &["NonEmptyString"], &["NonEmptyString"]),
    part(files!["variants"], &["variants"], &[]),
];

/// A macro is exported from the root of a crate, so only a whole crate can have it.
const TEXT_MACRO: Part = part(files!["text_macro"], &["NonEmptyString"], &["non_empty_literal"]);

const HEAD: &str = "\
//! What generated types are made of: checked leaves, and one-pass decoding on top of serde.

// No set of schemas needs every item, and the crate's own lints are not meant for this code.
#![allow(dead_code, unreachable_pub, unused_imports, unused_macros, clippy::nursery, clippy::pedantic, clippy::restriction)]
";

/// The runtime of one output.
pub(crate) struct Runtime {
    parts: Vec<&'static Part>,
    sorted_maps: bool,
    strict_integers: bool,
}

impl Runtime {
    /// What `code` needs. A string that looks like a use only costs a part too many.
    pub(crate) fn for_code<'a>(
        code: impl Iterator<Item = &'a str>,
        program: &Program,
        is_crate: bool,
    ) -> Self {
        let uses = code.flat_map(|text| text.split("rt::").skip(1));
        let mut used: BTreeSet<_> = uses
            .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
            .collect();
        let Program { sorted_maps, strict_integers, .. } = *program;
        used.extend((used.contains("Extra") && !sorted_maps).then_some("Map"));
        let parts = PARTS.iter().chain(is_crate.then_some(&TEXT_MACRO));
        let parts = parts.filter(|part| {
            part.triggers.is_empty() || part.triggers.iter().any(|it| used.contains(it))
        });
        Self { parts: parts.collect(), sorted_maps, strict_integers }
    }

    pub(crate) fn exports(&self) -> impl Iterator<Item = &'static str> {
        self.parts.iter().flat_map(|part| part.exports).copied()
    }

    /// Lines for `[dependencies]`.
    pub(crate) fn dependencies(&self) -> Vec<String> {
        let order = if self.sorted_maps { "" } else { r#", "preserve_order""# };
        let serde = [
            r#"serde = { version = "1", features = ["derive"] }"#.to_owned(),
            format!(r#"serde_json = {{ version = "1", features = ["float_roundtrip"{order}] }}"#),
        ];
        self.parts
            .iter()
            .filter_map(|part| part.dependency)
            .map(str::to_owned)
            .chain(serde)
            .collect()
    }

    pub(crate) fn module(&self) -> Module {
        let mut files: Vec<_> = self.parts.iter().flat_map(|part| part.files).collect();
        files.sort_unstable();
        let mut body: String =
            files.iter().map(|(name, _)| format!("pub use self::{name}::*;\n")).collect();
        body += "use super::runtime as rt;\n\n/// Whether `1.0` is no integer, as in draft 4.\n";
        body += &format!("const STRICT_INTEGERS: bool = {};\n", self.strict_integers);
        if self.sorted_maps || self.exports().any(|name| name == "Map") {
            let map =
                if self.sorted_maps { "std::collections::BTreeMap<String, T>" } else { "Map<T>" };
            body += "\n/// Where a struct keeps the members that are not fields.\n";
            body += &format!("pub(crate) type Members<T> = {map};\n");
        }
        let children =
            files.iter().map(|(name, text)| Module::new(name, text.replace("\r\n", "\n")));
        Module {
            head: HEAD.to_owned(),
            children: children.collect(),
            ..Module::new("runtime", body)
        }
    }
}
