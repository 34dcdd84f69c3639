//! Puts the code of each type into the module of its file, and those into the `generated` module.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;

use super::api::{self, TypeApi};
use super::docs::{self, doc};
use super::emitter::{Code, Emitter};
use super::foreign;
use super::module::Module;
use super::print::{Table, print};
use super::runtime::Uses;
use super::types::Types;
use crate::ir::{Alias, DefId, Root, Shape};

/// Names and structure come from the schemas, whatever the lints of the crate that gets them.
const ALLOWED: &str = "\
#![allow(deprecated, non_camel_case_types, non_snake_case, unreachable_pub, unused_imports)]
#![allow(clippy::all, clippy::nursery, clippy::pedantic, rustdoc::bare_urls)]
";

/// Where the text of a schema file goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Embedding {
    /// Into a file of its own, at [`Types::embedded_path`].
    Beside,
    Inline,
}

impl Types {
    /// Where the copy of a schema file goes, below the `generated` module.
    pub(super) fn embedded_path(&self, root: &Root) -> String {
        format!("schemas/{}.json", self.module(root))
    }
}

impl<'a> Emitter<'a> {
    /// The `generated` module, and what it needs of the runtime, which it expects beside it.
    /// One that `is_shared` reads the user's types already.
    pub(super) fn generated(&self, embedding: Embedding, is_shared: bool) -> (Module, Uses) {
        let mut uses = Uses::default();
        let mut text = |items: TokenStream, tables: Vec<Table>| {
            uses.note(items.clone());
            tables.iter().for_each(|table| uses.note(table.to_token_stream()));
            let blocks =
                [print(&self.parse(items))].into_iter().chain(tables.iter().map(Table::to_string));
            blocks.collect::<Vec<_>>().join("\n")
        };
        let schemas = text(self.schemas(embedding), Vec::new());
        let mut children = vec![Module::new("schemas", schemas).public(true)];
        for (root, definitions) in self.program.by_file() {
            let mut blocks = vec![text(
                quote!(
                    use super::*;
                ),
                Vec::new(),
            )];
            for (id, _) in definitions {
                let (declaration, Code { items, tables, .. }) =
                    (self.declaration(id), self.code(id));
                blocks.push(text(quote!(#declaration #items), tables));
            }
            blocks.push(text(self.file_items(root), Vec::new()));
            let (docs, module) =
                (docs::of_module(root), Module::new(self.types.module(root), blocks.join("\n")));
            children
                .push(Module { head: text(quote!(#(#docs)*), Vec::new()), ..module.public(true) });
        }
        let index = Module::new(
            "generated",
            text(self.index(), self.foreign().filter(|_| !is_shared).collect()),
        );
        (Module { head: ALLOWED.to_owned(), children, ..index }, uses)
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
            Shape::Tuple(tuple) => self.tuple(id, tuple),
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
        let (name, file, constant) =
            (self.paths.of(root.id), root.source.name(), self.constant(root));
        let aliases = self.aliases(root);
        quote! {
            #(#aliases)*

            impl rt::Contract for #name {
                const NAME: &'static str = #file;
                const SCHEMA: &'static str = schemas::#constant;
            }
        }
    }

    fn schemas(&self, embedding: Embedding) -> TokenStream {
        let constants = self.program.roots.iter().map(|root| {
            let (docs, name) = (doc(&format!("`{}`", root.source.file)), self.constant(root));
            let (path, text) = (self.types.embedded_path(root), &root.source.text);
            let text = if embedding == Embedding::Beside {
                quote!(include_str!(#path))
            } else {
                quote!(#text)
            };
            quote!(#(#docs)* pub const #name: &str = #text;)
        });
        let types = self.program.roots.iter().map(|root| self.paths.of(root.id));
        quote! {
            //! The text of each schema file.

            use super::*;

            #(#constants)*

            /// Every schema file, in the order of their names.
            pub const ALL: &[rt::Schema] = &[#(rt::Schema::of::<#types>()),*];
        }
    }

    /// A name that several files have means that of the first. An explicit import outranks the globs.
    fn index(&self) -> TokenStream {
        let modules = self.types.modules.iter().map(|name| format_ident!("{name}"));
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
        let used =
            self.program.foreign.iter().map(|(id, replaced)| (&self.types.foreign[id.0], replaced));
        used.filter(|(it, _)| !foreign::is_built_in(&it.path)).map(|(own, replaced)| {
            let in_index = |ty: syn::Type| {
                let mut ty = self.qualified(&ty);
                FromIndex.visit_type_mut(&mut ty);
                ty
            };
            let replaced = replaced.iter().flatten().map(|ty| in_index(self.paths.ty(ty)));
            Table::wrapped(
                "foreign",
                in_index(self.paths.foreign(own)).into_token_stream(),
                replaced.map(|ty| quote!(#ty,)),
            )
        })
    }

    fn constant(&self, root: &Root) -> syn::Ident {
        format_ident!("{}", self.types.module(root).to_uppercase())
    }
}

/// Moves paths from the module of a file to the index, where those modules are not one level up.
struct FromIndex;

impl VisitMut for FromIndex {
    fn visit_path_segment_mut(&mut self, segment: &mut syn::PathSegment) {
        syn::visit_mut::visit_path_segment_mut(self, segment);
        if segment.ident == "super" {
            segment.ident = format_ident!("self");
        }
    }
}
