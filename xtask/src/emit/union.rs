//! Enums whose variants hold a value: what they all share, and those that have no tag.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{Emitter, unboxed, validate_method};
use crate::ir::{Choice, DefId, Type, Union, Variant, series};
use crate::schema::Kinds;

impl Emitter<'_> {
    pub(super) fn union(&self, id: DefId, union: &Union) -> TokenStream {
        let (name, validate) = (self.paths.of(id), validate_method());
        let unambiguous = (union.choice == Choice::OneOf)
            .then(|| quote!(rt::ensure(rt::fits::<Self>(self), rt::AMBIGUOUS)));
        let common = self.variant_impls(id, &union.variants, unambiguous);
        let reader = match union.choice {
            Choice::ByKind => by_kind(name, union),
            Choice::AnyOf => by_trial(name, union, &quote!(any_of)),
            Choice::OneOf => by_trial(name, union, &quote!(one_of)),
        };
        quote!(impl #name { #validate } #reader #common)
    }

    /// Conversions, writing and validating. `rule` is checked once the variant has passed.
    pub(super) fn variant_impls<S>(
        &self,
        id: DefId,
        variants: &[Variant<S>],
        rule: Option<TokenStream>,
    ) -> TokenStream {
        let name = self.paths.of(id);
        let arms = |call: &dyn Fn(TokenStream) -> TokenStream| {
            let arms = variants.iter().map(|variant| {
                let variant_name = format_ident!("{}", variant.name);
                let (binding, value) = if variant.ty == Type::Null {
                    (None, quote!(&()))
                } else {
                    (Some(quote!((value))), quote!(value))
                };
                let call = call(value);
                quote!(Self::#variant_name #binding => #call,)
            });
            quote!(match self { #(#arms)* })
        };
        let write = arms(&|value| quote!(serde::Serialize::serialize(#value, serializer)));
        let check = arms(&|value| quote!(rt::Validate::check(#value)));
        let check = rule.map_or(check.clone(), |rule| quote!((#check)?; #rule));

        let is_alone = |ty: &Type| variants.iter().filter(|it| it.ty == *ty).count() == 1;
        let convertible = variants
            .iter()
            .zip(self.parts(id))
            .filter(|(it, _)| it.ty != Type::Null && is_alone(&it.ty));
        let conversions = convertible.map(|(variant, ty)| {
            let variant = format_ident!("{}", variant.name);
            let (ty, value) =
                unboxed(ty).map_or((ty, quote!(value)), |ty| (ty, quote!(Box::new(value))));
            quote! {
                impl From<#ty> for #name {
                    fn from(value: #ty) -> Self {
                        Self::#variant(#value)
                    }
                }
            }
        });
        quote! {
            #(#conversions)*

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
}

/// The first token of a value picks the variant.
fn by_kind(name: &syn::Path, union: &Union) -> TokenStream {
    let variant = |kinds: Kinds| {
        let variant = union.variants.iter().find(|variant| variant.selector.overlaps(kinds))?;
        Some(format_ident!("{}", variant.name))
    };
    let refuse = quote!(Err(scalar.instead_of(<Self as rt::Wire>::EXPECTED)));
    let null = variant(Kinds::NULL).map_or(refuse.clone(), |it| quote!(Ok(Self::#it)));
    let [boolean, number, string] = [Kinds::BOOLEAN, Kinds::NUMBER, Kinds::STRING].map(|kinds| {
        variant(kinds).map_or(refuse.clone(), |it| quote!(rt::Wire::scalar(scalar).map(Self::#it)))
    });
    let (list, object) = (variant(Kinds::ARRAY).into_iter(), variant(Kinds::OBJECT).into_iter());
    let kinds = union.variants.iter().flat_map(|variant| variant.selector.each());
    let expected = format!("of type {}", series(kinds.map(|(name, _)| name.to_owned()), "or"));
    quote! {
        impl<'de> rt::Wire<'de> for #name {
            const EXPECTED: &'static str = #expected;

            fn scalar(scalar: rt::Scalar<'de>) -> rt::Result<Self> {
                match scalar {
                    rt::Scalar::Null => #null,
                    rt::Scalar::Bool(_) => #boolean,
                    rt::Scalar::Number(_) => #number,
                    rt::Scalar::Text(_) => #string,
                }
            }

            #(fn list(items: &mut impl rt::Items<'de>) -> rt::Result<Self> {
                rt::Wire::list(items).map(Self::#list)
            })*

            #(fn object(entries: &mut impl rt::Entries<'de>) -> rt::Result<Self> {
                rt::Wire::object(entries).map(Self::#object)
            })*
        }
    }
}

/// The value is held, and each variant tries to read it.
fn by_trial(name: &syn::Path, union: &Union, chooser: &TokenStream) -> TokenStream {
    let variants = union.variants.iter().map(|variant| format_ident!("{}", variant.name));
    quote! {
        impl #name {
            fn choose(json: rt::Buffered<'_>) -> rt::Result<Self> {
                rt::#chooser(&[#(&|| json.attempt().map(Self::#variants)),*])
            }
        }

        rt::read_via!(#name, rt::Buffered<'de>, Self::choose);
    }
}
