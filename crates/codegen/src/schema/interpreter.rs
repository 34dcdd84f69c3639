//! Evaluates a schema on a value, such as one that another schema spells out.
//!
//! Keywords that only lead to other schemas are followed here, since the jsonschema crate would compile
//! all that they lead to for each of them. It is asked about the others.

use std::cell::RefCell;
use std::collections::HashMap;

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use super::{Bundle, Clause, Keyword, Kinds, Model, NodeId, Patterns};
use crate::refusal::{Refusal, Refusals};

/// Compiles what a [`Bundle`] has rendered. That has a `format` only where it is asserted.
pub(crate) fn validator(schema: &Value) -> Result<Validator, ValidationError<'static>> {
    jsonschema::draft202012::options().should_validate_formats(true).build(schema)
}

pub(crate) struct Interpreter<'a> {
    model: &'a Model,
    pub(crate) patterns: Patterns,
    validators: RefCell<HashMap<Clause, Option<Validator>>>,
    /// The schemas that could not be compiled. Answers about them mean nothing.
    failures: RefCell<Vec<Refusal>>,
}

impl<'a> Interpreter<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        Self {
            model,
            patterns: Patterns::default(),
            validators: RefCell::default(),
            failures: RefCell::default(),
        }
    }

    pub(crate) fn accepts(&self, node: NodeId, value: &Value) -> bool {
        let mut keywords = self.model[node].keywords.keys().filter(|keyword| keyword.validates());
        !self.model[node].refuses_all
            && keywords.all(|keyword| self.allows(Clause { node, keyword: *keyword }, value))
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "the jsonschema crate knows every keyword")]
    pub(crate) fn allows(&self, clause: Clause, value: &Value) -> bool {
        let (node, keyword) = (&self.model[clause.node], clause.keyword);
        let all = |keyword| node.schemas(keyword).into_iter().all(|it| self.accepts(it, value));
        let fitting = || node.schemas(keyword).into_iter().filter(|it| self.accepts(*it, value));
        match keyword {
            Keyword::Enum | Keyword::Const => {
                node.listed(keyword).is_some_and(|values| values.contains(value))
            }
            Keyword::Type if !value.is_f64() => node.kinds().contains(Kinds::of(value)),
            Keyword::Pattern => node
                .text(keyword)
                .zip(value.as_str())
                .is_none_or(|(it, text)| self.patterns.matches(it, text)),
            Keyword::Ref | Keyword::DynamicRef | Keyword::AllOf => all(keyword),
            Keyword::AnyOf => fitting().next().is_some(),
            Keyword::OneOf => fitting().count() == 1,
            Keyword::Not => !all(keyword),
            Keyword::If => all(if all(keyword) { Keyword::Then } else { Keyword::Else }),
            _ => match self.parts(clause, value) {
                Some(parts) => {
                    parts.into_iter().all(|(schema, _, part)| self.accepts(schema, part))
                }
                None => self.ask(clause, value),
            },
        }
    }

    /// If the keyword applies schemas to members or items: each schema, with the key and the part.
    #[expect(clippy::wildcard_enum_match_arm, reason = "no other keyword does so")]
    pub(crate) fn parts<'v>(
        &self,
        Clause { node, keyword }: Clause,
        value: &'v Value,
    ) -> Option<Vec<(NodeId, String, &'v Value)>> {
        let node = &self.model[node];
        let members = || value.as_object().into_iter().flatten();
        let items = || value.as_array().into_iter().flatten().enumerate();
        let matching = |key: &str| -> Vec<_> {
            let patterns = node.members(Keyword::PatternProperties);
            patterns
                .filter(|(pattern, _)| self.patterns.matches(pattern, key))
                .map(|(_, schema)| schema)
                .collect()
        };
        let of_member = |key: &str| match keyword {
            Keyword::Properties => Vec::from_iter(node.property(key)),
            Keyword::PatternProperties => matching(key),
            _ if node.property(key).is_none() && matching(key).is_empty() => node.schemas(keyword),
            _ => Vec::new(),
        };
        Some(match keyword {
            Keyword::Properties | Keyword::PatternProperties | Keyword::AdditionalProperties => {
                members()
                    .flat_map(|(key, part)| {
                        of_member(key).into_iter().map(move |it| (it, key.clone(), part))
                    })
                    .collect()
            }
            Keyword::PrefixItems => items()
                .zip(node.schemas(keyword))
                .map(|((at, part), it)| (it, at.to_string(), part))
                .collect(),
            Keyword::Items => {
                let (schema, start) =
                    (node.schema(keyword)?, node.schemas(Keyword::PrefixItems).len());
                items().skip(start).map(|(at, part)| (schema, at.to_string(), part)).collect()
            }
            _ => return None,
        })
    }

    fn ask(&self, clause: Clause, value: &Value) -> bool {
        let mut validators = self.validators.borrow_mut();
        let validator = validators.entry(clause).or_insert_with(|| {
            let mut bundle = Bundle::new(self.model);
            let schema = bundle.clause(clause);
            self.compile(clause, &bundle.finish(schema))
        });
        validator.as_ref().is_some_and(|validator| validator.is_valid(value))
    }

    /// Compiles a schema that stands for `clause`, and remembers a failure.
    pub(crate) fn compile(&self, clause: Clause, schema: &Value) -> Option<Validator> {
        let compiled = validator(schema).inspect_err(|error| {
            let reason = format!("can't be checked by the jsonschema crate: {error}");
            let refusal = self.model[clause.node].location.refuse(clause.keyword, reason);
            let mut failures = self.failures.borrow_mut();
            if !failures.contains(&refusal) {
                failures.push(refusal);
            }
        });
        compiled.ok()
    }

    pub(crate) fn finish(&self) -> Result<(), Refusals> {
        let failures = self.failures.take();
        if failures.is_empty() { Ok(()) } else { Err(Refusals(failures)) }
    }
}
