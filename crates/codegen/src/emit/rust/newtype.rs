//! Values that are checked when they are made, and can't change afterwards.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::emitter::{Code, Emitter, argument, validate_method};
use super::print::Table;
use super::rule::number;
use crate::formula::Formula;
use crate::ir::{Check, Comparison, DefId, Newtype, Range, Type};

impl Emitter<'_> {
    pub(super) fn newtype(&self, id: DefId, newtype: &Newtype) -> Code {
        let (name, inner) = (self.paths.of(id), &self.parts(id)[0]);
        let rules = self.rules_method(id);
        let (input, conversion) = if newtype.inner == Type::String {
            (quote!(impl Into<#inner>), None)
        } else if newtype.inner == Type::Number && rules.is_some() {
            (quote!(f64), Some(quote!(, rt::Number::new)))
        } else if newtype.inner.is_number() && rules.is_some() && !self.types.wide_integers {
            (quote!(impl Into<rt::Integer>), None)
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
            let [min, max] = ends(*range);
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
        let mut code = Code {
            items: if has_methods { quote!(impl #name { #saturating #rules }) } else { quote!() },
            tables: vec![Table::rows("newtype", quote!(#name, #stored), [row])],
            signatures: quote!(#construction #access),
        };
        code.add(
            self.bounded(id, newtype).or_else(|| self.collection(id, newtype)).unwrap_or_default(),
        );
        code
    }

    /// For an integer whose rules are no more than a range with something in it.
    fn bounded(&self, id: DefId, newtype: &Newtype) -> Option<Code> {
        let Type::Integer(range) = newtype.inner else { return None };
        let holds = |end: i128| self.checker.accepts(&Type::Named(id), &serde_json::json!(end));
        let are_bounds =
            newtype.rules.iter().all(|it| matches!(it, Formula::Test(Check::Bound(..))));
        if newtype.rules.is_empty() || !are_bounds || !range.held().into_iter().all(holds) {
            return None;
        }
        let (name, inner, [min, max]) = (self.paths.of(id), &self.parts(id)[0], ends(range));
        let is_primitive = matches!(inner, syn::Type::Path(it) if it.path.get_ident().is_some());
        let convert = if is_primitive { quote!(as #inner) } else { quote!(with #inner::fitting) };
        let signatures = quote! {
            impl #name {
                pub const MIN: Self = ();
                pub const MAX: Self = ();
                pub const fn of<const VALUE: i128>() -> Self {}
                pub fn saturating(value: impl Into<rt::Integer>) -> Self {}
            }
        };
        let table = Table::rows("bounded", quote!(#name), [quote!(#min, #max, #convert)]);
        Some(Code { tables: vec![table], signatures, ..Code::default() })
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
                quote!(impl #name { pub fn as_str(&self) -> &str {} } #deref impl FromStr for #name {} impl TryFrom<&str> for #name {} #display),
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

fn ends(range: Range) -> [Literal; 2] {
    range.held().map(Literal::i128_unsuffixed)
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
