//! From schemas to types.
//!
//! A type stands for a [`SchemaSet`]: several schemas that apply at once, narrowed by what is assumed of a
//! tag. The set is first reduced, which decides every conditional that it can. What stays open
//! either splits the set into the variants of an enum, or becomes a rule of the type.

mod abridge;
mod condition;
mod hint;
mod integer;
mod leaf;
mod list;
mod members;
mod naming;
mod origin;
mod outline;
mod record;
mod reduce;
mod rules;
mod set;
mod tagged;
mod union;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) use self::abridge::is_abridged;
use self::hint::{Hint, Origin, Priority};
use self::outline::Outline;
use self::set::{Key, Reduced, SchemaSet};
use crate::Options;
use crate::ir::{DefId, ForeignId, Newtype, Program, Shape, Type};
use crate::refusal::{Refusal, Refusals};
use crate::schema::{Interpreter, Kinds, Model, NodeId};

/// Conditionals multiply, so a small schema can ask for more types than a compiler could take.
const MAX_TYPES: usize = 20_000;

/// A list of lists of … gets a name at this depth, since each use would otherwise spell it all out.
const MAX_NESTING: usize = 6;

/// The user's own types, which an emitter wants in place of generated ones.
#[derive(Default)]
pub(crate) struct Substitutes {
    pub(crate) schemas: HashMap<NodeId, ForeignId>,
    /// For the strings of a `format`.
    pub(crate) formats: HashMap<String, ForeignId>,
}

pub(crate) fn lower(
    model: &Model,
    options: &Options,
    substitutes: &Substitutes,
) -> Result<Program, Refusals> {
    let mut lowering = Lowering {
        model,
        options,
        substitutes,
        outline: Outline::new(model, options.prefer_titles),
        interpreter: Interpreter::new(model),
        kinds: RefCell::default(),
        types: HashMap::new(),
        titled: HashMap::new(),
        replaced: HashMap::new(),
        foreign: BTreeMap::new(),
        candidates: Vec::new(),
        overflow: None,
    };
    for (node, foreign) in &substitutes.schemas {
        let reduced = lowering.reduce(&SchemaSet::of(vec![*node]));
        lowering.replaced.insert(*node, (lowering.key(&reduced), *foreign));
    }
    let roots = lowering.roots();
    let definitions = lowering.definitions();
    lowering.interpreter.finish()?;
    match lowering.overflow.take() {
        Some(refusal) => Err(refusal.into()),
        None => Ok(lowering.finish(&roots, definitions)),
    }
}

struct Lowering<'a> {
    model: &'a Model,
    options: &'a Options,
    substitutes: &'a Substitutes,
    outline: Outline<'a>,
    interpreter: Interpreter<'a>,
    /// What [`Self::possible_kinds`] has found.
    kinds: RefCell<HashMap<NodeId, Kinds>>,
    types: HashMap<Key, Type>,
    /// The finished types, by their title.
    titled: HashMap<String, Vec<DefId>>,
    replaced: HashMap<NodeId, (Key, ForeignId)>,
    foreign: BTreeMap<ForeignId, Option<Vec<Type>>>,
    /// Indexed by `DefId`.
    candidates: Vec<Candidate>,
    overflow: Option<Refusal>,
}

/// A set that is being lowered, or that may have come to a type of its own.
struct Candidate {
    origin: Origin,
    shape: Option<Shape>,
    /// Something inside it refers back to it, so it needs a name whatever its shape.
    recursive: bool,
}

/// The result of lowering a set.
enum Lowered {
    Plain(Type),
    Named(Shape),
}

impl Lowering<'_> {
    fn lower(&mut self, set: &SchemaSet, hint: &Hint) -> Type {
        let reduced = self.reduce(set);
        let key = self.key(&reduced);
        let mut replaced = reduced.set.nodes.iter().filter_map(|node| self.replaced.get(node));
        let foreign = replaced.find(|(own, _)| *own == key).map(|(_, foreign)| *foreign);
        let ty = self.generated(set, &reduced, key, hint);
        let Some(foreign) = foreign else { return ty };
        if let Some(originals) = self.foreign.entry(foreign).or_insert(Some(Vec::new()))
            && !originals.contains(&ty)
        {
            originals.push(ty);
        }
        Type::Foreign(foreign)
    }

    fn generated(&mut self, set: &SchemaSet, reduced: &Reduced, mut key: Key, hint: &Hint) -> Type {
        key.owner = self.owner_of_bare_kinds(reduced, &key, hint);
        if key.kinds == Kinds::NONE || self.overflow.is_some() {
            return Type::Never;
        }
        if let Some(ty) = self.types.get(&key) {
            if let Type::Named(id) = ty {
                let candidate = &mut self.candidates[id.0];
                candidate.recursive |= candidate.shape.is_none();
            }
            return ty.clone();
        }
        if let Some(clause) = key.clauses.last().filter(|_| self.candidates.len() >= MAX_TYPES) {
            let reason = format!("leads to more than the limit of {MAX_TYPES} types");
            self.overflow = Some(self.model[clause.node].location.refuse(clause.keyword, reason));
        }

        let origin = self.origin(set, reduced, &key, hint);
        let inner = hint.inside(&origin);
        let id = self.candidate(origin, None);
        self.types.insert(key.clone(), Type::Named(id));
        let lowered = self.build(reduced, &inner);
        let ty = self.define(id, lowered);
        self.types.insert(key, ty.clone());
        ty
    }

    fn build(&mut self, reduced: &Reduced, hint: &Hint) -> Lowered {
        let kinds = reduced.set.kinds;
        if let Some(values) = self.finite_values(reduced) {
            return self.finite(reduced, values, hint);
        }
        if kinds.each().len() > 1 {
            return self.by_kind(reduced, hint);
        }
        let choice = self.tagged(reduced, hint).or_else(|| self.untagged(reduced, hint));
        choice.or_else(|| self.conditional(reduced, hint)).unwrap_or_else(|| match kinds {
            Kinds::OBJECT => self.object(reduced, hint),
            Kinds::ARRAY => self.list(reduced, hint),
            _ => self.leaf(reduced, hint),
        })
    }

    fn candidate(&mut self, origin: Origin, shape: Option<Shape>) -> DefId {
        self.candidates.push(Candidate { origin, shape, recursive: false });
        DefId(self.candidates.len() - 1)
    }

    fn define(&mut self, id: DefId, lowered: Lowered) -> Type {
        let Candidate { origin, recursive, .. } = &self.candidates[id.0];
        let shape = match lowered {
            Lowered::Plain(ty) if !recursive && nesting(&ty) <= MAX_NESTING => {
                return ty;
            }
            Lowered::Plain(inner) => Shape::Newtype(Newtype { inner, rules: Vec::new() }),
            Lowered::Named(shape) => shape,
        };
        // The same title on the same shape is one type, written out twice.
        let same_title = origin.title.clone().map(|title| self.titled.entry(title).or_default());
        let is_duplicate = |it: &&DefId| {
            let other = &self.candidates[it.0];
            let is_same_file = other.origin.location.file == origin.location.file;
            is_same_file && !recursive && other.shape.as_ref() == Some(&shape)
        };
        if let Some(same_title) = same_title {
            if let Some(duplicate) = same_title.iter().filter(is_duplicate).min().copied() {
                self.candidates[duplicate.0].origin.priority =
                    origin.priority.max(self.candidates[duplicate.0].origin.priority);
                return Type::Named(duplicate);
            }
            same_title.push(id);
        }
        self.candidates[id.0].shape = Some(shape);
        Type::Named(id)
    }

    /// Gives each file a type of its own, even if it only describes a string or another file.
    fn roots(&mut self) -> Vec<DefId> {
        let mut roots = Vec::new();
        for (source, node) in &self.model.files {
            let origin = self.origin_of_file(source, *node);
            let inner = self.lower(&SchemaSet::of(vec![*node]), &Hint::root(&origin));
            let own = inner.definition().filter(|id| {
                inner == Type::Named(*id)
                    && self.candidates[id.0].origin.location.file == source.file
            });
            roots.push(match own {
                // A definition that the root only refers to keeps its name.
                Some(id) if self.candidates[id.0].origin.priority == Priority::Key => id,
                Some(id) => {
                    self.candidates[id.0].origin = origin;
                    id
                }
                None => self
                    .candidate(origin, Some(Shape::Newtype(Newtype { inner, rules: Vec::new() }))),
            });
        }
        roots
    }

    /// The types of named definitions. One that is nested in another schema is a piece of that, and gets a
    /// type only where it is used.
    fn definitions(&mut self) -> Vec<(NodeId, Type)> {
        let model = self.model;
        let unused: HashSet<_> = model.unused_definitions().into_iter().collect();
        let mut nodes = model.definitions();
        nodes.retain(|id| unused.contains(id) || !self.outline.is_nested(*id));
        let lower = |id: NodeId| {
            let name = model[id].label.as_deref().expect("a definition has a key");
            (id, self.lower(&SchemaSet::of(vec![id]), &Hint::named(name, &model[id].location)))
        };
        nodes.into_iter().map(lower).collect()
    }
}

fn nesting(ty: &Type) -> usize {
    ty.element().map_or(0, |element| 1 + nesting(element))
}
