//! Conversions from plain Rust values to an enum of alternatives.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse_quote;

use super::emitter::{Code, Emitter};
use super::print::Table;
use crate::ir::{Choice, DefId, Range, Shape, Type, Union};
use crate::schema::Kinds;

impl Emitter<'_> {
    /// Those beside the `From` of each variant's own type.
    pub(super) fn conversions(&self, id: DefId, union: &Union) -> Code {
        let (name, (total, partial)) = (self.paths.of(id), self.scalars(id, union));
        let mut signatures =
            quote!(#(impl From<#total> for #name {})* #(impl TryFrom<#partial> for #name {})*);
        let mut rows = Vec::new();
        rows.extend((!total.is_empty()).then(|| quote!(from(#(#total),*))));
        rows.extend((!partial.is_empty()).then(|| quote!(try_from(#(#partial),*))));
        // The two would overlap, since an item could be a pair.
        if let Some(list) =
            self.sole(union, |ty| matches!(ty, Type::List(_) | Type::NonEmptyList(_)))
        {
            rows.push(quote!(items(#list)));
            signatures.extend(quote!(impl From<[T; N]> for #name {}));
        } else if let Some(map) = self.sole(union, |ty| matches!(ty, Type::Map(_))) {
            rows.push(quote!(members(#map)));
            signatures.extend(quote!(impl From<[(K, V); N]> for #name {}));
        }
        let table = (!rows.is_empty()).then(|| Table::wrapped("conversions", quote!(#name), rows));
        Code { tables: table.into_iter().collect(), signatures, ..Code::default() }
    }

    /// The Rust types of which the enum takes every value, and those of which it takes some.
    fn scalars(&self, id: DefId, union: &Union) -> (Vec<syn::Type>, Vec<syn::Type>) {
        let takes = |kinds: Kinds| union.variants.iter().any(|it| it.selector.intersects(kinds));
        let (whole, mut total, mut partial) = (Type::Named(id), Vec::new(), Vec::new());
        // The user's type may be one of these under another name, and has its own `From`.
        let has_foreign = union.variants.iter().any(|it| matches!(it.ty, Type::Foreign(_)));
        if self.takes_every(&whole, &Type::String) {
            total.push(parse_quote!(&str));
            total.extend((!has_foreign).then(|| self.qualified(&quote!(String))));
        } else if takes(Kinds::STRING) {
            partial.push(parse_quote!(&str));
        }
        let integers: [syn::Type; 4] =
            [parse_quote!(i32), parse_quote!(i64), parse_quote!(u32), parse_quote!(u64)];
        let mut others = integers.into_iter().filter(|it| !self.parts(id).contains(it));
        // With one `From` of a primitive, a literal takes that type. With more it would be an `i32`.
        let has_primitive = union
            .variants
            .iter()
            .any(|it| matches!(it.ty, Type::Integer(range) if range != Range::at_least(1)));
        if !has_foreign && self.takes_every(&whole, &Type::Integer(Range::ALL)) {
            total.extend(&mut others);
        } else if !has_foreign && takes(Kinds::NUMBER) && !has_primitive {
            partial.extend(&mut others);
        }
        if !has_foreign && takes(Kinds::NUMBER.difference(Kinds::INTEGER)) {
            partial.push(parse_quote!(f64));
        }
        (total, partial)
    }

    /// Whether `ty` plainly takes every value of `plain`, which is strings or integers.
    pub(super) fn takes_every(&self, ty: &Type, plain: &Type) -> bool {
        match self.program.shape(ty) {
            Some(Shape::Union(Union { choice: Choice::ByKind | Choice::AnyOf, variants })) => {
                variants.iter().any(|it| self.takes_every(&it.ty, plain))
            }
            Some(_) => false,
            None => ty == plain || *ty == Type::Number && plain.is_number(),
        }
    }

    /// The one variant whose type is such a container, and the type of its elements.
    fn sole(&self, union: &Union, is_wanted: fn(&Type) -> bool) -> Option<TokenStream> {
        let mut found = union.variants.iter().filter(|it| is_wanted(&it.ty));
        let variant = found.next().filter(|_| found.next().is_none())?;
        let (name, element) =
            (format_ident!("{}", variant.name), self.paths.ty(variant.ty.element()?));
        let element = self.qualified(&element);
        Some(quote!(#name, #element))
    }
}
