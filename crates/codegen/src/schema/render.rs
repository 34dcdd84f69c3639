//! From nodes back to JSON, as schemas that need no other file.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::keyword::Form;
use super::{Argument, Clause, Keyword, Model, NodeId, Role};

/// Renders what decides a schema's verdicts, and gathers what they refer to under `$defs`.
pub(crate) struct Bundle<'a> {
    model: &'a Model,
    referenced: IndexSet<NodeId>,
}

impl<'a> Bundle<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        Self { model, referenced: IndexSet::new() }
    }

    /// One schema, complete in itself.
    pub(crate) fn standalone(model: &'a Model, id: NodeId) -> Value {
        let mut bundle = Self::new(model);
        let schema = bundle.schema(id);
        bundle.finish(schema)
    }

    pub(crate) fn schema(&mut self, id: NodeId) -> Value {
        if self.model[id].refuses_all {
            return Value::Bool(false);
        }
        self.keywords(id, |_| true)
    }

    /// A schema that says what one keyword says.
    pub(crate) fn clause(&mut self, Clause { node, keyword }: Clause) -> Value {
        let needs_all =
            matches!(keyword, Keyword::UnevaluatedItems | Keyword::UnevaluatedProperties);
        self.keywords(node, |it| needs_all || it == keyword || keyword.companions().contains(&it))
    }

    fn keywords(&mut self, id: NodeId, wanted: impl Fn(Keyword) -> bool) -> Value {
        let mut schema = Map::new();
        for (keyword, argument) in &self.model[id].keywords {
            if !wanted(*keyword) || matches!(keyword.role(), Role::Organises | Role::Annotates) {
                continue;
            }
            let value = match argument {
                Argument::Data(value) => value.clone(),
                Argument::Schema(target) if matches!(keyword.form(), Form::Reference) => {
                    format!("#/$defs/{}", self.referenced.insert_full(*target).0).into()
                }
                Argument::Schema(child) => self.schema(*child),
                Argument::List(children) => children.iter().map(|it| self.schema(*it)).collect(),
                Argument::Map(members) => {
                    members.iter().map(|(key, it)| (key.clone(), self.schema(*it))).collect()
                }
            };
            schema.insert(keyword.name().to_owned(), value);
        }
        Value::Object(schema)
    }

    /// Completes `schema` with everything that was referred to.
    pub(crate) fn finish(mut self, mut schema: Value) -> Value {
        let mut definitions = Map::new();
        while let Some(id) = self.referenced.get_index(definitions.len()).copied() {
            definitions.insert(definitions.len().to_string(), self.schema(id));
        }
        if let Some(members) = schema.as_object_mut().filter(|_| !definitions.is_empty()) {
            members.insert(Keyword::Defs.name().to_owned(), json!(definitions));
        }
        schema
    }
}
