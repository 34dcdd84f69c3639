//! Which types are kept, and which gets a name that several could have.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;

use super::hint::Priority;
use super::{Candidate, Lowering, abridge};
use crate::ir::{Alias, DefId, Definition, Program, Root, Shape, Type};
use crate::names::Scope;
use crate::refusal::Location;
use crate::schema::{Keyword, Model, NodeId};

type Names = BTreeMap<DefId, String>;

impl Lowering<'_> {
    /// Keeps the types that the files and their definitions need, and names them.
    pub(super) fn finish(mut self, roots: &[DefId], definitions: Vec<(NodeId, Type)>) -> Program {
        let model = self.model;
        let own = model.files.iter().zip(roots).map(|((_, node), id)| (*node, Type::Named(*id)));
        let named: Vec<_> = own.chain(definitions).collect();
        let public = reachable(
            &self.candidates,
            named.iter().filter_map(|(_, ty)| ty.definition()).collect(),
            false,
        );
        let replaced = self.foreign.values().flatten().flatten().filter_map(Type::definition);
        let kept =
            reachable(&self.candidates, public.iter().copied().chain(replaced).collect(), true);
        let (names, aliases) = self.in_each_file(&named, &public, &kept);

        let definitions = names.into_iter().map(|(id, name)| {
            let Candidate { origin, shape, .. } = &mut self.candidates[id.0];
            let definition = Definition {
                name,
                description: origin.description.take(),
                location: origin.location.clone(),
                shape: shape.take().expect("a type that is kept has a shape"),
                hidden: !public.contains(&id),
                deprecated: model.is_deprecated(origin.definer.as_slice()),
                node: origin.definer,
            };
            (id, definition)
        });
        let roots = model
            .files
            .iter()
            .zip(roots)
            .map(|((source, _), id)| Root { source: source.clone(), id: *id });
        let mut program = Program {
            definitions: definitions.collect(),
            roots: roots.collect(),
            named,
            aliases,
            foreign: self.foreign,
            unabridged: BTreeMap::new(),
            strict_integers: model.strict_integers,
        };
        shorten(&mut program, model);
        program
    }

    /// Types of equal priority are ranked by their pointers, so that the order within a file does not count.
    fn in_each_file(
        &self,
        named: &[(NodeId, Type)],
        public: &IndexSet<DefId>,
        kept: &IndexSet<DefId>,
    ) -> (Names, Vec<Alias>) {
        let origin = |id: &DefId| &self.candidates[id.0].origin;
        let mut ranked: Vec<_> = kept.iter().copied().collect();
        ranked.sort_by_key(|id| {
            (!public.contains(id), Reverse(origin(id).priority), &origin(id).location)
        });
        let strong = ranked
            .partition_point(|id| public.contains(id) && origin(id).priority >= Priority::Key);

        let (mut scopes, mut names, mut aliases) =
            (HashMap::<&str, Scope>::new(), Names::new(), Vec::new());
        for (is_strong, ids) in [(true, &ranked[..strong]), (false, &ranked[strong..])] {
            for id in ids {
                let scope = scopes.entry(&origin(id).location.file).or_default();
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
                let (name, location) = (self.outline.name(*node), &self.model[*node].location);
                let is_own = ty.definition().is_some_and(|id| {
                    origin(&id).title.as_ref() == Some(&name)
                        && origin(&id).location.file == location.file
                });
                if !is_own && scopes.entry(&location.file).or_default().try_claim(&name) {
                    let description = self.model.description(&[*node]);
                    aliases.push(Alias {
                        name,
                        description,
                        node: *node,
                        location: location.clone(),
                        ty: ty.clone(),
                    });
                }
            }
        }
        for id in ranked {
            let scope = scopes.entry(&origin(&id).location.file).or_default();
            names.entry(id).or_insert_with(|| scope.claim(origin(&id).fallback.clone()));
        }
        (names, aliases)
    }
}

/// Shortens long names. It comes last, so that no other name moves for one of them.
fn shorten(program: &mut Program, model: &Model) {
    let definitions =
        program.definitions.values_mut().map(|it| (&it.location, it.node, &mut it.name));
    let aliases = program.aliases.iter_mut().map(|it| (&it.location, Some(it.node), &mut it.name));
    let (mut scopes, mut long) = (HashMap::<&str, Scope>::new(), Vec::<(&Location, _)>::new());
    for (location, node, name) in definitions.chain(aliases) {
        let written = node.map(|it| [model[it].label.as_deref(), model[it].text(Keyword::Title)]);
        if abridge::is_long(name) && !written.is_some_and(|it| it.contains(&Some(name))) {
            long.push((location, name));
        } else {
            scopes.entry(&location.file).or_default().try_claim(name);
        }
    }
    long.sort();
    for (Location { file, .. }, name) in long {
        let short = abridge::claim(scopes.entry(file).or_default(), name.clone());
        program.unabridged.insert((file.clone(), short.clone()), std::mem::replace(name, short));
    }
}

/// The types that `pending` leads to, depth first, so that the order follows the schemas' own.
fn reachable(
    candidates: &[Candidate],
    mut pending: Vec<DefId>,
    through_rules: bool,
) -> IndexSet<DefId> {
    let mut found = IndexSet::new();
    pending.reverse();
    while let Some(id) = pending.pop() {
        if !found.insert(id) {
            continue;
        }
        let shape =
            candidates[id.0].shape.as_ref().expect("a type that is referred to has a shape");
        let targets = shape.targets().into_iter().filter(|_| through_rules);
        let types: Vec<_> = shape.parts().into_iter().chain(targets).collect();
        pending.extend(types.iter().rev().filter_map(|ty| ty.definition()));
        if let Shape::Tagged(tagged) = shape {
            pending.extend(tagged.tag_type);
        }
    }
    found
}
