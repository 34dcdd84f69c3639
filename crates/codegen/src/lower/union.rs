//! Alternatives that have no tag.

use super::condition::Test;
use super::goal::{Goal, Settled};
use super::origin::Hint;
use super::{Lowered, Lowering};
use crate::Api;
use crate::ir::{Choice, Shape, Type, Union, Variant};
use crate::names::{self, Scope};
use crate::schema::{Clause, Keyword, Kinds, NodeId};

/// Choices multiply. Past this many in one value, the rest become rules.
pub(super) const MAX_NESTED_CHOICES: usize = 2;

impl Lowering<'_> {
    /// A value that can be of several JSON types.
    pub(super) fn by_kind(&mut self, settled: &Settled, hint: &Hint) -> Lowered {
        let Goal { kinds, facts, .. } = &settled.goal;
        if *kinds == Kinds::ALL && facts.is_empty() && settled.clauses().next().is_none() {
            return Lowered::Plain(Type::Any);
        }
        let each = kinds.each();
        let takes_null = self.narrowed(settled, Kinds::NULL, hint) == Type::Null;
        if each.len() == 2 && takes_null {
            return self.nullable(settled, hint);
        }
        let variants = each.into_iter().map(|(name, kind)| Variant {
            name: names::pascal(name),
            selector: kind,
            ty: self.narrowed(settled, kind, &hint.part(name)),
        });
        union(Choice::ByKind, variants.collect())
    }

    pub(super) fn nullable(&mut self, settled: &Settled, hint: &Hint) -> Lowered {
        let inner = self.narrowed(settled, settled.goal.kinds.without(Kinds::NULL), hint);
        Lowered::Plain(if inner == Type::Never { Type::Null } else { Type::Nullable(inner.into()) })
    }

    fn narrowed(&mut self, settled: &Settled, kinds: Kinds, hint: &Hint) -> Type {
        let goal = Goal { kinds: kinds & settled.goal.kinds, ..settled.goal.clone() };
        self.lower(&goal, &hint.within(settled))
    }

    /// An `anyOf` or `oneOf` whose branches differ in more than which members they require.
    pub(super) fn untagged(&mut self, settled: &Settled, hint: &Hint) -> Option<Lowered> {
        if settled.goal.chosen.len() >= MAX_NESTED_CHOICES {
            return None;
        }
        // The library's check of `unevaluatedProperties` takes in the whole `oneOf`. If only some variants had
        // it, a value that fits two branches could be left with one variant, and pass.
        let is_opaque = |it: &Clause| {
            it.keyword == Keyword::UnevaluatedProperties && !self.has_shape(it.node, settled)
        };
        let is_opaque = self.api != Api::V1 && settled.plain.iter().any(is_opaque);
        let context = settled.context();
        let mut choices = settled
            .open
            .iter()
            .filter(|(clause, _)| !is_opaque || clause.keyword != Keyword::OneOf);
        let (clause, branches) = choices.find_map(|(clause, condition)| {
            let branches = self.live_branches(*clause, &context);
            let shapes = condition.tests().iter().any(|test| !matches!(test, Test::Has(_)));
            (shapes && branches.len() > 1).then_some((*clause, branches))
        })?;

        let mut scope = Scope::default();
        let variants = branches.into_iter().enumerate().map(|(index, branch)| {
            let parts = self.model.reach(&[branch], |keyword| keyword == Keyword::Ref);
            let title = parts.iter().find_map(|part| self.model[*part].name());
            let name = scope.claim(match self.api {
                Api::V1 => title.map_or(format!("Variant{}", index + 1), names::pascal),
                Api::V2 => self.outline.branch(branch),
            });
            let mut goal = settled.goal.clone();
            goal.nodes.push(branch);
            goal.chosen.push(clause);
            let ty = self.lower(&goal, &hint.variant(&name, settled));
            Variant { name, selector: settled.goal.kinds, ty }
        });
        let choice = if clause.keyword == Keyword::OneOf { Choice::OneOf } else { Choice::AnyOf };
        Some(union(choice, variants.collect()))
    }

    /// An `if` between two schemas that each describe the whole value, such as "a reference or an object".
    pub(super) fn conditional(&mut self, settled: &Settled, hint: &Hint) -> Option<Lowered> {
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
        if self.api == Api::V1
            || settled.goal.chosen.len() >= MAX_NESTED_CHOICES
            || describes(&settled.goal.nodes)
        {
            return None;
        }
        let (clause, premise, branches) = settled.open.iter().find_map(|(clause, _)| {
            let node = Some(&model[clause.node]).filter(|_| clause.keyword == Keyword::If)?;
            let branches = [node.schema(Keyword::Then)?, node.schema(Keyword::Else)?];
            describes(&branches).then_some((*clause, node.schema(Keyword::If)?, branches))
        })?;

        let mut scope = Scope::default();
        let variants = branches.map(|branch| {
            let name = scope.claim(self.outline.branch(branch));
            let mut goal = settled.goal.clone();
            goal.nodes.push(branch);
            goal.chosen.push(clause);
            Variant {
                ty: self.lower(&goal, &hint.variant(&name, settled)),
                name,
                selector: settled.goal.kinds,
            }
        });
        let premise = self.lower(
            &Goal { kinds: settled.goal.kinds, ..Goal::of(vec![premise]) },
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
