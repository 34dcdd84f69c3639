//! Which types are kept, and who gets a name that several ask for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;

use super::origin::Claim;
use super::{Draft, Lowering};
use crate::Api;
use crate::ir::{Alias, DefId, Definition, Program, Root, Shape, Type};
use crate::names::{self, RUNTIME_EXPORTS, Scope};
use crate::schema::NodeId;

type Names = BTreeMap<DefId, String>;

impl Lowering<'_> {
    /// Keeps the types that the files and their definitions need, and names them.
    pub(super) fn finish(mut self, roots: &[DefId], definitions: Vec<(NodeId, Type)>) -> Program {
        let model = self.model;
        let own = model.files.iter().zip(roots).map(|((_, node), id)| (*node, Type::Named(*id)));
        let named: Vec<_> = own.chain(definitions).collect();
        let public = reachable(
            &self.drafts,
            named.iter().filter_map(|(_, ty)| ty.definition()).collect(),
            false,
        );
        let replaced = self.foreign.values().flatten().flatten().filter_map(Type::definition);
        let kept = reachable(&self.drafts, public.iter().copied().chain(replaced).collect(), true);
        let (names, aliases) = match self.api {
            Api::V1 => (self.in_one_scope(roots, &public, &kept), Vec::new()),
            Api::V2 => self.in_each_file(&named, &public, &kept),
        };

        let definitions = names.into_iter().filter_map(|(id, name)| {
            let Draft { origin, shape, .. } = &mut self.drafts[id.0];
            let definition = Definition {
                name,
                description: origin.description.take(),
                place: origin.place.clone(),
                shape: shape.take()?,
                hidden: !public.contains(&id),
                deprecated: self.api != Api::V1 && model.is_deprecated(origin.home.as_slice()),
                node: origin.home,
                derives: Vec::new(),
            };
            Some((id, definition))
        });
        let mut modules = Scope::reserving(&[
            "rt",
            "all",
            "schemas",
            "json_schemas",
            "std",
            "serde",
            "serde_json",
        ]);
        if self.api != Api::V1 {
            ["generated", "runtime"]
                .iter()
                .for_each(|name| drop(modules.claim((*name).to_owned())));
        }
        let roots = model.files.iter().zip(roots).map(|((source, _), id)| Root {
            source: source.clone(),
            module: modules.claim(names::module(source.name())),
            id: *id,
        });
        Program {
            definitions: definitions.collect(),
            roots: roots.collect(),
            named,
            aliases,
            foreign: self.foreign,
            api: self.api,
            integers_by_spelling: model.integers_by_spelling,
        }
    }

    /// Titles go first, those of files before all, so that a made-up name never displaces one.
    fn in_one_scope(
        &self,
        roots: &[DefId],
        public: &IndexSet<DefId>,
        kept: &IndexSet<DefId>,
    ) -> Names {
        let origin = |id: &DefId| &self.drafts[id.0].origin;
        let (mut scope, mut names) = (Scope::default(), Names::new());
        let mut grant_titles = |ids: &mut dyn Iterator<Item = &DefId>, scope: &mut Scope| {
            for id in ids {
                let title = origin(id).title.as_ref().filter(|_| !names.contains_key(id));
                if let Some(title) = title.filter(|title| scope.try_claim(title)) {
                    names.insert(*id, title.clone());
                }
            }
        };
        grant_titles(&mut roots.iter(), &mut scope);
        for name in RUNTIME_EXPORTS {
            scope.try_claim(name);
        }
        let mut claimants: Vec<_> = public.iter().collect();
        claimants.sort_by_key(|id| Reverse(origin(id).claim));
        grant_titles(&mut claimants.into_iter(), &mut scope);
        for id in roots.iter().chain(kept) {
            names.entry(*id).or_insert_with(|| scope.claim(origin(id).fallback.clone()));
        }
        names
    }

    /// Equal claims are settled by their pointers, so that the order within a file does not count.
    fn in_each_file(
        &self,
        named: &[(NodeId, Type)],
        public: &IndexSet<DefId>,
        kept: &IndexSet<DefId>,
    ) -> (Names, Vec<Alias>) {
        let origin = |id: &DefId| &self.drafts[id.0].origin;
        let mut claimants: Vec<_> = kept.iter().copied().collect();
        claimants
            .sort_by_key(|id| (!public.contains(id), Reverse(origin(id).claim), &origin(id).place));
        let strong =
            claimants.partition_point(|id| public.contains(id) && origin(id).claim >= Claim::Key);

        let (mut scopes, mut names, mut aliases) =
            (HashMap::<&str, Scope>::new(), Names::new(), Vec::new());
        for (is_strong, ids) in [(true, &claimants[..strong]), (false, &claimants[strong..])] {
            for id in ids {
                let scope = scopes.entry(&origin(id).place.file).or_default();
                names.extend(
                    origin(id)
                        .title
                        .clone()
                        .filter(|title| scope.try_claim(title))
                        .map(|title| (*id, title)),
                );
            }
            // A definition that is a plain string, say, has its name before any that is made up.
            for (node, ty) in named.iter().filter(|_| is_strong) {
                let (name, place) = (self.outline.name(*node), &self.model[*node].place);
                let is_own = ty.definition().is_some_and(|id| {
                    origin(&id).title.as_ref() == Some(&name)
                        && origin(&id).place.file == place.file
                });
                if !is_own && scopes.entry(&place.file).or_default().try_claim(&name) {
                    let description = self.model.description(&[*node]);
                    aliases.push(Alias {
                        name,
                        description,
                        node: *node,
                        place: place.clone(),
                        ty: ty.clone(),
                    });
                }
            }
        }
        for id in claimants {
            let scope = scopes.entry(&origin(&id).place.file).or_default();
            names.entry(id).or_insert_with(|| scope.claim(origin(&id).fallback.clone()));
        }
        (names, aliases)
    }
}

/// The types that `pending` leads to, depth first, so that the order follows the schemas' own.
fn reachable(drafts: &[Draft], mut pending: Vec<DefId>, through_rules: bool) -> IndexSet<DefId> {
    let mut found = IndexSet::new();
    pending.reverse();
    while let Some(id) = pending.pop() {
        let Some(shape) = drafts[id.0].shape.as_ref().filter(|_| found.insert(id)) else {
            continue;
        };
        let targets = shape.targets().into_iter().filter(|_| through_rules);
        let types: Vec<_> = shape.parts().into_iter().chain(targets).collect();
        pending.extend(types.iter().rev().filter_map(|ty| ty.definition()));
        if let Shape::Tagged(tagged) = shape {
            pending.extend(tagged.tag_type);
        }
    }
    found
}
