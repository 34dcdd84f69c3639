//! Tagged unions: conditionals and choices that one member, the *discriminator*, decides.
//!
//! The idea is a split into cases. For each value that the discriminator can have, the whole schema is
//! lowered again under the assumption that it has that value. The assumption decides the `if`, `oneOf`
//! or `anyOf`, and what is left becomes that variant's type:
//!
//! ```text
//! kind: "circle" | "square"                        enum Shape {
//! if kind = "circle" then required: [radius]   ⇒       Circle(Circle),    radius is no Option
//!                    else required: [side]             Square(Square),    side is no Option
//!                                                  }
//! ```
//!
//! The enum accepts exactly what the schema does because of two invariants:
//!
//! - The cases are disjoint, and cover every object. Where the schema allows it, there is one for a
//!   value that no branch mentions, and one for the member's absence.
//! - A variant is the whole schema under its assumption, and not just one branch. So a discriminator
//!   that is badly chosen costs only a clumsier type. A case that nothing satisfies is dropped.
//!
//! The code calls the discriminator a *tag*, as serde does. It may lie a few objects deep, as
//! `task.kind` does.

use indexmap::IndexSet;
use serde_json::Value;

use super::hint::Hint;
use super::set::{Condition, Fact, Reduced, SchemaSet, Test};
use super::union::MAX_NESTED_CHOICES;
use super::{Lowered, Lowering};
use crate::formula::Formula;
use crate::ir::{Case, DefId, Shape, Tagged, Type, Variant};
use crate::names::{self, Scope};
use crate::schema::{Clause, Keyword, Kinds, NodeId};

type Path = Vec<String>;

/// How many objects deep a tag may lie.
const MAX_TAG_DEPTH: usize = 3;
/// Past this many, the tag values that no branch mentions share one variant.
const MAX_UNMENTIONED: usize = 16;

impl Lowering<'_> {
    pub(super) fn tagged(&mut self, reduced: &Reduced, hint: &Hint) -> Option<Lowered> {
        if reduced.set.kinds != Kinds::OBJECT || reduced.set.facts.len() >= MAX_NESTED_CHOICES {
            return None;
        }
        let (keyword, path) = reduced.open.iter().find_map(|(clause, condition)| {
            Some((clause.keyword, self.tag_of(*clause, condition, reduced)?))
        })?;

        // A tag that can have only one value may leave everything as open as it was.
        let cases = self.cases(reduced, &path);
        let key_of = |case: &Case| self.key(&self.reduce(&assuming(reduced, &path, case.clone())));
        if matches!(cases.as_slice(), [only] if key_of(only) == self.key(reduced)) {
            return None;
        }

        // Shared members are lowered first, so that they are named after the enum and not a variant.
        let inherited = self.keys(reduced, &Formula::Known(true)).into_iter().map(|key| {
            let ty = self.lower(&self.member_set(reduced, &key), &hint.part(&key));
            (key, ty)
        });
        let inherited = inherited.collect();

        let mut scope = Scope::default();
        let mut variants = Vec::new();
        for case in cases {
            let name = scope.claim(match &case {
                Case::Is(value) => names::variant_or_version(value),
                Case::NoneOf(_) if keyword == Keyword::If => "Other".to_owned(),
                Case::NoneOf(_) => "Unknown".to_owned(),
                Case::Absent => "Unspecified".to_owned(),
            });
            let ty =
                self.lower(&assuming(reduced, &path, case.clone()), &hint.variant(&name, reduced));
            if ty != Type::Never {
                variants.push(Variant { name, selector: case, ty });
            }
        }
        if variants.is_empty() {
            return Some(Lowered::Plain(Type::Never));
        }
        let tag_type = self.tag_type(reduced, &path, hint);
        Some(Lowered::Named(Shape::Tagged(Tagged { path, tag_type, variants, inherited })))
    }

    /// The member that decides `clause`, if an enum serves better than a rule.
    fn tag_of(&self, clause: Clause, condition: &Condition, reduced: &Reduced) -> Option<Path> {
        let tests: Vec<_> = self
            .tested_schemas(clause, reduced)
            .iter()
            .map(|it| self.probe(*it, reduced))
            .collect();
        let (path, _) = tests.iter().flatten().find(|(path, values)| {
            if clause.keyword != Keyword::If {
                let lists =
                    tests.iter().filter_map(|branch| branch.iter().find(|it| it.0 == *path));
                let lists: Vec<_> = lists.map(|(_, values)| values).collect();
                let all: Vec<_> = lists.iter().copied().flatten().collect();
                let disjoint = all.iter().collect::<IndexSet<_>>().len() == all.len();
                return disjoint && lists.len() >= 2 && lists.len() + 1 >= tests.len();
            }
            let decides = values.first().is_some_and(|value| {
                let assumed = self.reduce(&assuming(reduced, path, Case::Is(value.clone())));
                assumed.open.iter().all(|(open, _)| *open != clause)
            });
            let is_kind = reduced.set.facts.is_empty()
                && self.tag_set(reduced, path).1
                && values.iter().all(Value::is_string);
            let retypes = |test: &&Test| matches!(test, Test::Member(key, _) if *key != path[0]);
            decides && (is_kind || condition.tests().iter().any(retypes))
        })?;
        Some(path.clone())
    }

    /// The schemas whose verdict picks a branch of `clause`.
    fn tested_schemas(&self, clause: Clause, reduced: &Reduced) -> Vec<NodeId> {
        if clause.keyword == Keyword::If {
            return self.model[clause.node].schemas(Keyword::If);
        }
        self.live_branches(clause, &reduced.context())
    }

    /// The members that `schema` holds to a few scalars, and that are not yet decided.
    fn probe(&self, schema: NodeId, reduced: &Reduced) -> Vec<(Path, Vec<Value>)> {
        let mut found = Vec::new();
        self.probe_below(schema, reduced, &[], &mut found);
        found.retain(|(path, _)| reduced.set.facts.iter().all(|fact| fact.path != *path));
        found
    }

    fn probe_below(
        &self,
        schema: NodeId,
        object: &Reduced,
        path: &[String],
        found: &mut Vec<(Path, Vec<Value>)>,
    ) {
        let parts = self.model.flatten(&[schema]);
        for (key, property) in
            parts.iter().flat_map(|it| self.model[*it].members(Keyword::Properties))
        {
            let path = [path, &[key.to_owned()]].concat();
            if let Some(values) = self.model.possible_values(property) {
                // Of an inherited enum and the constant that narrows it, the constant counts.
                if values.iter().all(|value| !value.is_array() && !value.is_object()) {
                    match found.iter_mut().find(|(known, _)| *known == path) {
                        Some((_, known)) => known.retain(|value| values.contains(value)),
                        None => found.push((path, values)),
                    }
                }
            } else if path.len() < MAX_TAG_DEPTH && object.required.contains(key) {
                let member = self.reduce(&self.member_set(object, key));
                if member.set.kinds == Kinds::OBJECT {
                    self.probe_below(property, &member, &path, found);
                }
            }
        }
    }

    /// What all variants conjunct of the tag, and whether they require it.
    fn tag_set(&self, object: &Reduced, path: &[String]) -> (SchemaSet, bool) {
        let set = self.member_set(object, &path[0]);
        match path {
            [_, rest @ ..] if !rest.is_empty() => self.tag_set(&self.reduce(&set), rest),
            _ => (set, path.iter().all(|key| object.required.contains(key))),
        }
    }

    /// Cases that between them cover every value.
    fn cases(&self, reduced: &Reduced, path: &Path) -> Vec<Case> {
        let tested =
            reduced.open.iter().flat_map(|(clause, _)| self.tested_schemas(*clause, reduced));
        let probes = tested.flat_map(|schema| self.probe(schema, reduced));
        let mentioned: IndexSet<Value> =
            probes.filter(|it| it.0 == *path).flat_map(|it| it.1).collect();
        let (set, required) = self.tag_set(reduced, path);
        let domain = self.finite_values(&self.reduce(&set));
        let mut cases: Vec<_> =
            match domain.filter(|it| it.len() <= mentioned.len() + MAX_UNMENTIONED) {
                Some(domain) => domain.into_iter().map(Case::Is).collect(),
                None => {
                    let rest = Case::NoneOf(mentioned.iter().cloned().collect());
                    mentioned.into_iter().map(Case::Is).chain([rest]).collect()
                }
            };
        cases.extend((!required).then_some(Case::Absent));
        cases
    }

    /// The enum that the tag is declared with, before any other schema narrows it.
    fn tag_type(&mut self, reduced: &Reduced, path: &Path, hint: &Hint) -> Option<DefId> {
        let declared = *self.tag_set(reduced, path).0.nodes.first()?;
        self.model.possible_values(declared)?;
        let Type::Named(id) = self.lower(&SchemaSet::of(vec![declared]), &hint.part(path.last()?))
        else {
            return None;
        };
        Some(id)
    }
}

fn assuming(reduced: &Reduced, path: &[String], case: Case) -> SchemaSet {
    let mut set = reduced.set.clone();
    set.facts.push(Fact { path: path.to_vec(), case });
    set
}
