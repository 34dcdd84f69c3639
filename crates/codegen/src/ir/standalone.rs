//! The schema of one type, complete in itself.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::{DefId, Program, Type};

impl Program {
    /// None if it is made of more than `limit` named types.
    pub(crate) fn standalone_schema(&self, ty: &Type, limit: usize) -> Option<Value> {
        let (mut referenced, mut definitions) = (IndexSet::new(), Map::new());
        let mut schema = referring(ty, &mut referenced);
        while let Some(id) = referenced.get_index(definitions.len()).copied() {
            if referenced.len() > limit {
                return None;
            }
            let definition = self[id].shape.schema(&mut |part, _| referring(part, &mut referenced));
            definitions.insert(definitions.len().to_string(), definition);
        }
        schema["$defs"] = definitions.into();
        Some(schema)
    }
}

fn referring(ty: &Type, referenced: &mut IndexSet<DefId>) -> Value {
    let Type::Named(id) = ty else { return ty.schema(|element| referring(element, referenced)) };
    json!({ "$ref": format!("#/$defs/{}", referenced.insert_full(*id).0) })
}
