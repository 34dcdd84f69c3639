//! Rules as Rust expressions over `self`.

use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};
use serde_json::{Number, Value};

use super::emitter::{Emitter, literal};
use crate::formula::Formula;
use crate::ir::{Check, Comparison, DefId, Rule, Shape, Target, Type, Unit};
use crate::schema::pattern_flags;

impl Emitter<'_> {
    /// The method that enforces the rules of a type, if it has any.
    pub(super) fn rules_method(&self, id: DefId) -> Option<TokenStream> {
        let statements: Vec<_> =
            self.program[id].shape.rules().iter().map(|rule| self.enforce(rule, id)).collect();
        let (last, others) = statements.split_last()?;
        Some(quote! {
            #[inline]
            fn rules(&self) -> rt::Result<()> {
                #(#others?;)*
                #last
            }
        })
    }

    fn enforce(&self, rule: &Rule, id: DefId) -> TokenStream {
        if let Formula::Test(Check::Library(library)) = rule {
            return library_check(&library.schema);
        }
        if let Formula::Test(check) = rule
            && let Some((keys, holds)) = self.on_keys(check, id)
        {
            let words = rule.describe();
            return quote!(rt::ensure_keys(#keys, |key| #holds, #words));
        }
        let (holds, words) = (self.expression(rule, id), rule.describe());
        quote!(rt::ensure(#holds, #words))
    }

    fn expression(&self, rule: &Rule, id: DefId) -> TokenStream {
        let operand = |term: &Rule| {
            let expression = self.expression(term, id);
            let is_compound =
                matches!(term, Formula::All(_) | Formula::Any(_) | Formula::Implies(..));
            if is_compound { quote!((#expression)) } else { expression }
        };
        match rule {
            Formula::Known(value) => quote!(#value),
            Formula::Test(check) => self.check(check, id),
            Formula::Not(inner) if let Formula::Test(Check::Has(key)) = &**inner => {
                let (field, ..) = self.field(id, key);
                quote!(#field.is_none())
            }
            Formula::Not(inner) => {
                let inner = operand(inner);
                quote!(!#inner)
            }
            Formula::All(terms) => {
                let terms = terms.iter().map(operand);
                quote!(#(#terms)&&*)
            }
            Formula::Any(terms) => {
                let terms = terms.iter().map(operand);
                quote!(#(#terms)||*)
            }
            Formula::One(terms) => {
                let terms = terms.iter().map(|term| self.expression(term, id));
                quote!(rt::exactly_one(&[#(#terms),*]))
            }
            Formula::Implies(premise, consequence) => {
                let (unless, consequence) =
                    (operand(&premise.clone().negated()), operand(consequence));
                quote!(#unless || #consequence)
            }
        }
    }

    /// Always a call, so that it needs no parentheses.
    fn check(&self, check: &Check, id: DefId) -> TokenStream {
        let shape = &self.program[id].shape;
        let inner = if let Shape::Newtype(newtype) = shape { Some(&newtype.inner) } else { None };
        match check {
            Check::Has(key) => {
                let (field, ..) = self.field(id, key);
                quote!(#field.is_some())
            }
            Check::MemberIs(key, values) => {
                self.on_member(id, key, |value, ty| self.among(value, ty, values))
            }
            Check::MemberFits(key, target) => {
                self.on_member(id, key, |value, _| self.fits(value, target))
            }
            Check::Fits(target) => self.fits(quote!(*self), target),
            Check::Among(values) if inner == Some(&Type::String) => {
                self.among(quote!(self.inner), inner, values)
            }
            Check::Among(values) => self.among(quote!(*self), None, values),
            Check::KeysFit(_) | Check::KeysMatch(_) => {
                let (keys, holds) = self.on_keys(check, id).expect("it is a check of keys");
                quote!(#keys.all(|key| #holds))
            }
            Check::PatternedFit { map, patterns, unless, target } => {
                let (map, fits) = (&self.maps(id)[*map], self.fits(quote!(*value), target));
                let (patterns, applies) =
                    (patterns.iter().map(|it| pattern(it)), unless.then(|| quote!(!)));
                quote!(self.#map.iter().filter(|(key, _)| #applies [#(#patterns),*].iter().any(|it| it.is_match(key))).all(|(_, value)| #fits))
            }
            Check::Pattern(source) => {
                let pattern = pattern(source);
                quote!(#pattern.is_match(&self.inner))
            }
            Check::Bound(comparison, bound) => {
                let (bound, holds) = (number(bound), ordering_test(*comparison));
                quote!(rt::compare(self.inner, #bound).#holds())
            }
            Check::Size(unit, comparison, limit) => {
                let size = match unit {
                    Unit::Character => quote!(self.inner.chars().count()),
                    Unit::Item | Unit::Member if inner.is_some() => quote!(self.inner.len()),
                    Unit::Item => quote!(rt::tuple_items(self).len()),
                    Unit::Member => quote!(rt::keys(self).len()),
                };
                let (limit, holds) = (Literal::u64_unsuffixed(*limit), ordering_test(*comparison));
                quote!(rt::compare_size(#size, #limit).#holds())
            }
            Check::MultipleOf(divisor) => {
                let divisor = Literal::u64_unsuffixed(*divisor);
                quote!(rt::is_multiple(self.inner, #divisor))
            }
            Check::Unique if inner.is_none() => quote!(rt::distinct_items(self)),
            Check::Unique => {
                let item = inner.and_then(Type::element);
                let is_ordered = item.is_some_and(|it| it.is_number() || self.program.is_text(it));
                if is_ordered {
                    quote!(rt::distinct(&self.inner))
                } else {
                    quote!(rt::distinct_json(&self.inner))
                }
            }
            Check::Library(library) => {
                let check = library_check(&library.schema);
                quote!(#check.is_ok())
            }
        }
    }

    /// For a check of every key: the keys, and what has to hold for each `key`.
    fn on_keys(&self, check: &Check, id: DefId) -> Option<(TokenStream, TokenStream)> {
        let holds = if let Check::KeysFit(target) = check {
            self.fits(quote!(*key), target)
        } else {
            let Check::KeysMatch(source) = check else { return None };
            let pattern = pattern(source);
            quote!(#pattern.is_match(key))
        };
        let is_map = matches!(self.program[id].shape, Shape::Newtype(_));
        Some((
            if is_map { quote!(self.inner.keys()) } else { quote!(rt::keys(self).iter()) },
            holds,
        ))
    }

    fn fits(&self, subject: TokenStream, target: &Target) -> TokenStream {
        let (ty, value) = (self.paths.ty(&target.ty), borrow(subject));
        let fits = if self.program.strict_integers { quote!(fits_strictly) } else { quote!(fits) };
        quote!(rt::#fits::<#ty>(#value))
    }

    fn among(&self, subject: TokenStream, ty: Option<&Type>, values: &[Value]) -> TokenStream {
        let texts: Vec<_> = values.iter().filter_map(Value::as_str).collect();
        if ty.is_some_and(|ty| self.program.is_text(ty)) && !texts.is_empty() {
            let text = dereferenced(&subject).unwrap_or(subject);
            return quote!(matches!(#text.as_str(), #(#texts)|*));
        }
        let (value, literals) = (borrow(subject), values.iter().map(literal));
        quote!(rt::is_among(#value, &[#(#literals),*]))
    }

    /// The field for `key`, whether it is optional, and its type.
    fn field(&self, id: DefId, key: &str) -> (TokenStream, bool, Option<&Type>) {
        let Shape::Record(record) = &self.program[id].shape else {
            unreachable!("only a struct has rules on members")
        };
        let mut members = record.members.iter().zip(&self.types.fields[&id].members);
        let (member, name) = members
            .find(|(it, _)| it.key == key)
            .expect("each key that a rule mentions is a member");
        let name = format_ident!("{name}");
        (quote!(self.#name), member.is_optional(), member.ty())
    }

    /// Applies `test` to a member; an absent one passes.
    fn on_member(
        &self,
        id: DefId,
        key: &str,
        test: impl Fn(TokenStream, Option<&Type>) -> TokenStream,
    ) -> TokenStream {
        let (field, is_optional, ty) = self.field(id, key);
        if !is_optional {
            return test(field, ty);
        }
        let test = test(quote!(*value), ty);
        quote!(#field.as_ref().is_none_or(|value| #test))
    }
}

/// `x`, if `subject` is `*x`.
fn dereferenced(subject: &TokenStream) -> Option<TokenStream> {
    let mut tokens = subject.clone().into_iter();
    matches!(tokens.next()?, TokenTree::Punct(it) if it.as_char() == '*').then(|| tokens.collect())
}

fn borrow(subject: TokenStream) -> TokenStream {
    dereferenced(&subject).unwrap_or(quote!(&#subject))
}

pub(super) fn number(value: &Number) -> Literal {
    let signed = || value.as_i64().map(Literal::i64_suffixed);
    let float = || Literal::f64_suffixed(value.as_f64().expect("a schema's numbers are finite"));
    value.as_u64().map(Literal::u64_suffixed).or_else(signed).unwrap_or_else(float)
}

fn ordering_test(comparison: Comparison) -> TokenStream {
    match comparison {
        Comparison::AtLeast => quote!(is_ge),
        Comparison::Above => quote!(is_gt),
        Comparison::AtMost => quote!(is_le),
        Comparison::Below => quote!(is_lt),
    }
}

pub(super) fn pattern(source: &str) -> TokenStream {
    let flags = pattern_flags(source);
    quote!(rt::pattern!(#source, #flags))
}

fn library_check(schema: &Value) -> TokenStream {
    let schema = schema.to_string();
    quote!(rt::library!(#schema).check(self))
}
