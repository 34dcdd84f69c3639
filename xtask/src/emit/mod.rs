//! From types to Rust source.
//!
//! Typify lays out the declarations, a syn pass tightens them, quote adds what makes them exact,
//! and prettyplease prints the result.

mod construct;
mod docs;
mod enumeration;
mod getters;
mod json_schema;
mod newtype;
mod paths;
mod print;
mod record;
mod rule;
mod shape;
mod tagged;
mod tighten;
mod union;

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::visit_mut::VisitMut;

use self::docs::doc;
pub(crate) use self::json_schema::json_schemas;
use self::paths::Paths;
pub(crate) use self::print::print;
use self::tighten::Declaration;
use crate::ir::{DefId, Program, Root, Shape, Type};

/// The contents of a `generated` module: files by their path below it.
pub(crate) fn emit(program: &Program) -> Result<BTreeMap<String, syn::File>> {
    let shape::Shapes { file, mut targets } = shape::lay_out(program)?;
    let mut paths = Paths::new(program);
    let declarations = tighten::tighten(file, program, &mut paths)?;
    targets.values_mut().for_each(|ty| paths.visit_type_mut(ty));
    let emitter = Emitter { program, paths, declarations, targets };

    let mut files =
        vec![("mod.rs".to_owned(), index(program)), ("schemas.rs".to_owned(), emitter.schemas())];
    files.extend(
        program.roots.iter().map(|root| (format!("{}.rs", root.module), emitter.module(root))),
    );
    let mut paths = emitter.paths;
    let files = files.into_iter().map(|(name, tokens)| {
        let mut file = syn::parse2(tokens)?;
        paths.visit_file_mut(&mut file);
        Ok((name, file))
    });
    files.collect()
}

/// Where the copy of a schema file goes, below the `generated` module.
pub(crate) fn embedded_path(root: &Root) -> String {
    format!("schemas/{}.json", root.module)
}

struct Emitter<'a> {
    program: &'a Program,
    paths: Paths,
    declarations: BTreeMap<DefId, Declaration>,
    targets: HashMap<Type, syn::Type>,
}

impl Emitter<'_> {
    fn module(&self, root: &Root) -> TokenStream {
        let types = self.program.definitions_in(root).into_iter().map(|(id, definition)| {
            let declaration = &self.declarations[&id].item;
            let impls = match &definition.shape {
                Shape::Record(record) => self.record(id, record),
                Shape::Enum(constants) => self.enumeration(id, constants),
                Shape::Tagged(tagged) => self.tagged(id, tagged),
                Shape::Union(union) => self.union(id, union),
                Shape::Newtype(newtype) => self.newtype(id, newtype),
            };
            quote!(#declaration #impls)
        });
        let (name, file, constant) = (self.paths.of(root.id), root.source.name(), constant(root));
        quote! {
            use super::*;

            #(#types)*

            impl rt::Contract for #name {
                const NAME: &'static str = #file;
                const SCHEMA: &'static str = schemas::#constant;
            }
        }
    }

    fn schemas(&self) -> TokenStream {
        let constants = self.program.roots.iter().map(|root| {
            let (docs, name, path) =
                (doc(&format!("`{}`", root.source.file)), constant(root), embedded_path(root));
            quote!(#(#docs)* pub const #name: &str = include_str!(#path);)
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

    /// The Rust type of each of [`Shape::parts`].
    fn parts(&self, id: DefId) -> &[syn::Type] {
        &self.declarations[&id].parts
    }
}

fn index(program: &Program) -> TokenStream {
    let modules: Vec<_> =
        program.roots.iter().map(|root| format_ident!("{}", root.module)).collect();
    quote! {
        #![allow(clippy::large_enum_variant, clippy::too_many_arguments, clippy::type_complexity)]
        #![allow(rustdoc::bare_urls)]

        pub mod schemas;
        #(mod #modules;)*

        use crate::runtime as rt;
        #(pub use self::#modules::*;)*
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

/// The public way to run `rt::Validate` on a type.
fn validate_method() -> TokenStream {
    quote! {
        /// Checks, at every depth, the rules that the types can't enforce. A decoded value passes.
        pub fn validate(&self) -> Result<(), rt::DecodeError> {
            rt::Validate::check(self)
        }
    }
}
