//! Getting a schema's patterns ready for the jsonschema crate.

use jsonschema::{Keyword, ValidationError};
use serde_json::Value;

use crate::provider::portable_pattern;

/// A keyword that is put beside each pattern, and accepts everything. Compiling can't be interrupted
/// but by a keyword's failing, and patterns are what takes the time.
pub(super) const CHECKPOINT: &str = "x-nearside-checkpoint";

pub(super) struct Checkpoint;

impl<'i> Keyword<'i> for Checkpoint {
    fn validate(&self, _: &'i Value) -> Result<(), ValidationError<'i>> {
        Ok(())
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        true
    }
}

/// Respells each pattern, and adds the checkpoints. A `$ref` can make a schema of any object, so all
/// are visited but those that are known to be data or maps of names.
pub(super) fn prepare(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return schema.as_array_mut().into_iter().flatten().for_each(prepare);
    };
    let mut has_pattern = false;
    for (keyword, value) in keywords.iter_mut() {
        match (keyword.as_str(), value) {
            ("const" | "enum" | "default" | "examples" | "dependentRequired", _) => {}
            ("pattern", Value::String(pattern)) => {
                (*pattern, has_pattern) = (portable_pattern(pattern), true);
            }
            ("patternProperties", Value::Object(members)) => {
                has_pattern = true;
                for (pattern, mut schema) in std::mem::take(members) {
                    prepare(&mut schema);
                    // Two spellings of one pattern stay two members.
                    let mut key = portable_pattern(&pattern);
                    while members.contains_key(&key) {
                        key.push_str("(?:)");
                    }
                    members.insert(key, schema);
                }
            }
            (
                "properties" | "$defs" | "definitions" | "dependentSchemas" | "dependencies",
                Value::Object(members),
            ) => members.values_mut().for_each(prepare),
            (_, value) => prepare(value),
        }
    }
    if has_pattern {
        keywords.insert(CHECKPOINT.to_owned(), Value::Null);
    }
}
