//! Values that are checked when they are made, and can't change afterwards.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::emitter::{Code, Emitter, argument, validate_method};
use super::print::Table;
use super::rule::number;
use crate::formula::Formula;
use crate::ir::{Check, Comparison, DefId, Newtype, Type};

impl Emitter<'_> {
    pub(super) fn newtype(&self, id: DefId, newtype: &Newtype) -> Code {
        let (name, inner) = (self.paths.of(id), &self.parts(id)[0]);
        let rules = self.rules_method(id);
        let (input, conversion) = if newtype.inner == Type::String {
            (quote!(impl Into<#inner>), None)
        } else if newtype.inner == Type::Number && rules.is_some() {
            (quote!(f64), Some(quote!(, rt::Number::new)))
        } else {
            (quote!(#inner), None)
        };
        let (made, construction) = match rules {
            Some(_) => (
                quote!(checked),
                quote!(impl #name { pub fn new(value: #input) -> Result<Self, rt::DecodeError> {} } impl TryFrom<#inner> for #name {}),
            ),
            None => (quote!(plain), quote!(impl #name { pub fn new(value: #input) -> Self {} })),
        };
        let (read, access) = self.access(name, inner, newtype);
        let (input, stored) = (self.qualified(&input), self.qualified(inner));
        // A value that the type can't hold is refused for the schema's bound, and not for the type's.
        let range = if let (Type::Integer(range), Some(_)) = (&newtype.inner, &rules) {
            let [min, max] =
                [range.min.unwrap_or(i64::MIN.into()), range.max.unwrap_or(u64::MAX.into())]
                    .map(Literal::i128_unsuffixed);
            Some(quote!(ranged(#input, #min, #max)))
        } else {
            None
        };
        let made = range.unwrap_or(quote!(#made(#input #conversion)));
        let row = quote!(#made #read);
        let saturating =
            closed_range(newtype).filter(|_| newtype.inner == Type::Number).map(|(least, most)| {
                quote! {
                    /// The valid value that is nearest to `value`; NaN counts as 0.
                    pub fn saturating(value: f64) -> Self {
                        Self { inner: rt::Number::clamped(value, #least, #most) }
                    }
                }
            });
        let has_methods = rules.is_some() || saturating.is_some();
        Code {
            items: if has_methods { quote!(impl #name { #saturating #rules }) } else { quote!() },
            tables: vec![Table::rows("newtype", quote!(#name, #stored), [row])],
            signatures: quote!(#construction #access),
        }
    }

    /// How the value is read, as the table says it and as the API has it.
    fn access(
        &self,
        name: &syn::Path,
        inner: &syn::Type,
        newtype: &Newtype,
    ) -> (TokenStream, TokenStream) {
        let display = quote!(impl Display for #name {});
        let deref = |target: &TokenStream| quote!(impl Deref for #name { type Target = #target; });
        if newtype.inner == Type::Number {
            (quote!(float), quote!(impl #name { pub fn get(self) -> f64 {} } #display))
        } else if newtype.inner.is_number() {
            (quote!(integer), quote!(impl #name { pub fn get(self) -> #inner {} } #display))
        } else if newtype.inner == Type::String {
            let deref = deref(&quote!(str));
            (
                quote!(text),
                quote!(impl #name { pub fn as_str(&self) -> &str {} } #deref impl FromStr for #name {} #display),
            )
        } else {
            let item = argument(inner).filter(|_| matches!(newtype.inner, Type::List(_)));
            let (target, validate) =
                (item.map_or(quote!(#inner), |item| quote!([#item])), validate_method());
            let (deref, target) = (deref(&target), self.qualified(&target));
            (
                quote!(container(#target)),
                quote!(impl #name { pub fn into_inner(self) -> #inner {} #validate } #deref),
            )
        }
    }
}

/// The ends of the range, if the rules are no more than an inclusive range with something in it.
fn closed_range(newtype: &Newtype) -> Option<(TokenStream, TokenStream)> {
    let (mut least, mut most) = (None, None);
    for rule in &newtype.rules {
        let Formula::Test(Check::Bound(comparison, bound)) = rule else { return None };
        let end = match comparison {
            Comparison::AtLeast => &mut least,
            Comparison::AtMost => &mut most,
            Comparison::Above | Comparison::Below => return None,
        };
        if end.replace(bound).is_some() {
            return None;
        }
    }
    if least.zip(most).is_some_and(|(least, most)| least.as_f64() >= most.as_f64()) {
        return None;
    }
    let end = |bound: Option<_>, open| bound.map(number).map_or(open, |it| quote!(#it));
    Some((end(least, quote!(f64::MIN)), end(most, quote!(f64::MAX))))
}
