//! The hand-written code that generated code calls. Each output gets the parts that it uses.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::module::Module;
use super::print::print_tokens;
use super::types::Types;

/// Files of `runtime/` that are only of use together.
struct Part {
    files: &'static [(&'static str, &'static str)],
    /// What generated code says after `rt::` if it needs them. None if it always does.
    triggers: &'static [&'static str],
    /// What users see of them.
    exports: &'static [&'static str],
    /// A crate, and what Cargo's manifest says of it.
    dependency: Option<(&'static str, &'static str)>,
    /// Whether a module has its own copy beside a shared runtime, which then does not need that crate.
    is_local: bool,
}

macro_rules! files {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../../runtime/", $name, ".rs")))),*]
    };
}

const fn part(
    files: &'static [(&str, &str)],
    triggers: &'static [&str],
    exports: &'static [&str],
) -> Part {
    Part { files, triggers, exports, dependency: None, is_local: false }
}

const PARTS: [Part; 20] = [
    part(
        files![
            "buffer", "builtin", "document", "error", "live", "macros", "number", "outline",
            "reader", "rules", "token", "wire"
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
    part(files!["bounded"], &["bounded"], &[]),
    part(files!["choice", "meant"], &["choice"], &[]),
    part(files!["collection"], &["collection"], &[]),
    part(files!["conversions"], &["conversions"], &[]),
    part(files!["defaults"], &["defaults"], &[]),
    part(files!["enumeration"], &["string_enum", "literal_enum"], &[]),
    part(files!["extra"], &["Extra"], &["Extra"]),
    part(files!["foreign"], &["foreign"], &[]),
    Part {
        dependency: Some(("jsonschema", r#"{ version = "0.65", default-features = false }"#)),
        is_local: true,
        ..part(files!["library"], &["library"], &[])
    },
    part(files!["list"], &["NonEmptyVec"], &["NonEmptyVec"]),
    Part { dependency: Some(("indexmap", r#""2""#)), ..part(files!["map"], &["Map"], &["Map"]) },
    part(files!["newtype"], &["newtype"], &[]),
    part(files!["order"], &["Order"], &[]),
    Part {
        dependency: Some(("regress", r#""0.12""#)),
        is_local: true,
        ..part(files!["pattern"], &["pattern"], &[])
    },
    part(files!["record", "write"], &["record"], &[]),
    part(files!["tagged"], &["Tagged"], &[]),
    part(files!["text"], &["NonEmptyString"], &["NonEmptyString"]),
    part(files!["tuple"], &["tuple"], &[]),
    part(files!["variants"], &["variants"], &[]),
];

/// A macro is exported from the root of a crate, so only a whole crate can have it.
const TEXT_MACRO: Part = part(files!["text_macro"], &["NonEmptyString"], &["non_empty_literal"]);

const HEAD: &str = "\
//! What generated types are made of: checked leaves, and one-pass decoding on top of serde.

// No set of schemas needs every item, and the crate's own lints are not meant for this code.
#![allow(dead_code, unreachable_pub, unused_imports, unused_macros, clippy::nursery, clippy::pedantic, clippy::restriction)]
";

/// The names that some code says after `rt::`.
#[derive(Default)]
pub(crate) struct Uses(BTreeSet<String>);

impl Uses {
    pub(super) fn note(&mut self, code: TokenStream) {
        let tokens: Vec<_> = code.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                self.note(group.stream());
            } else if let [
                TokenTree::Ident(module),
                TokenTree::Punct(_),
                TokenTree::Punct(_),
                TokenTree::Ident(name),
                ..,
            ] = &tokens[at..]
                && module == "rt"
            {
                self.0.insert(name.to_string());
            }
        }
    }
}

/// The runtime of one output.
pub(crate) struct Runtime {
    parts: Vec<&'static Part>,
    pub(super) sorted_maps: bool,
    strict_integers: bool,
}

impl Runtime {
    /// For code that has `uses`, and the settings of `types`.
    pub(crate) fn new<'a>(
        uses: impl IntoIterator<Item = &'a Uses>,
        types: &Types,
        is_crate: bool,
    ) -> Self {
        let mut used: BTreeSet<_> =
            uses.into_iter().flat_map(|it| &it.0).map(String::as_str).collect();
        let (sorted_maps, strict_integers) = (types.sorted_maps, types.program.strict_integers);
        used.extend((used.contains("Extra") && !sorted_maps).then_some("Map"));
        let parts = PARTS.iter().chain(is_crate.then_some(&TEXT_MACRO));
        let parts = parts.filter(|part| {
            part.triggers.is_empty() || part.triggers.iter().any(|it| used.contains(it))
        });
        Self { parts: parts.collect(), sorted_maps, strict_integers }
    }

    /// One that serves any module whose maps are like those of `types`.
    pub(super) fn shared(types: &Types) -> Self {
        let parts = PARTS.iter().filter(|part| !part.is_local);
        let parts = parts.filter(|part| !types.sorted_maps || !part.exports.contains(&"Map"));
        Self { parts: parts.collect(), sorted_maps: types.sorted_maps, strict_integers: false }
    }

    pub(crate) fn exports(&self) -> impl Iterator<Item = &'static str> {
        self.parts.iter().flat_map(|part| part.exports).copied()
    }

    /// Each crate, and what Cargo's manifest says of it.
    pub(super) fn dependencies(&self) -> Vec<(&'static str, String)> {
        let order = if self.sorted_maps { "" } else { r#", "preserve_order""# };
        let serde = [
            ("serde", r#"{ version = "1", features = ["derive"] }"#.to_owned()),
            (
                "serde_json",
                format!(r#"{{ version = "1", features = ["float_roundtrip"{order}] }}"#),
            ),
        ];
        let own = self.parts.iter().filter_map(|part| part.dependency);
        own.map(|(name, value)| (name, value.to_owned())).chain(serde).collect()
    }

    /// `items` go beside its own.
    pub(super) fn module_with(&self, items: &TokenStream) -> Module {
        let map = if self.sorted_maps {
            Some(quote!(std::collections::BTreeMap<String, T>))
        } else {
            self.exports().any(|name| name == "Map").then(|| quote!(Map<T>))
        };
        let map = map.into_iter();
        self.assemble(
            &self.parts,
            quote! {
                #(
                    /// Where a struct keeps the members that are not fields.
                    pub(crate) type Members<T> = #map;
                )*
                #items
            },
        )
    }

    pub(crate) fn module(&self) -> Module {
        self.module_with(&TokenStream::new())
    }

    /// What a module has in place of this runtime: `items`, which import a shared one, and what that lacks.
    pub(super) fn local_module(&self, items: TokenStream) -> Module {
        let parts: Vec<_> = self.parts.iter().copied().filter(|part| part.is_local).collect();
        self.assemble(&parts, items)
    }

    fn assemble(&self, parts: &[&Part], items: TokenStream) -> Module {
        let mut files: Vec<_> = parts.iter().flat_map(|part| part.files).collect();
        files.sort_unstable();
        let (names, strict) =
            (files.iter().map(|(name, _)| format_ident!("{name}")), self.strict_integers);
        let body = print_tokens(quote! {
            #(pub use self::#names::*;)*
            use super::runtime as rt;

            /// Whether `1.0` is no integer, as in draft 4.
            pub(crate) const STRICT_INTEGERS: bool = #strict;
            #items
        });
        // A checkout may have given the files other line endings.
        let children = files.iter().map(|(name, text)| {
            Module::new(name, text.lines().flat_map(|line| [line, "\n"]).collect())
        });
        Module {
            head: HEAD.to_owned(),
            children: children.collect(),
            ..Module::new("runtime", body)
        }
    }
}
