//! How types are written: short paths where they are safe, and full ones where a name is taken.

use std::collections::{BTreeMap, HashMap, HashSet};

use quote::{ToTokens, format_ident};
use syn::parse_quote;
use syn::visit_mut::{self, VisitMut};

use super::boxes::Boxes;
use super::foreign::{Foreign, Parameter};
use super::integer;
use super::types::Types;
use crate::ir::{DefId, Newtype, Range, Shape, Tuple, Type};

/// The names of the prelude that generated code uses, with their modules.
const PRELUDE: [(&str, &str); 10] = [
    ("Box", "boxed"),
    ("Default", "default"),
    ("From", "convert"),
    ("Into", "convert"),
    ("IntoIterator", "iter"),
    ("Option", "option"),
    ("Result", "result"),
    ("String", "string"),
    ("TryFrom", "convert"),
    ("Vec", "vec"),
];

/// As a visitor, it makes a bare name of the prelude mean the prelude's item.
pub(super) struct Paths<'a> {
    types: &'a Types,
    boxes: Boxes,
    generated: HashMap<DefId, syn::Path>,
    /// For each name, the modules that have it.
    modules: BTreeMap<&'a str, Vec<&'a str>>,
    shadowed: HashSet<&'a str>,
}

impl<'a> Paths<'a> {
    pub(super) fn new(types: &'a Types) -> Self {
        let program = &types.program;
        let (files, mut modules) = (program.by_file(), BTreeMap::<&str, Vec<&str>>::new());
        for (root, definitions) in &files {
            let aliases = program.aliases.iter().filter(|it| it.location.file == root.source.file);
            for name in definitions.iter().map(|(_, it)| &it.name).chain(aliases.map(|it| &it.name))
            {
                modules.entry(name).or_default().push(types.module(root));
            }
        }
        let shadowed: HashSet<_> =
            modules.keys().copied().filter(|name| module_of(name).is_some()).collect();
        let mut generated = HashMap::new();
        for (root, definitions) in files {
            for (id, definition) in definitions {
                let (name, module) =
                    (format_ident!("{}", definition.name), format_ident!("{}", types.module(root)));
                // One letter could be a type parameter.
                let path = if modules[&*definition.name].len() > 1 {
                    parse_quote!(super::#module::#name)
                } else if shadowed.contains(&*definition.name) || definition.name.len() == 1 {
                    parse_quote!(self::#name)
                } else {
                    name.into()
                };
                generated.insert(id, path);
            }
        }
        Self {
            types,
            boxes: Boxes::new(program, types.max_inline_bytes),
            generated,
            modules,
            shadowed,
        }
    }

    pub(super) fn of(&self, id: DefId) -> &syn::Path {
        &self.generated[&id]
    }

    /// The names that several modules have, each with the first of those.
    pub(super) fn shared_names(&self) -> impl Iterator<Item = (&str, &str)> {
        self.modules
            .iter()
            .filter(|(_, modules)| modules.len() > 1)
            .map(|(name, modules)| (*name, modules[0]))
    }

    /// The Rust type of each of [`Shape::parts`].
    pub(super) fn parts(&self, id: DefId) -> Vec<syn::Type> {
        let shape = &self.types.program[id].shape;
        if let Shape::Newtype(Newtype { inner: Type::Integer(range), rules }) = shape
            && !rules.is_empty()
        {
            return vec![integer::holding(*range, self.types.wide_integers)];
        }
        let mut parts: Vec<_> =
            shape.parts().into_iter().map(|ty| self.within(&Type::Named(id), ty)).collect();
        // The further items of a tuple are on the heap already.
        if let (Shape::Tuple(Tuple { rest: Some(ty), .. }), Some(last)) = (shape, parts.last_mut())
        {
            *last = self.ty(ty);
        }
        parts
    }

    fn within(&self, owner: &Type, ty: &Type) -> syn::Type {
        let rust = self.ty(ty);
        if self.boxes.is_boxed(owner, ty) { parse_quote!(Box<#rust>) } else { rust }
    }

    pub(super) fn map_of(&self, value: &impl ToTokens) -> syn::Type {
        if self.types.sorted_maps {
            parse_quote!(std::collections::BTreeMap<String, #value>)
        } else {
            parse_quote!(rt::Map<#value>)
        }
    }

    pub(super) fn ty(&self, ty: &Type) -> syn::Type {
        let element = ty.element().map(|element| self.within(ty, element));
        match ty {
            Type::Never => parse_quote!(rt::Never),
            Type::Any => parse_quote!(serde_json::Value),
            Type::Null => parse_quote!(()),
            Type::Bool => parse_quote!(bool),
            Type::String => parse_quote!(String),
            Type::NonEmptyString => parse_quote!(rt::NonEmptyString),
            Type::Integer(range) if *range == Range::at_least(1) => {
                parse_quote!(std::num::NonZeroU64)
            }
            Type::Integer(range) => integer::holding(*range, self.types.wide_integers),
            Type::Number => parse_quote!(rt::Number),
            Type::List(_) => parse_quote!(Vec<#element>),
            Type::NonEmptyList(_) => parse_quote!(rt::NonEmptyVec<#element>),
            Type::Map(value) if **value == Type::Any => parse_quote!(rt::JsonObject),
            Type::Map(_) => self.map_of(&element),
            Type::Nullable(_) => parse_quote!(Option<#element>),
            Type::Named(id) => syn::TypePath { qself: None, path: self.of(*id).clone() }.into(),
            Type::Foreign(id) => self.foreign(&self.types.foreign[id.0]),
        }
    }

    pub(super) fn foreign(&self, foreign: &Foreign) -> syn::Type {
        let bare = foreign.bare();
        let arguments = foreign.parameters.iter().map(|parameter| match parameter {
            Parameter::Plain(ty) => self.ty(ty),
            Parameter::Foreign(foreign) => self.foreign(foreign),
            Parameter::Definition(node) => {
                let named = self.types.program.named.iter().find(|(it, _)| it == node);
                self.ty(&named.expect("each definition has a type").1)
            }
        });
        if foreign.parameters.is_empty() { bare } else { parse_quote!(#bare<#(#arguments),*>) }
    }
}

fn module_of(name: &str) -> Option<&'static str> {
    PRELUDE.iter().find(|(item, _)| name == *item).map(|(_, module)| *module)
}

impl VisitMut for &Paths<'_> {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let first = path
            .segments
            .first()
            .filter(|_| path.leading_colon.is_none() && !self.shadowed.is_empty());
        let name =
            first.map(|it| it.ident.to_string()).filter(|name| self.shadowed.contains(&**name));
        if let Some(module) = name.and_then(|name| module_of(&name)) {
            let module = format_ident!("{module}");
            *path = parse_quote!(std::#module::#path);
        }
    }
}
