//! What typify has made, as the files of a crate or of a module.

use super::types::Types;
use crate::emit::rust::{Sources, TypeApi, of_items};
use crate::files::Files;

/// Names and structure come from the schemas, whatever the lints of the crate that gets them.
const ALLOWED: &str = "allow(dead_code, irrefutable_let_patterns, missing_docs, non_camel_case_types, \
    non_snake_case, unreachable_code, unreachable_pub, clippy::all, clippy::nursery, clippy::pedantic, \
    clippy::restriction, rustdoc::bare_urls)";

impl Types {
    pub(crate) fn api(&self) -> Vec<TypeApi> {
        of_items(&syn::parse_file(&self.code).expect("it was printed from a syntax tree").items)
    }

    pub(crate) fn sources(&self, notice: &str) -> Sources {
        let mut files = Files::default();
        let text = format!("// {notice}\n\n#![{ALLOWED}]\n\n{}", self.code);
        files.add_folder("src/generated", [("mod.rs".to_owned(), text)]);
        // The crate may have been in the other style.
        files.add_folder("src/generated/schemas", []);
        files.add_folder("src/runtime", []);
        let exports = "pub use self::generated::*;\n".to_owned();
        Sources { files, exports, dependencies: self.dependencies.clone() }
    }

    pub(crate) fn module(&self, notice: &str) -> String {
        format!(
            "// {notice}\n\n#[allow(unreachable_pub, unused_imports)]\npub use self::generated::*;\n\n\
             #[rustfmt::skip]\n#[{ALLOWED}]\nmod generated {{\n{}}}\n",
            self.code
        )
    }
}
