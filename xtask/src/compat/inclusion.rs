//! Proves that one type accepts everything that another does.
//!
//! `jsonschema::canonical` gives up on the difference of two large unions. So both sides are taken
//! apart for as long as they match in shape, and it is asked about the small parts that differ.

use std::collections::HashSet;

use indexmap::IndexSet;
use jsonschema::canonical::{CanonicalSchema, CanonicalizationError, Satisfiability};
use serde_json::Value;

use crate::ir::{Choice, Content, Program, Record, Rule, Shape, Type};

/// What `from` accepts and `to` refuses.
pub(super) fn subtract(from: &Value, to: &Value) -> Result<CanonicalSchema, CanonicalizationError> {
    jsonschema::canonicalize(from)?.subtract(&jsonschema::canonicalize(to)?)
}

fn is_within(narrow: &Value, wide: &Value) -> bool {
    narrow == wide
        || subtract(narrow, wide).is_ok_and(|rest| rest.satisfiability() == Satisfiability::No)
}

/// Holds types of the program `narrow` against types of `wide`.
pub(super) struct Prover<'a> {
    narrow: &'a Program,
    wide: &'a Program,
    /// Proved, or being proved: a recursive type may lean on its own inclusion.
    assumed: IndexSet<(Type, Type)>,
    failed: HashSet<(Type, Type)>,
}

impl<'a> Prover<'a> {
    pub(super) fn new(narrow: &'a Program, wide: &'a Program) -> Self {
        Self { narrow, wide, assumed: IndexSet::new(), failed: HashSet::new() }
    }

    /// `false` means only that no proof was found.
    pub(super) fn proves(&mut self, narrow: &Type, wide: &Type) -> bool {
        if *narrow == Type::Never
            || *wide == Type::Any
            || narrow == wide && wide.definition().is_none()
        {
            return true;
        }
        let pair = (narrow.clone(), wide.clone());
        if self.failed.contains(&pair) || self.differ_in_a_constant(narrow, wide) {
            return false;
        }
        let (position, is_new) = self.assumed.insert_full(pair.clone());
        let holds = !is_new
            || self.by_parts(narrow, wide)
            || is_within(
                &self.narrow.standalone_schema(narrow),
                &self.wide.standalone_schema(wide),
            );
        if !holds {
            self.assumed.truncate(position);
            self.failed.insert(pair);
        }
        holds
    }

    /// Saves asking about each pair of variants that have different tags.
    fn differ_in_a_constant(&self, narrow: &Type, wide: &Type) -> bool {
        let Some((narrow, wide)) = self.narrow.record(narrow).zip(self.wide.record(wide)) else {
            return false;
        };
        let mut pairs = narrow
            .members
            .iter()
            .filter_map(|it| Some((&it.content, &wide.member(&it.key)?.content)));
        pairs.any(|pair| matches!(pair, (Content::Constant(one), Content::Constant(other)) if one != other))
    }

    fn by_parts(&mut self, narrow: &Type, wide: &Type) -> bool {
        match (self.narrow.shape(narrow), self.wide.shape(wide)) {
            (Some(Shape::Record(narrow)), Some(Shape::Record(wide))) => self.records(narrow, wide),
            (Some(shape @ (Shape::Tagged(_) | Shape::Union(_))), _) => {
                shape.parts().into_iter().all(|variant| self.proves(variant, wide))
            }
            (Some(Shape::Newtype(narrow)), Some(Shape::Newtype(wide)))
                if self.keeps(&narrow.rules, &wide.rules) =>
            {
                self.proves(&narrow.inner, &wide.inner)
            }
            (Some(Shape::Newtype(narrow)), _) => self.proves(&narrow.inner, wide),
            (_, Some(Shape::Newtype(wide))) => {
                wide.rules.is_empty() && self.proves(narrow, &wide.inner)
            }
            (_, Some(Shape::Union(union))) if union.choice == Choice::OneOf => false,
            (_, Some(shape @ (Shape::Tagged(_) | Shape::Union(_)))) => {
                shape.parts().into_iter().any(|variant| self.proves(narrow, variant))
            }
            _ => match (narrow, wide) {
                (Type::List(narrow) | Type::NonEmptyList(narrow), Type::List(wide))
                | (Type::NonEmptyList(narrow), Type::NonEmptyList(wide))
                | (Type::Map(narrow), Type::Map(wide))
                | (Type::Nullable(narrow), Type::Nullable(wide)) => self.proves(narrow, wide),
                (_, Type::Nullable(wide)) => self.proves(narrow, wide),
                _ => false,
            },
        }
    }

    fn records(&mut self, narrow: &Record, wide: &Record) -> bool {
        let keys: IndexSet<_> =
            narrow.members.iter().chain(&wide.members).map(|it| &*it.key).collect();
        let mut keys = keys.into_iter().map(Some).chain([None]);
        wide.required.iter().all(|key| narrow.required.contains(key))
            && self.keeps(&narrow.rules, &wide.rules)
            && keys.all(|key| match (allowed(narrow, key), allowed(wide, key)) {
                (Allowed::Type(narrow), Allowed::Type(wide)) => self.proves(narrow, wide),
                (narrow, wide) => is_within(&narrow.schema(self.narrow), &wide.schema(self.wide)),
            })
    }

    /// Whether `wide` has no rule that `narrow` lacks.
    fn keeps(&self, narrow: &[Rule], wide: &[Rule]) -> bool {
        let schema = |rule: &Rule, program: &Program| {
            rule.schema(&mut |ty, _| program.standalone_schema(ty))
        };
        let known: Vec<_> = narrow.iter().map(|rule| schema(rule, self.narrow)).collect();
        wide.iter().all(|rule| known.contains(&schema(rule, self.wide)))
    }
}

/// The values that a member can have.
enum Allowed<'a> {
    Type(&'a Type),
    Constant(&'a Value),
}

impl Allowed<'_> {
    fn schema(&self, program: &Program) -> Value {
        match self {
            Self::Type(ty) => program.standalone_schema(ty),
            Self::Constant(value) => serde_json::json!({ "const": value }),
        }
    }
}

/// For `key`, or for any member that the record does not name.
fn allowed<'a>(record: &'a Record, key: Option<&str>) -> Allowed<'a> {
    match key.and_then(|key| record.member(key)).map(|member| &member.content) {
        Some(Content::Required(ty) | Content::Optional(ty)) => Allowed::Type(ty),
        Some(Content::Constant(value)) => Allowed::Constant(value),
        Some(Content::Forbidden) => Allowed::Type(&Type::Never),
        None => Allowed::Type(record.extra.as_ref().unwrap_or(&Type::Never)),
    }
}
