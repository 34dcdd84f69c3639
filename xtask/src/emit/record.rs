//! Structs: reading, writing and validating them.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{Emitter, literal, validate_method};
use crate::ir::{Content, DefId, Member, Record, Shape, Type};

/// Where a member is kept while its object is being read.
pub(super) struct Slot<'a> {
    pub(super) member: &'a Member,
    /// The Rust type of its field; none for a constant.
    pub(super) ty: Option<&'a syn::Type>,
}

impl Slot<'_> {
    pub(super) fn variable(&self) -> syn::Ident {
        format_ident!("got_{}", self.member.name)
    }

    /// The match arm that reads the member from `source` into `variable`.
    pub(super) fn arm(&self, source: &TokenStream, variable: &syn::Ident) -> TokenStream {
        let key = &self.member.key;
        if let Content::Constant(value) = &self.member.content {
            let value = literal(value);
            return quote!(#key => #source.constant(#key, &mut #variable, #value)?,);
        }
        quote!(#key => #source.fill(#key, &mut #variable)?,)
    }
}

impl Emitter<'_> {
    pub(super) fn slots<'a>(&'a self, id: DefId, record: &'a Record) -> Vec<Slot<'a>> {
        let mut types = self.parts(id).iter();
        let allowed = record.members.iter().filter(|member| member.content != Content::Forbidden);
        allowed.map(|member| Slot { member, ty: member.ty().and_then(|_| types.next()) }).collect()
    }

    pub(super) fn record(&self, id: DefId, record: &Record) -> TokenStream {
        let name = self.paths.of(id);
        let keys = record.members.iter().map(|member| &member.key);
        let known = record
            .extra
            .is_some()
            .then(|| quote!(const KNOWN: &'static [&'static str] = &[#(#keys),*];));
        let (constructors, validate) = (self.constructors(id, record), validate_method());
        let rules = self.rules_method(&self.program[id].shape);
        let (resume, object) = self.reader(id, record);
        let (write, check) = (writer(record), checker(record));
        quote! {
            impl #name {
                #known
                #constructors
                #validate
                #rules
                #resume
            }

            impl<'de> rt::Wire<'de> for #name {
                const EXPECTED: &'static str = "an object";

                fn object(entries: &mut impl rt::Entries<'de>) -> rt::Result<Self> {
                    #object
                }
            }

            impl serde::Serialize for #name {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    #write
                }
            }

            impl rt::Validate for #name {
                fn check(&self) -> rt::Result<()> {
                    #check
                }
            }

            rt::serde_entry!(#name);
        }
    }

    /// The body of `object`, and for a variant the method that takes over from its enum.
    fn reader(&self, id: DefId, record: &Record) -> (Option<TokenStream>, TokenStream) {
        let slots = self.slots(id, record);
        let variables: Vec<_> = slots.iter().map(Slot::variable).collect();
        let body = read_members(record, &slots);
        let is_variant = self.program.definitions.values().any(|definition| {
            let shape = &definition.shape;
            matches!(shape, Shape::Tagged(_)) && shape.parts().contains(&&Type::Named(id))
        });
        if !is_variant {
            return (None, quote!(#(let mut #variables = None;)* #body));
        }
        let types = slots.iter().map(|slot| slot.ty.map_or(quote!(()), |ty| quote!(#ty)));
        let nothing = slots.iter().map(|_| quote!(None));
        let resume = quote! {
            /// Reads on from where an enum found this to be the variant.
            pub(super) fn resume<'de>(
                entries: &mut impl rt::Entries<'de>,
                so_far: (#(Option<#types>,)*),
            ) -> rt::Result<Self> {
                let (#(mut #variables,)*) = so_far;
                #body
            }
        };
        (Some(resume), quote!(Self::resume(entries, (#(#nothing,)*))))
    }
}

fn read_members(record: &Record, slots: &[Slot<'_>]) -> TokenStream {
    let arms = slots.iter().map(|slot| slot.arm(&quote!(entries), &slot.variable()));
    let refuse = quote!(return Err(rt::DecodeError::forbidden(&key)));
    let (extra, unknown) = if record.extra.is_some() {
        let forbidden = record.members.iter().filter(|it| it.content == Content::Forbidden);
        let forbidden: Vec<_> = forbidden.map(|member| &member.key).collect();
        let forbidden = (!forbidden.is_empty()).then(|| quote!(#(#forbidden)|* => #refuse,));
        (Some(quote!(extra)), quote!(#forbidden _ => entries.keep(&key, &mut extra)?,))
    } else {
        (None, quote!(_ => #refuse,))
    };
    let extra_slot = extra.iter();

    let (mut constants, mut fields) = (Vec::new(), Vec::new());
    for slot in slots {
        let (key, name, variable) =
            (&slot.member.key, format_ident!("{}", slot.member.name), slot.variable());
        match slot.member.content {
            Content::Optional(_) => fields.push(quote!(#name: #variable)),
            Content::Required(_) => fields.push(quote!(#name: rt::required(#key, #variable)?)),
            Content::Constant(_) => constants.push(quote!(rt::required(#key, #variable)?;)),
            Content::Forbidden => {}
        }
    }
    let value = quote!(Self { #(#fields,)* #extra });
    let result = if record.rules.is_empty() {
        quote!(Ok(#value))
    } else {
        quote!(let value = #value; value.rules()?; Ok(value))
    };
    quote! {
        #(let mut #extra_slot = rt::Extra::new();)*
        while let Some(key) = entries.key()? {
            match &*key {
                #(#arms)*
                #unknown
            }
        }
        #(#constants)*
        #result
    }
}

fn writer(record: &Record) -> TokenStream {
    let members = record.members.iter().filter_map(|member| {
        let (key, name) = (&member.key, format_ident!("{}", member.name));
        Some(match &member.content {
            Content::Required(_) => quote!(object.member(#key, &self.#name)?;),
            Content::Optional(_) => quote!(object.optional(#key, &self.#name)?;),
            Content::Constant(value) => {
                let value = literal(value);
                quote!(object.member(#key, &#value)?;)
            }
            Content::Forbidden => return None,
        })
    });
    let extra = record.extra.is_some().then(|| quote!(object.extra(&self.extra, Self::KNOWN)?;));
    let steps: Vec<_> = members.chain(extra).collect();
    let mutable = (!steps.is_empty()).then(|| quote!(mut));
    quote! {
        let #mutable object = rt::Writer::open(serializer)?;
        #(#steps)*
        object.close()
    }
}

fn checker(record: &Record) -> TokenStream {
    let nested = record.fields().filter(|(_, ty)| ty.definition().is_some()).map(|(member, _)| {
        let (key, name) = (&member.key, format_ident!("{}", member.name));
        quote!(rt::check_member(#key, &self.#name))
    });
    let extra = record.extra.is_some().then(|| quote!(self.extra.check_beside(Self::KNOWN)));
    let rules = (!record.rules.is_empty()).then(|| quote!(self.rules()));
    let mut steps: Vec<_> = nested.chain(extra).chain(rules).collect();
    let last = steps.pop().unwrap_or(quote!(Ok(())));
    quote!(#(#steps?;)* #last)
}
