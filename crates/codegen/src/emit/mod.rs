//! From types to Rust source.
//!
//! A type's declaration, constructors and rules are written out with quote, and printed by prettyplease.
//! The impls that follow from its members are left to a macro of the runtime, which gets them as a
//! [`Table`] with a line for each. That keeps the output short, and a change to a schema readable in a diff.

mod boxes;
mod construct;
mod declare;
mod docs;
mod enumeration;
mod getters;
mod json_schema;
mod newtype;
mod paths;
mod print;
mod record;
mod rule;
mod tagged;
mod union;

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::visit_mut::VisitMut;

use self::docs::doc;
pub(crate) use self::json_schema::json_schemas;
use self::paths::Paths;
pub(crate) use self::print::spell;
use self::print::{Table, print};
use crate::Api;
use crate::api::{self, TypeApi};
use crate::ir::{Alias, Checker, DefId, Program, Root, Shape};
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

pub(crate) struct Emitter<'a> {
    program: &'a Program,
    checker: Checker<'a>,
    paths: Paths<'a>,
    /// The Rust type of each of [`Shape::parts`].
    parts: BTreeMap<DefId, Vec<syn::Type>>,
    /// The types that hold one of the user's, which may not be `Eq` or `Hash`.
    unhashable: HashSet<DefId>,
}

/// What is written for one type beside its declaration.
#[derive(Default)]
struct Code {
    items: TokenStream,
    tables: Vec<Table>,
    /// The public items that the tables expand to, without bodies. They are for the API listing alone.
    promised: TokenStream,
}

impl<'a> Emitter<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        let paths = Paths::new(program);
        let parts = program.definitions.iter().map(|(id, it)| {
            (*id, it.shape.parts().into_iter().map(|ty| paths.stored(*id, ty)).collect())
        });
        Self {
            program,
            checker: Checker::new(program),
            parts: parts.collect(),
            paths,
            unhashable: declare::unhashable(program),
        }
    }

    /// The `generated` module. It expects the runtime beside it.
    pub(crate) fn generated(&self, embedding: Embedding) -> Result<Module> {
        let mut children = vec![Module::new("schemas", self.schemas(embedding)?).public(true)];
        let mut types = self.program.by_file();
        for (root, definitions) in &mut types {
            let mut blocks = vec!["use super::*;\n".to_owned()];
            for (id, _) in definitions {
                let Code { items, tables, .. } = self.code(*id);
                let declaration = self.declaration(*id);
                blocks.push(print(&self.parse(quote!(#declaration #items))?));
                blocks.extend(tables.iter().map(Table::to_string));
            }
            blocks.push(print(&self.parse(self.file_items(root))?));
            let mut module =
                Module::new(&root.module, blocks.join("\n")).public(self.program.api != Api::V1);
            module.head = print(&syn::File {
                attrs: docs::of_module(root),
                items: Vec::new(),
                shebang: None,
            });
            children.push(module);
        }
        let mut blocks = vec![print(&self.parse(self.index())?)];
        blocks.extend(self.foreign().map(|table| table.to_string()));
        Ok(Module {
            head: ALLOWED.to_owned(),
            children,
            ..Module::new("generated", blocks.join("\n"))
        })
    }

    /// The public types of each file.
    pub(crate) fn api(&self) -> Result<Vec<(&'a Root, Vec<TypeApi>)>> {
        let files = self.program.by_file().into_iter().map(|(root, definitions)| {
            let types = definitions.into_iter().filter(|(_, it)| !it.hidden).map(|(id, _)| {
                let (declaration, Code { items, promised, .. }) =
                    (self.declaration(id), self.code(id));
                quote!(#declaration #items #promised)
            });
            let aliases = self.aliases(root);
            Ok((root, api::of_module(&self.parse(quote!(#(#types)* #(#aliases)*))?)))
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

    fn parse(&self, tokens: TokenStream) -> Result<syn::File> {
        let mut file = syn::parse2(tokens)?;
        (&mut &self.paths).visit_file_mut(&mut file);
        Ok(file)
    }

    fn aliases(&self, root: &Root) -> impl Iterator<Item = TokenStream> {
        let own = self.program.aliases.iter().filter(|it| it.place.file == root.source.file);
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

    fn schemas(&self, embedding: Embedding) -> Result<String> {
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
        Ok(print(&self.parse(quote! {
            //! The text of each schema file.

            use super::*;

            #(#constants)*

            /// Every schema file, in the order of their names.
            pub const ALL: &[rt::Schema] = &[#(rt::Schema::of::<#types>()),*];
        })?))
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
        let own = self.program.foreign.iter().filter(|(path, _)| !paths::is_built_in(path));
        own.map(|(path, replaced)| {
            // Within the index, the modules of the files are not one level up.
            let replaced = replaced
                .iter()
                .flatten()
                .map(|ty| format!("{},", spell(&self.paths.ty(ty)).replace("super::", "self::")));
            Table::words("foreign", spell(&paths::foreign(path)), replaced)
        })
    }

    fn parts(&self, id: DefId) -> &[syn::Type] {
        &self.parts[&id]
    }

    /// A type as a table has it.
    fn spell(&self, tokens: &impl quote::ToTokens) -> String {
        let Ok(mut ty) = syn::parse2::<syn::Type>(tokens.to_token_stream()) else {
            return spell(tokens);
        };
        (&mut &self.paths).visit_type_mut(&mut ty);
        spell(&ty)
    }
}

fn constant(root: &Root) -> syn::Ident {
    format_ident!("{}", root.module.to_uppercase())
}

fn literal(value: &Value) -> TokenStream {
    let json = value.to_string();
    value.as_str().map_or(quote!(rt::Literal::Json(#json)), |text| quote!(rt::Literal::Text(#text)))
}

/// What `ty` points to, if it is a `Box`.
fn unboxed(ty: &syn::Type) -> Option<&syn::Type> {
    argument(ty).filter(|_| last_segment(ty).is_some_and(|segment| segment.ident == "Box"))
}

/// The first type argument of `ty`.
fn argument(ty: &syn::Type) -> Option<&syn::Type> {
    let syn::PathArguments::AngleBracketed(list) = &last_segment(ty)?.arguments else {
        return None;
    };
    let syn::GenericArgument::Type(argument) = list.args.first()? else { return None };
    Some(argument)
}

fn last_segment(ty: &syn::Type) -> Option<&syn::PathSegment> {
    let syn::Type::Path(ty) = ty else { return None };
    ty.path.segments.last()
}

/// The signature of the public way to run `rt::Validate` on a type.
fn validate_method() -> TokenStream {
    quote!(
        pub fn validate(&self) -> Result<(), rt::DecodeError> {}
    )
}
