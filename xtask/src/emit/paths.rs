//! Short paths where they are safe, and full ones where a schema has taken a name of the prelude.

use std::collections::{HashMap, HashSet};

use quote::format_ident;
use syn::parse_quote;
use syn::visit_mut::{self, VisitMut};

use super::shape::placeholder;
use crate::ir::{DefId, Program};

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

/// Rewrites paths in place. A bare name of the prelude always means the prelude's item.
pub(super) struct Paths {
    /// By typify's name for the type.
    generated: HashMap<String, syn::Path>,
    shadowed: HashSet<String>,
}

impl Paths {
    pub(super) fn new(program: &Program) -> Self {
        let (mut generated, mut shadowed) = (HashMap::new(), HashSet::new());
        for (id, definition) in &program.definitions {
            let name = format_ident!("{}", definition.name);
            let shadows = module_of(&name).is_some();
            // One letter could be a type parameter, and `T1` could be taken for typify's name.
            let ambiguous =
                shadows || definition.name.trim_end_matches(char::is_numeric).len() == 1;
            let path = if ambiguous { parse_quote!(self::#name) } else { parse_quote!(#name) };
            generated.insert(placeholder(*id), path);
            shadowed.extend(shadows.then(|| definition.name.clone()));
        }
        Self { generated, shadowed }
    }

    pub(super) fn of(&self, id: DefId) -> &syn::Path {
        &self.generated[&placeholder(id)]
    }
}

fn module_of(name: &syn::Ident) -> Option<&'static str> {
    PRELUDE.iter().find(|(item, _)| name == item).map(|(_, module)| *module)
}

impl VisitMut for Paths {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let Some((first, last)) = path.segments.first().cloned().zip(path.segments.last().cloned())
        else {
            return;
        };
        let is_shadowed = |name: &syn::Ident| self.shadowed.contains(&name.to_string());
        if path.leading_colon.is_some() {
            if first.ident == "std" && module_of(&last.ident).is_some() && !is_shadowed(&last.ident)
            {
                *path = last.into();
            } else {
                path.leading_colon = None;
            }
        } else if let Some(generated) = self.generated.get(&first.ident.to_string()) {
            *path = generated.clone();
        } else if let Some(module) = module_of(&first.ident).filter(|_| is_shadowed(&first.ident)) {
            let module = format_ident!("{module}");
            *path = parse_quote!(std::#module::#path);
        }
    }
}
