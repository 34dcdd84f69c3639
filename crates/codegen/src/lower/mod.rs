//! From schemas to types.
//!
//! A type answers a [`Goal`]: several schemas that apply at once, narrowed by what is assumed of a
//! tag. The goal is first settled, which decides every conditional that it can. What stays open
//! either splits the goal into the variants of an enum, or becomes a rule of the type.

mod condition;
mod goal;
mod leaf;
mod list;
mod members;
mod naming;
mod origin;
mod outline;
mod record;
mod rules;
mod tagged;
mod union;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use self::goal::{Goal, Key, Settled};
use self::origin::{Claim, Hint, Origin};
use self::outline::Outline;
use crate::ir::{DefId, Newtype, Program, Shape, Type};
use crate::refusal::{Refusal, Refusals};
use crate::schema::{Kinds, Model, NodeId, Oracle};
use crate::{Api, Options};

/// Conditionals multiply, so a small schema can ask for more types than rustc could compile.
const MAX_TYPES: usize = 20_000;

/// A list of lists of … gets a name at this depth, since each use would otherwise spell it all out.
const MAX_NESTING: usize = 6;

/// `replaced` has the path of the user's type for some schemas.
pub(crate) fn lower(
    model: &Model,
    options: &Options,
    replaced: &HashMap<NodeId, String>,
) -> Result<Program, Refusals> {
    let mut lowering = Lowering {
        model,
        options,
        api: options.api,
        outline: Outline::new(model),
        oracle: Oracle::new(model),
        kinds: RefCell::default(),
        types: HashMap::new(),
        titled: HashMap::new(),
        replaced: HashMap::new(),
        foreign: BTreeMap::new(),
        drafts: Vec::new(),
        overflow: None,
    };
    for (node, path) in replaced {
        let settled = lowering.settle(&Goal::of(vec![*node]));
        lowering.replaced.insert(*node, (lowering.key(&settled), path));
    }
    let roots = lowering.roots();
    let definitions = lowering.definitions();
    lowering.oracle.finish()?;
    match lowering.overflow.take() {
        Some(refusal) => Err(refusal.into()),
        None => Ok(lowering.finish(&roots, definitions)),
    }
}

struct Lowering<'a> {
    model: &'a Model,
    options: &'a Options,
    api: Api,
    outline: Outline<'a>,
    oracle: Oracle<'a>,
    /// What [`Self::possible_kinds`] has found.
    kinds: RefCell<HashMap<NodeId, Kinds>>,
    types: HashMap<Key, Type>,
    /// The finished types, by their title.
    titled: HashMap<String, Vec<DefId>>,
    replaced: HashMap<NodeId, (Key, &'a str)>,
    foreign: BTreeMap<String, Option<Vec<Type>>>,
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
        let mut replaced = settled.goal.nodes.iter().filter_map(|node| self.replaced.get(node));
        let path = replaced.find(|(own, _)| *own == key).map(|(_, path)| (*path).to_owned());
        let ty = self.generated(goal, &settled, key, hint);
        let Some(path) = path else { return ty };
        if let Some(originals) = self.foreign.entry(path.clone()).or_insert(Some(Vec::new()))
            && !originals.contains(&ty)
        {
            originals.push(ty);
        }
        Type::Foreign(path)
    }

    fn generated(&mut self, goal: &Goal, settled: &Settled, mut key: Key, hint: &Hint) -> Type {
        key.owner = self.owner_of_bare_kinds(settled, &key, hint);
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

        let origin = self.origin(goal, settled, &key, hint);
        let inner = hint.inside(&origin);
        let id = self.draft(origin, None);
        self.types.insert(key.clone(), Type::Named(id));
        let lowered = self.build(settled, &inner);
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
        let choice = self.tagged(settled, hint).or_else(|| self.untagged(settled, hint));
        choice.or_else(|| self.conditional(settled, hint)).unwrap_or_else(|| match kinds {
            Kinds::OBJECT => self.object(settled, hint),
            Kinds::ARRAY => self.list(settled, hint),
            _ => self.leaf(settled, hint),
        })
    }

    fn draft(&mut self, origin: Origin, shape: Option<Shape>) -> DefId {
        self.drafts.push(Draft { origin, shape, recursive: false });
        DefId(self.drafts.len() - 1)
    }

    fn define(&mut self, id: DefId, lowered: Lowered) -> Type {
        let Draft { origin, recursive, .. } = &self.drafts[id.0];
        let shape = match lowered {
            Lowered::Plain(ty)
                if !recursive && (self.api == Api::V1 || nesting(&ty) <= MAX_NESTING) =>
            {
                return ty;
            }
            Lowered::Plain(inner) => Shape::Newtype(Newtype { inner, rules: Vec::new() }),
            Lowered::Named(shape) => shape,
        };
        // The same title on the same shape is one type, written out twice.
        let namesakes = origin.title.clone().map(|title| self.titled.entry(title).or_default());
        let is_twin = |it: &&DefId| {
            let other = &self.drafts[it.0];
            let is_near = self.api == Api::V1 || other.origin.place.file == origin.place.file;
            is_near && !recursive && other.shape.as_ref() == Some(&shape)
        };
        if let Some(namesakes) = namesakes {
            if let Some(twin) = namesakes.iter().filter(is_twin).min().copied() {
                self.drafts[twin.0].origin.claim =
                    origin.claim.max(self.drafts[twin.0].origin.claim);
                return Type::Named(twin);
            }
            namesakes.push(id);
        }
        self.drafts[id.0].shape = Some(shape);
        Type::Named(id)
    }

    /// Gives each file a type of its own, even if it only describes a string or another file.
    fn roots(&mut self) -> Vec<DefId> {
        let mut roots = Vec::new();
        for (source, node) in &self.model.files {
            let origin = self.origin_of_file(source, *node);
            let inner = self.lower(&Goal::of(vec![*node]), &Hint::root(&origin));
            let own = inner.definition().filter(|id| {
                inner == Type::Named(*id) && self.drafts[id.0].origin.place.file == source.file
            });
            roots.push(match own {
                // A definition that the root only refers to keeps its name.
                Some(id) if self.drafts[id.0].origin.claim == Claim::Key => id,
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

    /// The types of named definitions. One that is nested in another schema is a piece of that, and gets a
    /// type only where it is used. In API 1, that goes for all that are used.
    fn definitions(&mut self) -> Vec<(NodeId, Type)> {
        let model = self.model;
        let mut nodes = model.unused_definitions();
        if self.api != Api::V1 {
            let unused: HashSet<_> = nodes.into_iter().collect();
            nodes = model.definitions();
            nodes.retain(|id| unused.contains(id) || !self.outline.is_nested(*id));
        }
        let lower = |id: NodeId| {
            let name =
                if self.api == Api::V1 { model[id].name() } else { model[id].label.as_deref() };
            (
                id,
                self.lower(
                    &Goal::of(vec![id]),
                    &Hint::named(name.unwrap_or_default(), &model[id].place),
                ),
            )
        };
        nodes.into_iter().map(lower).collect()
    }
}

fn nesting(ty: &Type) -> usize {
    ty.element().map_or(0, |element| 1 + nesting(element))
}
