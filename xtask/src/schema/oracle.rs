//! Asks the jsonschema crate about the values that a schema spells out.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::Value;

use super::{Bundle, Clause, Keyword, Model, NodeId};
use crate::refusal::Refusal;

pub(crate) struct Oracle<'a> {
    model: &'a Model,
    validators: RefCell<HashMap<Clause, Option<jsonschema::Validator>>>,
    /// The first schema that could not be compiled. Answers about it mean nothing.
    failure: RefCell<Option<Refusal>>,
}

impl<'a> Oracle<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        Self { model, validators: RefCell::default(), failure: RefCell::default() }
    }

    pub(crate) fn accepts(&self, node: NodeId, value: &Value) -> bool {
        let mut keywords = self.model[node].keywords.keys().filter(|keyword| keyword.validates());
        !self.model[node].refuses_all
            && keywords.all(|keyword| self.allows(Clause { node, keyword: *keyword }, value))
    }

    pub(crate) fn allows(&self, clause: Clause, value: &Value) -> bool {
        let node = &self.model[clause.node];
        if matches!(clause.keyword, Keyword::Enum | Keyword::Const) {
            return node.listed(clause.keyword).is_some_and(|values| values.contains(value));
        }
        let mut validators = self.validators.borrow_mut();
        let validator = validators.entry(clause).or_insert_with(|| {
            let mut bundle = Bundle::new(self.model);
            let schema = bundle.clause(clause);
            self.compile(clause, &bundle.finish(schema))
        });
        validator.as_ref().is_some_and(|validator| validator.is_valid(value))
    }

    /// Compiles a schema that stands for `clause`, and remembers a failure.
    pub(crate) fn compile(&self, clause: Clause, schema: &Value) -> Option<jsonschema::Validator> {
        let compiled = jsonschema::draft202012::new(schema).inspect_err(|error| {
            let reason = format!("can't be checked by the jsonschema crate: {error}");
            let refusal = self.model[clause.node].place.refuse(clause.keyword, reason);
            self.failure.borrow_mut().get_or_insert(refusal);
        });
        compiled.ok()
    }

    pub(crate) fn finish(&self) -> Result<(), Refusal> {
        self.failure.take().map_or(Ok(()), Err)
    }
}
