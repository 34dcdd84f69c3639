//! Values that are checked when they are made, and can't change afterwards.

use proc_macro2::TokenStream;
use quote::quote;

use super::rule::number;
use super::{Emitter, validate_method};
use crate::formula::Formula;
use crate::ir::{Check, Comparison, DefId, Newtype, Type};

impl Emitter<'_> {
    pub(super) fn newtype(&self, id: DefId, newtype: &Newtype) -> TokenStream {
        let (name, inner) = (self.paths.of(id), &self.parts(id)[0]);
        let rules = self.rules_method(&self.program[id].shape);
        let (parameter, value) = if newtype.inner == Type::String {
            (quote!(impl Into<#inner>), quote!(value.into()))
        } else {
            (quote!(#inner), quote!(value))
        };
        let (construction, convert) = if rules.is_some() {
            let (parameter, value) = if newtype.inner == Type::Number {
                (quote!(f64), quote!(rt::Number::new(value)?))
            } else {
                (parameter, value)
            };
            let construction = quote! {
                impl #name {
                    /// Checks a value against the rules.
                    pub fn new(value: #parameter) -> Result<Self, rt::DecodeError> {
                        Self::try_from(#value)
                    }

                    #rules
                }

                impl TryFrom<#inner> for #name {
                    type Error = rt::DecodeError;

                    #[inline]
                    fn try_from(inner: #inner) -> Result<Self, rt::DecodeError> {
                        let value = Self { inner };
                        value.rules()?;
                        Ok(value)
                    }
                }
            };
            (construction, quote!(Self::try_from))
        } else {
            let construction = quote! {
                impl #name {
                    /// Wraps a value.
                    pub fn new(value: #parameter) -> Self {
                        Self { inner: #value }
                    }
                }
            };
            (construction, quote!(|inner| Ok(Self { inner })))
        };
        let access = if newtype.inner.is_number() {
            number_access(name, inner, newtype)
        } else if newtype.inner == Type::String {
            text_access(name, newtype)
        } else {
            container_access(name, inner, newtype)
        };
        quote! {
            #construction
            #access
            rt::read_via!(#name, #inner, #convert);
            rt::newtype!(#name);
        }
    }
}

fn number_access(name: &syn::Path, inner: &syn::Type, newtype: &Newtype) -> TokenStream {
    let is_float = newtype.inner == Type::Number;
    let (ty, value) = if is_float {
        (quote!(f64), quote!(self.inner.get()))
    } else {
        (quote!(#inner), quote!(self.inner))
    };
    let saturating = closed_range(newtype).filter(|_| is_float).map(|(least, most)| {
        quote! {
            /// The valid value that is nearest to `value`; NaN counts as 0.
            pub fn saturating(value: f64) -> Self {
                Self { inner: rt::Number::clamped(value, #least, #most) }
            }
        }
    });
    let display = display(name);
    quote! {
        impl #name {
            #saturating

            /// The value.
            pub fn get(self) -> #ty {
                #value
            }
        }

        #display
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

fn text_access(name: &syn::Path, newtype: &Newtype) -> TokenStream {
    let parse = if newtype.rules.is_empty() {
        quote!(Ok(Self::new(text)))
    } else {
        quote!(Self::new(text))
    };
    let display = display(name);
    quote! {
        impl #name {
            /// The text.
            pub fn as_str(&self) -> &str {
                &self.inner
            }
        }

        impl std::ops::Deref for #name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.inner
            }
        }

        impl std::str::FromStr for #name {
            type Err = rt::DecodeError;

            fn from_str(text: &str) -> Result<Self, rt::DecodeError> {
                #parse
            }
        }

        #display
    }
}

fn container_access(name: &syn::Path, inner: &syn::Type, newtype: &Newtype) -> TokenStream {
    let item = super::argument(inner).filter(|_| matches!(newtype.inner, Type::List(_)));
    let target = item.map_or(quote!(#inner), |item| quote!([#item]));
    let validate = validate_method();
    quote! {
        impl #name {
            /// The value, free of the rules.
            pub fn into_inner(self) -> #inner {
                self.inner
            }

            #validate
        }

        impl std::ops::Deref for #name {
            type Target = #target;

            fn deref(&self) -> &#target {
                &self.inner
            }
        }
    }
}

fn display(name: &syn::Path) -> TokenStream {
    quote! {
        impl std::fmt::Display for #name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.inner, f)
            }
        }
    }
}
