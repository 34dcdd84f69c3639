//! Alternatives that have no tag.

use super::hint::Hint;
use super::set::{Context, Reduced, SchemaSet, Test};
use super::{Lowered, Lowering, abridge};
use crate::ir::{Choice, Shape, Type, Union, Variant};
use crate::names::{self, Scope};
use crate::schema::{Clause, Keyword, Kinds, NodeId};

/// Choices multiply. Past this many in one value, the rest become rules.
pub(super) const MAX_NESTED_CHOICES: usize = 2;

impl Lowering<'_> {
    /// A value that can be of several JSON types.
    pub(super) fn by_kind(&mut self, reduced: &Reduced, hint: &Hint) -> Lowered {
        let SchemaSet { kinds, facts, .. } = &reduced.set;
        if *kinds == Kinds::ALL && facts.is_empty() && reduced.clauses().next().is_none() {
            return Lowered::Plain(Type::Any);
        }
        let each = kinds.each();
        let takes_null = self.narrowed(reduced, Kinds::NULL, hint) == Type::Null;
        if each.len() == 2 && takes_null {
            return self.nullable(reduced, hint);
        }
        let variants = each.into_iter().map(|(name, kind)| Variant {
            name: names::pascal(name),
            selector: kind,
            ty: self.narrowed(reduced, kind, &hint.part(name)),
        });
        union(Choice::ByKind, variants.collect())
    }

    pub(super) fn nullable(&mut self, reduced: &Reduced, hint: &Hint) -> Lowered {
        let inner = self.narrowed(reduced, reduced.set.kinds.difference(Kinds::NULL), hint);
        Lowered::Plain(if inner == Type::Never { Type::Null } else { Type::Nullable(inner.into()) })
    }

    fn narrowed(&mut self, reduced: &Reduced, kinds: Kinds, hint: &Hint) -> Type {
        let set = SchemaSet { kinds: kinds & reduced.set.kinds, ..reduced.set.clone() };
        self.lower(&set, &hint.within(reduced))
    }

    /// An `anyOf` or `oneOf` whose branches differ in more than which members they require.
    pub(super) fn untagged(&mut self, reduced: &Reduced, hint: &Hint) -> Option<Lowered> {
        if reduced.set.chosen.len() >= MAX_NESTED_CHOICES {
            return None;
        }
        // The library's check of `unevaluatedProperties` takes in the whole `oneOf`. If only some variants had
        // it, a value that fits two branches could be left with one variant, and pass.
        let is_opaque = |it: &Clause| {
            it.keyword == Keyword::UnevaluatedProperties && !self.has_shape(it.node, reduced)
        };
        let is_opaque = reduced.plain.iter().any(is_opaque);
        let context = reduced.context();
        let mut choices = reduced
            .open
            .iter()
            .filter(|(clause, _)| !is_opaque || clause.keyword != Keyword::OneOf);
        let (clause, branches) = choices.find_map(|(clause, condition)| {
            let branches = self.live_branches(*clause, &context);
            let shapes = condition.tests().iter().any(|test| !matches!(test, Test::Has(_)));
            (shapes && branches.len() > 1).then_some((*clause, branches))
        })?;

        let has_groups = branches.iter().any(|it| self.outline.is_group(*it));
        let (mut scope, mut variants) = (Scope::default(), Vec::<Variant<Kinds>>::new());
        for branch in self.ungrouped(branches, &context) {
            let variant = self.variant(reduced, clause, branch, &mut scope, hint);
            // Groups often overlap.
            if !has_groups || variants.iter().all(|it| it.ty != variant.ty) {
                variants.push(variant);
            }
        }
        let choice = if clause.keyword == Keyword::OneOf { Choice::OneOf } else { Choice::AnyOf };
        Some(union(choice, variants))
    }

    /// With those branches of each group that can still hold in its place.
    fn ungrouped(&self, branches: Vec<NodeId>, context: &Context) -> Vec<NodeId> {
        let within = |node| {
            if !self.outline.is_group(node) {
                return vec![node];
            }
            self.ungrouped(
                self.live_branches(Clause { node, keyword: Keyword::AnyOf }, context),
                context,
            )
        };
        branches.into_iter().flat_map(within).collect()
    }

    /// The variant for the values that take `branch` of `clause`.
    fn variant(
        &mut self,
        union: &Reduced,
        clause: Clause,
        branch: NodeId,
        scope: &mut Scope,
        hint: &Hint,
    ) -> Variant<Kinds> {
        let (name, mut set) =
            (abridge::claim(scope, self.outline.branch(branch)), union.set.clone());
        set.nodes.push(branch);
        set.chosen.push(clause);
        Variant {
            ty: self.lower(&set, &hint.variant(&name, union)),
            name,
            selector: union.set.kinds,
        }
    }

    /// An `if` between two schemas that each describe the whole value, such as "a reference or an object".
    pub(super) fn conditional(&mut self, reduced: &Reduced, hint: &Hint) -> Option<Lowered> {
        let model = self.model;
        let describes = |nodes: &[NodeId]| {
            let parts = [
                Keyword::Properties,
                Keyword::PatternProperties,
                Keyword::Items,
                Keyword::PrefixItems,
            ];
            model
                .flatten(nodes)
                .iter()
                .any(|it| parts.iter().any(|keyword| model[*it].has(*keyword)))
        };
        if reduced.set.chosen.len() >= MAX_NESTED_CHOICES || describes(&reduced.set.nodes) {
            return None;
        }
        let (clause, premise, branches) = reduced.open.iter().find_map(|(clause, _)| {
            let node = Some(&model[clause.node]).filter(|_| clause.keyword == Keyword::If)?;
            let branches = [node.schema(Keyword::Then)?, node.schema(Keyword::Else)?];
            describes(&branches).then_some((*clause, node.schema(Keyword::If)?, branches))
        })?;

        let mut scope = Scope::default();
        let variants = branches.map(|it| self.variant(reduced, clause, it, &mut scope, hint));
        let premise = self.lower(
            &SchemaSet { kinds: reduced.set.kinds, ..SchemaSet::of(vec![premise]) },
            &hint.part("Rule"),
        );
        Some(Lowered::Named(Shape::Union(Union {
            choice: Choice::If(premise),
            variants: variants.into(),
        })))
    }
}

fn union(choice: Choice, mut variants: Vec<Variant<Kinds>>) -> Lowered {
    variants.retain(|variant| variant.ty != Type::Never);
    match variants.as_slice() {
        [] => Lowered::Plain(Type::Never),
        [only] => Lowered::Plain(only.ty.clone()),
        _ => Lowered::Named(Shape::Union(Union { choice, variants })),
    }
}
