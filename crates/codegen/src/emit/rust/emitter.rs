//! What the code of every kind of type is written from.

use std::collections::{BTreeMap, HashSet};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;
use syn::visit_mut::VisitMut;

use super::foreign;
use super::paths::Paths;
use super::print::Table;
use super::types::Types;
use crate::ir::{Checker, DefId, Member, Program, Record};

pub(crate) struct Emitter<'a> {
    pub(super) types: &'a Types,
    pub(super) program: &'a Program,
    pub(super) checker: Checker<'a>,
    pub(super) paths: Paths<'a>,
    /// The Rust type of each of `Shape::parts`.
    parts: BTreeMap<DefId, Vec<syn::Type>>,
    /// The types that hold one of the user's, which may not be `Eq` or `Hash`.
    pub(super) unhashable: HashSet<DefId>,
}

/// What is written for one type beside its declaration.
#[derive(Default)]
pub(super) struct Code {
    pub(super) items: TokenStream,
    pub(super) tables: Vec<Table>,
    /// The public items that the tables expand to, without bodies. They are for the API listing, which
    /// can't wait for a compiler. A test holds them against what rustc expands.
    pub(super) signatures: TokenStream,
}

impl Code {
    pub(super) fn add(&mut self, other: Self) {
        self.items.extend(other.items);
        self.tables.extend(other.tables);
        self.signatures.extend(other.signatures);
    }
}

impl<'a> Emitter<'a> {
    pub(crate) fn new(types: &'a Types) -> Self {
        let (program, paths) = (&types.program, Paths::new(types));
        Self {
            types,
            program,
            checker: Checker::new(program),
            parts: program.definitions.keys().map(|id| (*id, paths.parts(*id))).collect(),
            paths,
            unhashable: foreign::unhashable(program, &types.foreign),
        }
    }

    pub(super) fn parts(&self, id: DefId) -> &[syn::Type] {
        &self.parts[&id]
    }

    pub(super) fn slots<'s>(&'s self, id: DefId, record: &'s Record) -> Vec<Slot<'s>> {
        let mut types = self.parts(id).iter();
        let members = record.members.iter().zip(&self.types.fields[&id].members);
        let slots = members.map(|(member, name)| Slot {
            member,
            name: format_ident!("{name}"),
            ty: member.ty().map(|_| types.next().expect("each field is a part")),
        });
        slots.collect()
    }

    /// The fields of a struct that hold the members whose keys match a pattern.
    pub(super) fn maps(&self, id: DefId) -> Vec<syn::Ident> {
        self.types.fields[&id].maps.iter().map(|name| format_ident!("{name}")).collect()
    }

    /// A type for a table. The tokens of a macro are not parsed, so no later step would correct its paths.
    pub(super) fn qualified(&self, tokens: &impl quote::ToTokens) -> syn::Type {
        let mut ty: syn::Type = syn::parse_quote!(#tokens);
        (&mut &self.paths).visit_type_mut(&mut ty);
        ty
    }
}

/// A member of a struct, and where it is kept while its object is being read.
pub(super) struct Slot<'a> {
    pub(super) member: &'a Member,
    pub(super) name: syn::Ident,
    /// The Rust type of its field; none for a constant or a forbidden member.
    pub(super) ty: Option<&'a syn::Type>,
}

impl Slot<'_> {
    /// Its name without the `_` after a keyword, as a part of a longer name.
    pub(super) fn stem(&self) -> String {
        self.name.to_string().trim_end_matches('_').to_owned()
    }

    pub(super) fn method(&self, prefix: &str) -> syn::Ident {
        format_ident!("{prefix}_{}", self.stem())
    }
}

pub(super) fn literal(value: &Value) -> TokenStream {
    let json = value.to_string();
    value.as_str().map_or(quote!(rt::Literal::Json(#json)), |text| quote!(rt::Literal::Text(#text)))
}

/// What `ty` points to, if it is a `Box`.
pub(super) fn unboxed(ty: &syn::Type) -> Option<&syn::Type> {
    argument(ty).filter(|_| last_segment(ty).is_some_and(|segment| segment.ident == "Box"))
}

/// The first type argument of `ty`.
pub(super) fn argument(ty: &syn::Type) -> Option<&syn::Type> {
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
pub(super) fn validate_method() -> TokenStream {
    quote!(
        pub fn validate(&self) -> Result<(), rt::DecodeError> {}
    )
}
