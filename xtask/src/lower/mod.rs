//! From schemas to types.
//!
//! A type answers a [`Goal`]: several schemas that apply at once, narrowed by what is assumed of a
//! tag. The goal is first settled, which decides every conditional that it can. What stays open
//! either splits the goal into the variants of an enum, or becomes a rule of the type.

mod condition;
mod goal;
mod leaf;
mod naming;
mod record;
mod rules;
mod tagged;
mod union;

use std::collections::HashMap;

use self::goal::{Goal, Key, Settled};
use self::naming::{Hint, Origin};
use crate::ir::{DefId, Newtype, Program, Shape, Type};
use crate::refusal::Refusal;
use crate::schema::{Keyword, Kinds, Model, NodeId, Oracle};

/// Conditionals multiply, so a small schema can ask for more types than rustc could compile.
const MAX_TYPES: usize = 20_000;

pub(crate) fn lower(model: &Model) -> Result<Program, Refusal> {
    let mut lowering = Lowering {
        model,
        oracle: Oracle::new(model),
        types: HashMap::new(),
        drafts: Vec::new(),
        overflow: None,
    };
    let roots = lowering.roots();
    let unused = lowering.unused_definitions();
    lowering.oracle.finish()?;
    if let Some(refusal) = lowering.overflow.take() {
        return Err(refusal);
    }
    Ok(naming::finish(model, lowering.drafts, &roots, &unused))
}

struct Lowering<'a> {
    model: &'a Model,
    oracle: Oracle<'a>,
    types: HashMap<Key, Type>,
    /// Indexed by `DefId`.
    drafts: Vec<Draft>,
    overflow: Option<Refusal>,
}

/// A goal that is being lowered, or that may have come to a type of its own.
struct Draft {
    origin: Origin,
    shape: Option<Shape>,
    /// Something inside it refers back to it, so it needs a name whatever its shape.
    recursive: bool,
}

/// What a goal comes to.
enum Lowered {
    Plain(Type),
    Named(Shape),
}

impl Lowering<'_> {
    fn lower(&mut self, goal: &Goal, hint: &Hint) -> Type {
        let settled = self.settle(goal);
        let key = self.key(&settled);
        if key.kinds == Kinds::NONE || self.overflow.is_some() {
            return Type::Never;
        }
        if let Some(ty) = self.types.get(&key) {
            if let Type::Named(id) = ty {
                let draft = &mut self.drafts[id.0];
                draft.recursive |= draft.shape.is_none();
            }
            return ty.clone();
        }
        if let Some(clause) = key.clauses.last().filter(|_| self.drafts.len() >= MAX_TYPES) {
            let reason = format!("leads to more than the limit of {MAX_TYPES} types");
            self.overflow = Some(self.model[clause.node].place.refuse(clause.keyword, reason));
        }

        let origin = self.origin(goal, &settled, &key, hint);
        let inner = hint.inside(&origin);
        let id = self.draft(origin, None);
        self.types.insert(key.clone(), Type::Named(id));
        let lowered = self.build(&settled, &inner);
        let ty = self.define(id, lowered);
        self.types.insert(key, ty.clone());
        ty
    }

    fn build(&mut self, settled: &Settled, hint: &Hint) -> Lowered {
        let kinds = settled.goal.kinds;
        if let Some(values) = self.finite_values(settled) {
            return self.finite(settled, values, hint);
        }
        if kinds.each().len() > 1 {
            return self.by_kind(settled, hint);
        }
        if let Some(lowered) = self.tagged(settled, hint).or_else(|| self.untagged(settled, hint)) {
            return lowered;
        }
        if kinds == Kinds::OBJECT { self.object(settled, hint) } else { self.leaf(settled, hint) }
    }

    fn draft(&mut self, origin: Origin, shape: Option<Shape>) -> DefId {
        self.drafts.push(Draft { origin, shape, recursive: false });
        DefId(self.drafts.len() - 1)
    }

    fn define(&mut self, id: DefId, lowered: Lowered) -> Type {
        let Draft { origin, recursive, .. } = &self.drafts[id.0];
        let shape = match lowered {
            Lowered::Plain(ty) if !recursive => return ty,
            Lowered::Plain(inner) => Shape::Newtype(Newtype { inner, rules: Vec::new() }),
            Lowered::Named(shape) => shape,
        };
        // The same title on the same shape is one type, written out twice.
        let is_twin =
            |it: &Draft| it.origin.title == origin.title && it.shape.as_ref() == Some(&shape);
        let twin =
            (origin.title.is_some() && !recursive).then(|| self.drafts.iter().position(is_twin));
        if let Some(index) = twin.flatten() {
            self.drafts[index].origin.claim = origin.claim.max(self.drafts[index].origin.claim);
            return Type::Named(DefId(index));
        }
        self.drafts[id.0].shape = Some(shape);
        Type::Named(id)
    }

    /// Gives each file a type of its own, even if it only describes a string or another file.
    fn roots(&mut self) -> Vec<DefId> {
        let mut roots = Vec::new();
        for (source, node) in &self.model.files {
            let origin = Origin::of_file(self.model, source, *node);
            let inner = self.lower(&Goal::of(vec![*node]), &Hint::root(&origin));
            let own = inner.definition().filter(|id| {
                inner == Type::Named(*id) && self.drafts[id.0].origin.place.file == source.file
            });
            roots.push(match own {
                Some(id) => {
                    self.drafts[id.0].origin = origin;
                    id
                }
                None => {
                    self.draft(origin, Some(Shape::Newtype(Newtype { inner, rules: Vec::new() })))
                }
            });
        }
        roots
    }

    /// The types of the `$defs` that nothing refers to, which were written to be used directly.
    fn unused_definitions(&mut self) -> Vec<DefId> {
        let model = self.model;
        let files: Vec<NodeId> = model.files.iter().map(|(_, node)| *node).collect();
        let used = model.reach(&files, |it| !matches!(it, Keyword::Defs | Keyword::Definitions));
        let unused = model.ids().filter(|id| model[*id].label.is_some() && !used.contains(id));
        let lower = |id: NodeId| {
            let hint = Hint::named(model[id].name().unwrap_or_default(), &model[id].place);
            self.lower(&Goal::of(vec![id]), &hint).definition()
        };
        unused.filter_map(lower).collect()
    }
}
