//! A runtime that several modules of a crate share, so that it is compiled once.
//!
//! Each run of the generator writes one module, and knows nothing of the others. So the runtime's file
//! follows from the options alone, and has every part that needs no further crate. A module keeps a small
//! `runtime` of its own, which imports the shared one and adds the rest.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use proc_macro2::Literal;
use quote::{format_ident, quote};

use super::foreign::{Foreign, is_built_in};
use super::module::Module;
use super::print::print_tokens;
use super::runtime::Runtime;
use super::types::Types;
use crate::Options;

pub(super) struct Shared<'a> {
    /// That of its module, which lies beside those that use it.
    name: &'a str,
    pub(super) runtime: Runtime,
    /// The user's types for formats. A trait can be implemented for each only once.
    pub(super) formats: BTreeSet<&'a str>,
}

impl<'a> Shared<'a> {
    /// None if the options ask for none, or if these types can't use it.
    pub(super) fn new(types: &Types, options: &'a Options) -> Option<Self> {
        let name = options.runtime.as_deref().filter(|_| types.unshared(options).is_none())?;
        let formats = options.formats.values().map(String::as_str).filter(|it| !is_built_in(it));
        Some(Self { name, runtime: Runtime::shared(types), formats: formats.collect() })
    }

    /// The name of its file, which goes beside `module`.
    pub(super) fn file_name(&self, module: &Path) -> Result<String> {
        let name = format!("{}.rs", self.name);
        ensure!(
            ["lib.rs", "main.rs", "mod.rs", &name].iter().all(|it| !module.ends_with(it)),
            "the runtime `{}` has to be a module beside {}, which it can't be; name one of them otherwise",
            self.name,
            module.display()
        );
        Ok(name)
    }

    /// What modules have to agree on.
    fn settings(&self) -> String {
        let maps = if self.runtime.sorted_maps { "sorted" } else { "ordered" };
        let words =
            [env!("CARGO_PKG_VERSION"), maps].into_iter().chain(self.formats.iter().copied());
        words.collect::<Vec<_>>().join(" ")
    }

    pub(super) fn text(&self) -> String {
        let settings = self.settings();
        let formats = self.formats.iter().map(|path| Foreign::new(path).bare());
        let module = self.runtime.module_with(&quote! {
            /// What the modules that use this runtime have to agree on.
            pub(crate) const SETTINGS: &str = #settings;
            #(rt::foreign! { #formats; })*
        });
        let exports = print_tokens(quote! {
            #[rustfmt::skip]
            #[allow(unreachable_pub, unused_imports)]
            pub use self::runtime::*;
        });
        format!(
            "{exports}\n#[rustfmt::skip]\n#[allow(clippy::mixed_attributes_style, clippy::module_inception)]\n{}",
            module.inline()
        )
    }

    /// What a module has in place of `own`.
    pub(super) fn import(&self, own: &Runtime) -> Module {
        let (name, settings) =
            (format_ident!("{}", self.name), Literal::byte_string(self.settings().as_bytes()));
        let advice = format!(
            "`{name}` was generated for another module, with other `sorted_maps` or `[formats]` or by another \
             version; generate all modules that share it alike"
        );
        own.local_module(quote! {
            pub use super::super::#name::*;

            const _: () = match SETTINGS.as_bytes() {
                #settings => {}
                _ => panic!(#advice),
            };
        })
    }
}
