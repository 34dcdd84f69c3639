//! Turns typify's declarations into ours: real names, documentation, `Option` for what may be
//! absent, and none of its derived serde impls, which accept too much.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail};
use quote::format_ident;
use syn::visit_mut::VisitMut;
use syn::{Item, parse_quote};

use super::docs::{self, doc};
use super::paths::Paths;
use super::shape::placeholder;
use crate::ir::{DefId, Definition, Program, Record, Shape, Type};

pub(super) struct Declaration {
    pub(super) item: Item,
    /// The Rust type of each of [`Shape::parts`].
    pub(super) parts: Vec<syn::Type>,
}

pub(super) fn tighten(
    file: syn::File,
    program: &Program,
    paths: &mut Paths,
) -> Result<BTreeMap<DefId, Declaration>> {
    let mut items = HashMap::new();
    for item in file.items {
        if let Item::Struct(syn::ItemStruct { ident, .. })
        | Item::Enum(syn::ItemEnum { ident, .. }) = &item
        {
            items.insert(ident.to_string(), item);
        }
    }
    let declarations = program.definitions.iter().map(|(id, definition)| {
        let item = items.remove(&placeholder(*id)).context("typify did not declare it");
        let declaration = item.and_then(|mut item| {
            paths.visit_item_mut(&mut item);
            declare(item, definition)
        });
        Ok((*id, declaration.with_context(|| format!("{}: no Rust shape", definition.place))?))
    });
    declarations.collect()
}

fn declare(mut item: Item, definition: &Definition) -> Result<Declaration> {
    let name = format_ident!("{}", definition.name);
    let mut attributes = docs::of_type(definition);
    attributes.extend(traits(&definition.shape));
    let parts;
    if let Item::Struct(item) = &mut item {
        (item.ident, item.attrs) = (name, attributes);
        parts = item.fields.iter().map(|field| field.ty.clone()).collect();
        if let Shape::Record(record) = &definition.shape {
            name_fields(&mut item.fields, record);
        } else if let Some(field) = item.fields.iter_mut().next() {
            (field.ident, field.vis) = (Some(format_ident!("inner")), syn::Visibility::Inherited);
            field.attrs.clear();
        }
    } else if let Item::Enum(item) = &mut item {
        (item.ident, item.attrs) = (name, attributes);
        let named = std::mem::take(&mut item.variants)
            .into_iter()
            .zip(docs::of_variants(&definition.shape));
        for (mut variant, (name, text)) in named {
            (variant.ident, variant.attrs) = (format_ident!("{name}"), doc(&text));
            item.variants.push(variant);
        }
        let held = |variant: &syn::Variant| variant.fields.iter().next().map(|it| it.ty.clone());
        parts = item.variants.iter().map(|it| held(it).unwrap_or(parse_quote!(()))).collect();
    } else {
        bail!("typify made neither a struct nor an enum of it");
    }
    Ok(Declaration { item, parts })
}

fn name_fields(fields: &mut syn::Fields, record: &Record) {
    let mut members = record.fields().map(|(member, _)| member);
    for field in fields {
        let Some(member) = members.next() else {
            field.ident = Some(format_ident!("extra"));
            field.attrs = doc("The members that the schema does not name.");
            continue;
        };
        field.ident = Some(format_ident!("{}", member.name));
        field.attrs = doc(&docs::of_member(member));
        if member.is_optional() {
            let ty = &field.ty;
            field.ty = parse_quote!(Option<#ty>);
        }
    }
}

fn traits(shape: &Shape) -> Vec<syn::Attribute> {
    let derives: &[&str] = match shape {
        Shape::Record(record) if record.has_default() => {
            &["Clone", "Debug", "Default", "PartialEq"]
        }
        Shape::Record(_) | Shape::Tagged(_) | Shape::Union(_) => &["Clone", "Debug", "PartialEq"],
        Shape::Enum(_) => {
            &["Clone", "Copy", "Debug", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"]
        }
        Shape::Newtype(it) if it.inner == Type::Number => {
            &["Clone", "Copy", "PartialEq", "Eq", "PartialOrd", "Ord"]
        }
        Shape::Newtype(it) if it.inner.is_number() => {
            &["Clone", "Copy", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"]
        }
        Shape::Newtype(it) if it.inner == Type::String => {
            &["Clone", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"]
        }
        Shape::Newtype(_) => &["Clone", "PartialEq"],
    };
    let derives = derives.iter().map(|name| format_ident!("{name}"));
    let mut attributes = vec![parse_quote!(#[derive(#(#derives),*)])];
    if !matches!(shape, Shape::Newtype(_)) {
        attributes.push(parse_quote!(#[non_exhaustive]));
    }
    attributes
}
