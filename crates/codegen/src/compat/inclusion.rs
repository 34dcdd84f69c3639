//! Proves that one type accepts everything that another does.
//!
//! The two are compared structurally. Each pair gives [`Obligations`]: smaller pairs to prove in turn, and
//! possible mismatches that no smaller pair could rule out. A recursive type may assume its own inclusion,
//! as in any coinductive proof.
//!
//! ```text
//! { id: string, tags?: [Tag] }  within  { id: string, tags: [Tag'] }
//!     parts:      id: string within string;  tags: [Tag] within [Tag']
//!     mismatches:  `tags` may be missing
//! ```
//!
//! The invariant is that no obligation is dropped without a reason: a pair with no mismatch anywhere below it
//! is included. A mismatch is only a suspicion until a document shows it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use jsonschema::canonical::{CanonicalSchema, Satisfiability};
use serde_json::Value;

use super::outcome::Addition;
use crate::ir::{Program, Rule, Shape, Type};
use crate::sample::Sampler;

/// `jsonschema::canonical` takes minutes over large schemas, so it is asked only about this many types.
const MAX_CANONICAL_TYPES: usize = 24;

/// One of the two versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Old,
    New,
}

/// A type of one version.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Typed {
    pub(super) side: Side,
    pub(super) ty: Type,
}

impl Typed {
    /// Another type of the same version.
    pub(super) fn with(&self, ty: &Type) -> Self {
        Self { side: self.side, ty: ty.clone() }
    }
}

/// How a smaller pair lies in a larger one.
#[derive(Clone)]
pub(super) enum Segment {
    /// It is the same value, as for a variant.
    Same,
    Member(String),
    /// The item at this index. In two lists, the first stands for all.
    Item(usize),
}

/// The pairs from a definition down to the current one, each with the segment that led to it.
pub(super) type Path = Vec<(Segment, Typed, Typed)>;

/// Where a path ends, in a document.
pub(super) fn pointer(path: &Path) -> String {
    let segments = path.iter().map(|(segment, ..)| match segment {
        Segment::Same => String::new(),
        Segment::Member(key) => format!("/{key}"),
        Segment::Item(at) => format!("/{at}"),
    });
    segments.collect()
}

/// A reason why a value of the narrow type may not be one of the wide type.
pub(super) enum Mismatch {
    /// Their shapes differ.
    Whole,
    /// The wide type refuses this value.
    Value(Value),
    /// The member with this key is required.
    Missing(String),
    /// The member with this key may be one that the wide type refuses.
    Member(String),
    Rule(Rule),
}

/// What is left to show after one step of a proof.
#[derive(Default)]
pub(super) struct Obligations {
    pub(super) parts: Vec<(Segment, Typed, Typed)>,
    pub(super) mismatches: Vec<Mismatch>,
    /// The names that were left out of the proof because they are new.
    pub(super) additions: Vec<Addition>,
}

pub(super) struct Prover<'a> {
    samplers: [Sampler<'a>; 2],
    /// Proved, or being proved.
    assumed: IndexSet<(Typed, Typed)>,
    failed: HashSet<(Typed, Typed)>,
    /// Every mismatch asks again about the pairs above it.
    canonicals: RefCell<HashMap<Typed, Option<CanonicalSchema>>>,
    remainders: RefCell<HashMap<(Typed, Typed), Option<CanonicalSchema>>>,
    /// For a type of the new version, the values or keys that came with a new variant of its enum.
    pub(super) exempt: HashMap<Type, Vec<Value>>,
}

impl<'a> Prover<'a> {
    pub(super) fn new(old: &'a Program, new: &'a Program) -> Self {
        Self {
            samplers: [old, new].map(Sampler::new),
            assumed: IndexSet::new(),
            failed: HashSet::new(),
            canonicals: RefCell::default(),
            remainders: RefCell::default(),
            exempt: HashMap::new(),
        }
    }

    pub(super) fn sampler(&mut self, side: Side) -> &mut Sampler<'a> {
        &mut self.samplers[side as usize]
    }

    pub(super) fn checker(&self, side: Side) -> &crate::ir::Checker<'a> {
        &self.samplers[side as usize].checker
    }

    pub(super) fn program(&self, side: Side) -> &'a Program {
        self.checker(side).program
    }

    pub(super) fn shape(&self, it: &Typed) -> Option<&'a Shape> {
        self.program(it.side).shape(&it.ty)
    }

    pub(super) fn accepts(&self, it: &Typed, value: &Value) -> bool {
        self.checker(it.side).accepts(&it.ty, value)
    }

    /// With no exception for new names. `false` means only that no proof was found.
    pub(super) fn proves(&mut self, narrow: &Typed, wide: &Typed) -> bool {
        let pair = (narrow.clone(), wide.clone());
        if self.failed.contains(&pair) {
            return false;
        }
        let (position, is_new) = self.assumed.insert_full(pair.clone());
        let holds = !is_new || {
            let Obligations { parts, mismatches, .. } = self.obligations(narrow, wide, false);
            mismatches.is_empty() && parts.iter().all(|(_, narrow, wide)| self.proves(narrow, wide))
        };
        if !holds {
            // What was proved since may have assumed this.
            self.assumed.truncate(position);
            self.failed.insert(pair);
        }
        holds
    }

    /// What `narrow` accepts and `wide` refuses, if both are small enough to ask.
    pub(super) fn remainder(&self, narrow: &Typed, wide: &Typed) -> Option<CanonicalSchema> {
        let mut remainders = self.remainders.borrow_mut();
        let subtract = || self.canonical(narrow)?.subtract(&self.canonical(wide)?).ok();
        remainders.entry((narrow.clone(), wide.clone())).or_insert_with(subtract).clone()
    }

    fn canonical(&self, it: &Typed) -> Option<CanonicalSchema> {
        let canonicalize = || {
            let schema = self.program(it.side).standalone_schema(&it.ty, MAX_CANONICAL_TYPES)?;
            // Each of these multiplies the branches around it, and a few take as long as a large schema.
            let is_simple = schema.to_string().matches("\"unevaluated").count() <= 1;
            // A type has a `format` only where that is asserted.
            let options = jsonschema::canonical::options().should_validate_formats(true);
            is_simple.then(|| options.canonicalize(&schema).ok())?
        };
        self.canonicals.borrow_mut().entry(it.clone()).or_insert_with(canonicalize).clone()
    }

    pub(super) fn has_no_remainder(&self, narrow: &Typed, wide: &Typed) -> bool {
        self.remainder(narrow, wide).is_some_and(|rest| rest.satisfiability() == Satisfiability::No)
    }
}
