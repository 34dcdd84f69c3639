//! Values that are checked when they are made, and can't change afterwards.

use proc_macro2::TokenStream;
use quote::quote;

use super::print::Table;
use super::rule::number;
use super::{Code, Emitter, one_line, validate_method};
use crate::formula::Formula;
use crate::ir::{Check, Comparison, DefId, Newtype, Type};

impl Emitter<'_> {
    pub(super) fn newtype(&self, id: DefId, newtype: &Newtype) -> Code {
        let (name, inner) = (self.paths.of(id), &self.parts(id)[0]);
        let rules = self.rules_method(&self.program[id].shape);
        let (input, conversion) = if newtype.inner == Type::String {
            (quote!(impl Into<#inner>), "")
        } else if newtype.inner == Type::Number && rules.is_some() {
            (quote!(f64), ", rt::Number::new")
        } else {
            (quote!(#inner), "")
        };
        let (made, construction) = match rules {
            Some(_) => (
                "checked",
                quote!(impl #name { pub fn new(value: #input) -> Result<Self, rt::DecodeError> {} } impl TryFrom<#inner> for #name {}),
            ),
            None => ("plain", quote!(impl #name { pub fn new(value: #input) -> Self {} })),
        };
        let (read, access) = self.access(name, inner, newtype);
        let row = format!("{made}({}{conversion}) {read}", self.one_line(&input));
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
            tables: vec![Table::rows(
                "newtype",
                format!("{}, {}", one_line(name), self.one_line(inner)),
                [row],
            )],
            signatures: quote!(#construction #access),
        }
    }

    /// How the value is read, as the table says it and as the API has it.
    fn access(
        &self,
        name: &syn::Path,
        inner: &syn::Type,
        newtype: &Newtype,
    ) -> (String, TokenStream) {
        let display = quote!(impl Display for #name {});
        let deref = |target: &TokenStream| quote!(impl Deref for #name { type Target = #target; });
        if newtype.inner == Type::Number {
            ("float".to_owned(), quote!(impl #name { pub fn get(self) -> f64 {} } #display))
        } else if newtype.inner.is_number() {
            ("integer".to_owned(), quote!(impl #name { pub fn get(self) -> #inner {} } #display))
        } else if newtype.inner == Type::String {
            let deref = deref(&quote!(str));
            (
                "text".to_owned(),
                quote!(impl #name { pub fn as_str(&self) -> &str {} } #deref impl FromStr for #name {} #display),
            )
        } else {
            let item = super::argument(inner).filter(|_| matches!(newtype.inner, Type::List(_)));
            let (target, validate) =
                (item.map_or(quote!(#inner), |item| quote!([#item])), validate_method());
            let deref = deref(&target);
            (
                format!("container({})", self.one_line(&target)),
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
