//! Constructors and builders of structs.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::docs::doc;
use super::{Emitter, unboxed};
use crate::formula::Formula;
use crate::ir::{Check, Content, DefId, Member, Record, Shape, Type};

/// A field, as something that a caller passes in.
struct Input<'a> {
    member: &'a Member,
    parameter: TokenStream,
    /// The parameter as the field's type, without the `Option` of an optional one.
    value: TokenStream,
    /// It holds only constants, such as a tag, so constructors supply it.
    implied: bool,
}

impl Emitter<'_> {
    pub(super) fn constructors(&self, id: DefId, record: &Record) -> TokenStream {
        let fields = record.fields().zip(self.parts(id));
        let inputs: Vec<_> =
            fields.map(|((member, ty), rust)| self.input(member, ty, rust)).collect();
        let alternatives = alternatives(record);
        let mut methods = Vec::new();
        if alternatives.is_empty() {
            methods.push(constructor(record, &inputs, None));
        }
        methods.extend(
            alternatives.into_iter().map(|member| constructor(record, &inputs, Some(member))),
        );
        methods.extend(inputs.iter().filter(|input| input.member.is_optional()).map(builder));
        quote!(#(#methods)*)
    }

    fn input<'a>(&self, member: &'a Member, ty: &Type, rust: &syn::Type) -> Input<'a> {
        let name = format_ident!("{}", member.name);
        let converts = *ty == Type::String
            || *ty == Type::Map(Type::Any.into())
            || matches!(self.program.shape(ty), Some(Shape::Tagged(_) | Shape::Union(_)));
        let plain = unboxed(rust).unwrap_or(rust);
        let (accepted, value) = if converts {
            (quote!(impl Into<#plain>), quote!(#name.into()))
        } else {
            (quote!(#plain), quote!(#name))
        };
        let value = if unboxed(rust).is_some() { quote!(Box::new(#value)) } else { value };
        let is_constant = |it: &Member| matches!(it.content, Content::Constant(_));
        let implied = self
            .program
            .record(ty)
            .is_some_and(|it| it.has_default() && it.members.iter().any(is_constant));
        Input { member, parameter: quote!(#name: #accepted), value, implied }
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
    choices.into_iter().next().unwrap_or_default()
}

fn constructor(record: &Record, inputs: &[Input<'_>], alternative: Option<&Member>) -> TokenStream {
    let find = |key: &String| inputs.iter().find(|input| input.member.key == *key);
    let required = record.required.iter().filter_map(find).filter(|input| !input.implied);
    let parameters =
        required.chain(alternative.and_then(|it| find(&it.key))).map(|it| &it.parameter);
    let fields = inputs.iter().map(|Input { member, value, implied, .. }| {
        let name = format_ident!("{}", member.name);
        if alternative == Some(member) {
            quote!(#name: Some(#value))
        } else if member.is_optional() {
            quote!(#name: None)
        } else if *implied {
            quote!(#name: Default::default())
        } else if name == value.to_string() {
            quote!(#name)
        } else {
            quote!(#name: #value)
        }
    });
    let extra = record.extra.is_some().then(|| quote!(extra: rt::Extra::new()));
    let value = quote!(Self { #(#fields,)* #extra });

    let (name, mut text) = match alternative {
        Some(member) => (
            method("from", member),
            format!("A value with the required members and `{}`.", member.name),
        ),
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

/// Whether a constructor can give the last word, because no builder could change the verdict.
fn rules_are_on_required_members(record: &Record) -> bool {
    let is_final = |check: &Check| {
        let (Check::MemberIs(key, _) | Check::MemberFits(key, _)) = check else { return false };
        record.required.contains(key)
    };
    !record.rules.is_empty() && record.rules.iter().flat_map(Formula::tests).all(is_final)
}

fn builder(Input { member, parameter, value, .. }: &Input<'_>) -> TokenStream {
    let (name, field) = (method("with", member), format_ident!("{}", member.name));
    let docs = doc(&format!("Sets `{}`.", member.name));
    quote! {
        #(#docs)*
        #[must_use]
        pub fn #name(mut self, #parameter) -> Self {
            self.#field = Some(#value);
            self
        }
    }
}

fn method(prefix: &str, member: &Member) -> syn::Ident {
    format_ident!("{prefix}_{}", member.name.trim_end_matches('_'))
}
