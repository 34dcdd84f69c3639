//! The schema of one type, complete in itself.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{DefId, Program, Type};

/// The `$defs` of a schema that is being written. `K` says what each entry stands for.
pub(crate) struct Definitions<K>(IndexMap<K, Value>);

impl<K> Default for Definitions<K> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<K: Eq + std::hash::Hash> Definitions<K> {
    /// A reference to the entry for `key`, and its position if the caller has to fill it in.
    pub(crate) fn refer(&mut self, key: K) -> (Value, Option<usize>) {
        let count = self.0.len();
        let entry = self.0.entry(key);
        let position = entry.index();
        entry.or_default();
        (json!({ "$ref": format!("#/$defs/{position}") }), (position == count).then_some(position))
    }

    pub(crate) fn fill(&mut self, position: usize, schema: Value) {
        self.0[position] = schema;
    }

    pub(crate) fn finish(self, mut schema: Value) -> Value {
        let entries = self.0.into_values().enumerate().map(|(at, it)| (at.to_string(), it));
        schema["$defs"] = entries.collect::<Map<_, _>>().into();
        schema
    }
}

impl Program {
    pub(crate) fn standalone_schema(&self, ty: &Type) -> Value {
        let mut definitions = Definitions::default();
        let schema = self.schema_within(ty, &mut definitions);
        definitions.finish(schema)
    }

    fn schema_within(&self, ty: &Type, definitions: &mut Definitions<DefId>) -> Value {
        let Type::Named(id) = ty else {
            return ty.schema(|element| self.schema_within(element, definitions));
        };
        let (reference, vacant) = definitions.refer(*id);
        if let Some(position) = vacant {
            let schema =
                self[*id].shape.schema(&mut |part, _| self.schema_within(part, definitions));
            definitions.fill(position, schema);
        }
        reference
    }
}
