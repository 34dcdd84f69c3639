//! Puts the code of each type into the module of its file, and those into the `generated` module.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;

use super::docs::{self, doc};
use super::print::{Table, print};
use super::{Code, Emitter, foreign, one_line};
use crate::api::{self, TypeApi};
use crate::ir::{Alias, DefId, Root, Shape};
use crate::module::Module;

/// Names and structure come from the schemas, whatever the lints of the crate that gets them.
const ALLOWED: &str = "\
#![allow(deprecated, non_camel_case_types, non_snake_case, unreachable_pub, unused_imports)]
#![allow(clippy::all, clippy::nursery, clippy::pedantic, rustdoc::bare_urls)]
";

/// Where the text of a schema file goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Embedding {
    /// Into a file of its own, at [`embedded_path`].
    Beside,
    Inline,
}

/// Where the copy of a schema file goes, below the `generated` module.
pub(crate) fn embedded_path(root: &Root) -> String {
    format!("schemas/{}.json", root.module)
}

impl<'a> Emitter<'a> {
    /// The `generated` module. It expects the runtime beside it.
    pub(crate) fn generated(&self, embedding: Embedding) -> Module {
        let mut children = vec![Module::new("schemas", self.schemas(embedding)).public(true)];
        for (root, definitions) in self.program.by_file() {
            let mut blocks = vec!["use super::*;\n".to_owned()];
            for (id, _) in definitions {
                let Code { items, tables, .. } = self.code(id);
                let declaration = self.declaration(id);
                blocks.push(print(&self.parse(quote!(#declaration #items))));
                blocks.extend(tables.iter().map(Table::to_string));
            }
            blocks.push(print(&self.parse(self.file_items(root))));
            let mut module = Module::new(&root.module, blocks.join("\n")).public(true);
            module.head = print(&syn::File {
                attrs: docs::of_module(root),
                items: Vec::new(),
                shebang: None,
            });
            children.push(module);
        }
        let mut blocks = vec![print(&self.parse(self.index()))];
        blocks.extend(self.foreign().map(|table| table.to_string()));
        Module { head: ALLOWED.to_owned(), children, ..Module::new("generated", blocks.join("\n")) }
    }

    /// The public types of each file.
    pub(crate) fn api(&self) -> Vec<(&'a Root, Vec<TypeApi>)> {
        let files = self.program.by_file().into_iter().map(|(root, definitions)| {
            let types = definitions.into_iter().filter(|(_, it)| !it.hidden).map(|(id, _)| {
                let (declaration, Code { items, signatures, .. }) =
                    (self.declaration(id), self.code(id));
                quote!(#declaration #items #signatures)
            });
            let aliases = self.aliases(root);
            (root, api::of_items(&self.parse(quote!(#(#types)* #(#aliases)*)).items))
        });
        files.collect()
    }

    fn code(&self, id: DefId) -> Code {
        match &self.program[id].shape {
            Shape::Record(record) => self.record(id, record),
            Shape::Enum(constants) => self.enumeration(id, constants),
            Shape::Tagged(tagged) => self.tagged(id, tagged),
            Shape::Union(union) => self.union(id, union),
            Shape::Newtype(newtype) => self.newtype(id, newtype),
        }
    }

    fn parse(&self, tokens: TokenStream) -> syn::File {
        let mut file = syn::parse2(tokens).expect("the emitter writes valid Rust");
        (&mut &self.paths).visit_file_mut(&mut file);
        file
    }

    fn aliases(&self, root: &Root) -> impl Iterator<Item = TokenStream> {
        let own = self.program.aliases.iter().filter(|it| it.location.file == root.source.file);
        own.map(|alias @ Alias { name, ty, .. }| {
            let (docs, name, ty) =
                (docs::of_alias(alias), format_ident!("{name}"), self.paths.ty(ty));
            quote!(#(#docs)* pub type #name = #ty;)
        })
    }

    fn file_items(&self, root: &Root) -> TokenStream {
        let (name, file, constant) = (self.paths.of(root.id), root.source.name(), constant(root));
        let aliases = self.aliases(root);
        quote! {
            #(#aliases)*

            impl rt::Contract for #name {
                const NAME: &'static str = #file;
                const SCHEMA: &'static str = schemas::#constant;
            }
        }
    }

    fn schemas(&self, embedding: Embedding) -> String {
        let constants = self.program.roots.iter().map(|root| {
            let (docs, name) = (doc(&format!("`{}`", root.source.file)), constant(root));
            let (path, text) = (embedded_path(root), &root.source.text);
            let text = if embedding == Embedding::Beside {
                quote!(include_str!(#path))
            } else {
                quote!(#text)
            };
            quote!(#(#docs)* pub const #name: &str = #text;)
        });
        let types = self.program.roots.iter().map(|root| self.paths.of(root.id));
        print(&self.parse(quote! {
            //! The text of each schema file.

            use super::*;

            #(#constants)*

            /// Every schema file, in the order of their names.
            pub const ALL: &[rt::Schema] = &[#(rt::Schema::of::<#types>()),*];
        }))
    }

    /// A name that several files have means that of the first. An explicit import outranks the globs.
    fn index(&self) -> TokenStream {
        let modules = self.program.roots.iter().map(|root| format_ident!("{}", root.module));
        let shared = self.paths.shared_names().map(|(name, module)| {
            let (name, module) = (format_ident!("{name}"), format_ident!("{module}"));
            quote!(pub use self::#module::#name;)
        });
        quote! {
            use super::runtime as rt;
            #(pub use self::#modules::*;)*
            #(#shared)*
        }
    }

    fn foreign(&self) -> impl Iterator<Item = Table> {
        let own = self.program.foreign.iter().filter(|(path, _)| !foreign::is_built_in(path));
        own.map(|(path, replaced)| {
            // Within the index, the modules of the files are not one level up.
            let replaced = replaced.iter().flatten().map(|ty| {
                format!("{},", one_line(&self.paths.ty(ty)).replace("super::", "self::"))
            });
            Table::wrapped("foreign", one_line(&foreign::path(path)), replaced)
        })
    }
}

fn constant(root: &Root) -> syn::Ident {
    format_ident!("{}", root.module.to_uppercase())
}
