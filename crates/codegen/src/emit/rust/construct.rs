//! Constructors and builders of structs.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;

use super::docs::doc;
use super::emitter::{Emitter, Slot, unboxed};
use crate::formula::Formula;
use crate::ir::{Check, Content, DefId, Member, Record, Shape, Type};

/// A field, as something that a caller passes in.
struct Input<'a> {
    slot: &'a Slot<'a>,
    parameter: TokenStream,
    /// The parameter as the field's type, without the `Option` of an optional one.
    value: TokenStream,
    /// What constructors supply, if they do not ask for it.
    implied: Option<TokenStream>,
}

impl Emitter<'_> {
    pub(super) fn constructors(&self, id: DefId, record: &Record) -> TokenStream {
        let slots = self.slots(id, record);
        let inputs: Vec<_> = slots.iter().filter_map(|slot| self.input(slot)).collect();
        let maps = self.maps(id);
        let extra = record.extra.is_some().then(|| quote!(extra: rt::Extra::new(),));
        let order = self.keeps_order().then(|| quote!(_order: rt::Order::new(),));
        let others = quote!(#(#maps: rt::Members::new(),)* #extra #order);

        let alternatives = alternatives(record);
        let plain = alternatives.is_empty().then_some(None);
        let constructors = plain
            .into_iter()
            .chain(alternatives.into_iter().map(Some))
            .map(|it| constructor(record, &inputs, &others, it));
        let defaulted = inputs.iter().filter(|it| {
            !it.slot.member.is_optional() && self.default_variant(it.slot.member).is_some()
        });
        constructors.chain(defaulted.map(builder)).collect()
    }

    /// `Default` for a struct whose required members all have one. Without required members it is derived.
    pub(super) fn default_impl(&self, id: DefId, record: &Record) -> Option<TokenStream> {
        let is_supplied = |(member, _): (&Member, _)| {
            member.is_optional() || self.default_variant(member).is_some()
        };
        let applies =
            !record.has_default() && record.fields().all(is_supplied) && record.rules.is_empty();
        let name = self.paths.of(id);
        applies.then(|| quote!(impl Default for #name { fn default() -> Self { Self::new() } }))
    }

    /// The type that a caller passes for a field, and whether that has to be converted.
    pub(super) fn accepted(&self, member: &Member, rust: &syn::Type) -> (TokenStream, bool) {
        let converts = member.ty().is_some_and(|ty| {
            *ty == Type::String
                || *ty == Type::Map(Type::Any.into())
                || matches!(
                    self.program.shape(ty),
                    Some(Shape::Tuple(_) | Shape::Tagged(_) | Shape::Union(_))
                )
        });
        let plain = unboxed(rust).unwrap_or(rust);
        (if converts { quote!(impl Into<#plain>) } else { quote!(#plain) }, converts)
    }

    /// A schema does not have to accept its own `default`, and many don't.
    pub(super) fn valid_default<'m>(&self, member: &'m Member) -> Option<&'m Value> {
        member
            .default
            .as_ref()
            .filter(|default| member.ty().is_some_and(|ty| self.checker.accepts(ty, default)))
    }

    fn default_variant(&self, member: &Member) -> Option<TokenStream> {
        let (default, ty) = (self.valid_default(member)?, member.ty()?);
        let Shape::Enum(constants) = self.program.shape(ty)? else { return None };
        let (ty, variant) = (
            self.paths.ty(ty),
            format_ident!("{}", constants.iter().find(|it| it.value == *default)?.name),
        );
        Some(quote!(#ty::#variant))
    }

    /// None if the member has no field.
    fn input<'a>(&self, slot: &'a Slot<'a>) -> Option<Input<'a>> {
        let (member, name, ty, rust) = (slot.member, &slot.name, slot.member.ty()?, slot.ty?);
        let (accepted, converts) = self.accepted(member, rust);
        let value = if converts { quote!(#name.into()) } else { quote!(#name) };
        let value = if unboxed(rust).is_some() { quote!(Box::new(#value)) } else { value };
        // A struct that holds only constants, such as a tag, leaves the caller nothing to say.
        let is_constant = |it: &Member| matches!(it.content, Content::Constant(_));
        let is_fixed = self
            .program
            .record(ty)
            .is_some_and(|it| it.has_default() && it.members.iter().any(is_constant));
        let implied =
            is_fixed.then(|| quote!(Default::default())).or_else(|| self.default_variant(member));
        Some(Input { slot, parameter: quote!(#name: #accepted), value, implied })
    }
}

/// The optional members of which a rule requires one.
fn alternatives(record: &Record) -> Vec<&Member> {
    let choices = record.rules.iter().filter_map(|rule| {
        let (Formula::Any(terms) | Formula::One(terms)) = rule else { return None };
        let member = |term: &Formula<Check>| {
            let Formula::Test(Check::Has(key)) = term else { return None };
            record.member(key)
        };
        terms.iter().map(member).collect::<Option<Vec<_>>>()
    });
    let mut members = choices.into_iter().next().unwrap_or_default();
    let mut seen = std::collections::HashSet::new();
    members.retain(|member| seen.insert(&member.key));
    members
}

fn constructor(
    record: &Record,
    inputs: &[Input<'_>],
    others: &TokenStream,
    alternative: Option<&Member>,
) -> TokenStream {
    let find = |key: &String| inputs.iter().find(|input| input.slot.member.key == *key);
    let required = record.required.iter().filter_map(find).filter(|input| input.implied.is_none());
    let parameters =
        required.chain(alternative.and_then(|it| find(&it.key))).map(|it| &it.parameter);
    let fields =
        inputs.iter().map(|Input { slot: Slot { member, name, .. }, value, implied, .. }| {
            if alternative == Some(member) {
                quote!(#name: Some(#value))
            } else if member.is_optional() {
                quote!(#name: None)
            } else if let Some(implied) = implied {
                quote!(#name: #implied)
            } else if syn::parse2::<syn::Ident>(value.clone()).is_ok() {
                quote!(#name)
            } else {
                quote!(#name: #value)
            }
        });
    let value = quote!(Self { #(#fields,)* #others });

    let (name, mut text) = match alternative.and_then(|it| find(&it.key)) {
        Some(Input { slot, .. }) => {
            (slot.method("from"), format!("A value with the required members and `{}`.", slot.name))
        }
        None => (format_ident!("new"), "A value with only the required members.".to_owned()),
    };
    if rules_are_on_required_members(record) {
        let docs = doc(&format!("{text} It is refused if they break a rule."));
        return quote! {
            #(#docs)*
            pub fn #name(#(#parameters),*) -> Result<Self, rt::DecodeError> {
                let value = #value;
                value.rules()?;
                Ok(value)
            }
        };
    }
    if record.holds_with(alternative.map(|it| it.key.as_str())) != Some(true) {
        text.push_str(" The rules may ask for more: call `validate` when it is complete.");
    }
    let docs = doc(&text);
    quote!(#(#docs)* pub fn #name(#(#parameters),*) -> Self { #value })
}

/// Whether a constructor can check the rules for good, because no builder could change the verdict.
fn rules_are_on_required_members(record: &Record) -> bool {
    let is_final = |check: &Check| {
        let (Check::MemberIs(key, _) | Check::MemberFits(key, _)) = check else { return false };
        record.required.contains(key)
    };
    !record.rules.is_empty() && record.rules.iter().flat_map(Formula::tests).all(is_final)
}

/// For a required member that constructors supply. The table makes those of optional members.
fn builder(Input { slot, parameter, value, .. }: &Input<'_>) -> TokenStream {
    let (name, field) = (slot.method("with"), &slot.name);
    let docs = doc(&format!("Sets `{field}`."));
    quote! {
        #(#docs)*
        #[must_use]
        pub fn #name(mut self, #parameter) -> Self {
            self.#field = #value;
            self
        }
    }
}
