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
mod foreign;
mod getters;
mod json_schema;
mod modules;
mod newtype;
mod paths;
mod print;
mod record;
mod rule;
mod tagged;
mod union;

use std::collections::{BTreeMap, HashSet};

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::Value;
use syn::visit_mut::VisitMut;

pub(crate) use self::foreign::known_crate;
pub(crate) use self::json_schema::json_schemas;
pub(crate) use self::modules::{Embedding, embedded_path};
use self::paths::Paths;
use self::print::Table;
pub(crate) use self::print::one_line;
use crate::ir::{Checker, DefId, Program};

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
    /// The public items that the tables expand to, without bodies. They are for the API listing, which
    /// can't wait for a compiler. A test holds them against what rustc expands.
    signatures: TokenStream,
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
            unhashable: foreign::unhashable(program),
        }
    }

    fn parts(&self, id: DefId) -> &[syn::Type] {
        &self.parts[&id]
    }

    /// A type as a table has it.
    fn one_line(&self, tokens: &impl quote::ToTokens) -> String {
        let mut ty: syn::Type = syn::parse_quote!(#tokens);
        (&mut &self.paths).visit_type_mut(&mut ty);
        one_line(&ty)
    }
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
