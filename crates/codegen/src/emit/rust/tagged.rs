//! Reading the enums that a tag decides.

use indexmap::IndexMap;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::arm::Arm;
use super::emitter::{Code, Emitter, Slot, literal, unboxed};
use crate::ir::{Case, Content, DefId, Tagged, Variant, alternatives};
use crate::names::Scope;

/// The members that can be read before the tag is known, each with its variable.
type Early<'a> = IndexMap<&'a str, (&'a Slot<'a>, syn::Ident)>;

impl Emitter<'_> {
    pub(super) fn tagged(&self, id: DefId, tagged: &Tagged) -> Code {
        let name = self.paths.of(id);
        let arms: Vec<_> = tagged.variants.iter().map(|variant| self.arm(variant)).collect();
        let structs: Option<Vec<_>> = arms.iter().map(Option::as_ref).collect();
        // A struct that remembers its order has to see every member itself.
        let early = structs
            .as_deref()
            .filter(|_| !self.keeps_order())
            .map(|arms| early_members(tagged, arms))
            .unwrap_or_default();
        let getters =
            Some(self.getters(tagged, structs.as_deref())).filter(|it| !it.is_empty()).into_iter();

        let variables = early.values().map(|(_, variable)| variable);
        let reads = early.values().map(|(slot, variable)| read_early(slot, variable));
        let read = if early.is_empty() {
            quote!(tagged.hold(key)?;)
        } else {
            quote!(match &*key { #(#reads)* _ => tagged.hold(key)?, })
        };
        let branches = tagged.variants.iter().zip(&arms).zip(self.parts(id));
        let branches =
            branches.map(|((variant, arm), ty)| branch(variant, arm.as_ref(), ty, &early));
        let values = tagged
            .variants
            .iter()
            .filter_map(|it| if let Case::Is(value) = &it.selector { Some(value) } else { None });
        let (rule, path) = (format!("must be {}", alternatives(values)), &tagged.path);
        let items = quote! {
            #(impl #name { #getters })*

            impl<'de> rt::Wire<'de> for #name {
                const EXPECTED: &'static str = "an object";
                const STRICT_INTEGERS: bool = rt::STRICT_INTEGERS;
                const OUTLINE: rt::Outline = rt::Outline::Tagged(&[#(#path),*]);

                fn object(entries: &mut impl rt::Entries<'de>) -> rt::Result<Self> {
                    let mut tagged = rt::Tagged::new(entries, &[#(#path),*]);
                    #(let mut #variables = None;)*
                    while let Some(key) = tagged.key_before_tag()? {
                        #read
                    }
                    #(#branches else)* {
                        Err(tagged.refuse(#rule))
                    }
                }
            }
        };
        Code { items, ..self.variants(id, &tagged.variants, false, &[]) }
    }

    fn arm<'a>(&'a self, variant: &'a Variant<Case>) -> Option<Arm<'a>> {
        let record = self.program.record(&variant.ty)?;
        Some(Arm { variant, record, slots: self.slots(variant.ty.definition()?, record) })
    }
}

/// A member qualifies if each variant reads it in the same way, or forbids it.
fn early_members<'a>(tagged: &Tagged, arms: &[&'a Arm<'a>]) -> Early<'a> {
    let mut scope = Scope::default();
    let mut early = Early::new();
    for slot in arms
        .iter()
        .flat_map(|arm| &arm.slots)
        .filter(|slot| slot.member.content != Content::Forbidden)
    {
        let key = slot.member.key.as_str();
        let alike = |other: &Slot<'_>| {
            other.ty == slot.ty
                && (slot.ty.is_some() || other.member.content == slot.member.content)
        };
        let qualifies = arms.iter().all(|arm| arm.slot(key).map_or(arm.forbids(key), alike));
        if qualifies && key != tagged.path[0] && !early.contains_key(key) {
            early.insert(key, (slot, format_ident!("got_{}", scope.claim(slot.name.to_string()))));
        }
    }
    early
}

/// The match arm that reads a member into `variable`.
fn read_early(slot: &Slot<'_>, variable: &syn::Ident) -> TokenStream {
    let key = &slot.member.key;
    if let Content::Constant(value) = &slot.member.content {
        let value = literal(value);
        return quote!(#key => tagged.rest.constant(#key, &mut #variable, #value)?,);
    }
    quote!(#key => tagged.rest.fill(#key, &mut #variable)?,)
}

/// The `if` that hands the object to one variant. The variant checks the tag again for itself.
fn branch(
    variant: &Variant<Case>,
    arm: Option<&Arm<'_>>,
    ty: &syn::Type,
    early: &Early<'_>,
) -> TokenStream {
    let name = format_ident!("{}", variant.name);
    let applies = match &variant.selector {
        Case::Is(value) => {
            let value = literal(value);
            quote!(tagged.tag_is(#value))
        }
        Case::NoneOf(_) => quote!(tagged.has_tag()),
        Case::Absent => quote!(!tagged.has_tag()),
    };
    let Some(arm) = arm.filter(|_| !early.is_empty()) else {
        return quote!(if #applies { rt::Wire::object(&mut tagged).map(Self::#name) });
    };
    let forbidden = early.iter().filter(|(key, _)| arm.forbids(key));
    let forbidden = forbidden.map(|(key, (_, variable))| quote!(rt::forbid(#key, &#variable)?;));
    let so_far = arm.slots.iter().map(|slot| {
        early
            .get(&*slot.member.key)
            .filter(|_| !arm.forbids(&slot.member.key))
            .map_or(quote!(None), |(_, it)| quote!(#it))
    });
    let (ty, boxing) = unboxed(ty).map_or((ty, None), |ty| (ty, Some(quote!(.map(Box::new)))));
    quote! {
        if #applies {
            #(#forbidden)*
            #ty::resume(&mut tagged, (#(#so_far,)*)) #boxing .map(Self::#name)
        }
    }
}
