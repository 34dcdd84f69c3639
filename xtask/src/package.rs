//! A crate that stands on its own, around the code generated from any folder of schemas.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use quote::{format_ident, quote};

use crate::codegen::{Generated, NOTICE};
use crate::files::Files;
use crate::names::RUNTIME_EXPORTS;

macro_rules! runtime_files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../crates/contracts/src/runtime/", $name)))),*]
    };
}

const RUNTIME: [(&str, &str); 17] = runtime_files![
    "mod.rs",
    "buffer.rs",
    "builtin.rs",
    "document.rs",
    "error.rs",
    "extra.rs",
    "list.rs",
    "live.rs",
    "macros.rs",
    "number.rs",
    "reader.rs",
    "rules.rs",
    "tagged.rs",
    "text.rs",
    "token.rs",
    "wire.rs",
    "write.rs"
];

/// Support for the keywords that need another crate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Helper {
    Library,
    Pattern,
}

impl Helper {
    fn module(self) -> (&'static str, &'static str) {
        match self {
            Self::Library => ("library", include_str!("../templates/library.rs")),
            Self::Pattern => ("pattern", include_str!("../templates/pattern.rs")),
        }
    }

    fn dependency(self) -> &'static str {
        match self {
            Self::Library => "jsonschema = { version = \"0.65\", default-features = false }\n",
            Self::Pattern => "regress = \"0.12\"\n",
        }
    }
}

/// Names come from the schemas, in whatever script those were written.
pub(crate) const ALLOWED_LINTS: &str = "#![allow(confusable_idents, mixed_script_confusables, \
    non_camel_case_types, non_snake_case, uncommon_codepoints)]";

/// The manifest, and the hand-written code that generated code calls.
pub(crate) fn scaffold(name: &str, helpers: &[Helper], manifest_tail: &str) -> Files {
    let dependencies: String = helpers.iter().map(|helper| helper.dependency()).collect();
    let manifest = format!(
        "# {NOTICE}\n\n[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
         [dependencies]\n{dependencies}serde = {{ version = \"1\", features = [\"derive\"] }}\n\
         serde_json = {{ version = \"1\", features = [\"float_roundtrip\"] }}\n{manifest_tail}"
    );
    let copy =
        |name: String, text: &str| (name, format!("// {NOTICE}\n\n{}", text.replace("\r\n", "\n")));
    let mut files = Files::default();
    files.contents.insert("Cargo.toml".to_owned(), manifest);
    files.add_folder("src/runtime", RUNTIME.map(|(name, text)| copy(name.to_owned(), text)));

    let modules = helpers.iter().map(|helper| helper.module());
    let index: String = modules
        .clone()
        .map(|(name, _)| format!("mod {name};\npub(crate) use {name}::*;\n"))
        .collect();
    let index = (!helpers.is_empty()).then(|| copy("mod.rs".to_owned(), &index));
    files.add_folder(
        "src/keywords",
        modules.map(|(name, text)| copy(format!("{name}.rs"), text)).chain(index),
    );
    files
}

impl Generated {
    /// The files of a crate in the folder `out`, and named after it.
    pub fn package_files(&self, out: &Path) -> Result<Files> {
        let out = std::path::absolute(out)?;
        let out = out.canonicalize().unwrap_or(out);
        ensure_ours(&out)?;
        // Cargo refuses a package that lies inside a workspace without being a member of it.
        let root = crate::workspace_root();
        let is_stray = out.starts_with(&root) && out.parent() != Some(&root.join("crates"));
        let helpers = self.helpers();
        let mut files =
            scaffold(&package_name(&out)?, &helpers, if is_stray { "\n[workspace]\n" } else { "" });
        files.add_folder("src/generated", self.module_files());
        files.contents.insert("src/lib.rs".to_owned(), self.library_root(&helpers)?);
        Ok(files)
    }

    fn library_root(&self, helpers: &[Helper]) -> Result<String> {
        let exports = RUNTIME_EXPORTS.map(|name| {
            let (own, alias) = (format_ident!("{name}"), format_ident!("Runtime{name}"));
            let is_taken = self.program.definitions.values().any(|it| it.name == name);
            if is_taken { quote!(#own as #alias) } else { quote!(#own) }
        });
        let keywords = (!helpers.is_empty()).then(|| {
            quote!(
                mod keywords;
            )
        });
        let lints: proc_macro2::TokenStream =
            ALLOWED_LINTS.parse().ok().context("the lint list")?;
        let file = syn::parse2(quote! {
            //! Types that accept exactly the documents that their [`schemas`] do.
            #lints

            #[rustfmt::skip]
            mod generated;
            #keywords
            mod runtime;

            pub use generated::*;
            pub use runtime::{
                #(#exports,)* MAX_DEPTH, MAX_DOCUMENT_BYTES, MAX_VALUES, decode, decode_slice, non_empty_literal
            };
        })?;
        Ok(format!("// {NOTICE}\n\n{}", crate::emit::print(&file)))
    }
}

fn package_name(out: &Path) -> Result<String> {
    let folder = out.file_name().unwrap_or_default().to_string_lossy();
    let name = folder.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let name = name.trim_matches('-');
    ensure!(
        name.starts_with(|c: char| !c.is_ascii_digit()),
        "the package is named after the folder {}, so that name must start with a letter",
        out.display()
    );
    Ok(name.to_owned())
}

/// Refuses to write over a crate that somebody wrote by hand.
fn ensure_ours(out: &Path) -> Result<()> {
    let is_ours =
        |file| fs_err::read_to_string(out.join(file)).is_ok_and(|text| text.contains(NOTICE));
    let is_foreign = |file| out.join(file).exists() && !is_ours(file);
    let has_folders =
        ["generated", "keywords", "runtime"].iter().any(|it| out.join("src").join(it).exists());
    let is_marked = is_ours("Cargo.toml") || is_ours("src/lib.rs");
    ensure!(
        !is_foreign("Cargo.toml") && !is_foreign("src/lib.rs") && (is_marked || !has_folders),
        "{} holds a crate that was not generated, and it would be overwritten; choose another folder",
        out.display()
    );
    Ok(())
}
