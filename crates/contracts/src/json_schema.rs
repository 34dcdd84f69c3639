//! `JsonSchema` for every type, so that an application can embed one in its own API's schema.

use std::borrow::Cow;
use std::sync::LazyLock;

use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde_json::Value;

use crate::{Integer, NonEmptyString, NonEmptyVec, Number};

/// Under `$defs`, each type's part of the canonical schemas. A `$ref` holds the name of a type.
static SCHEMAS: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("generated/json_schemas.json"))
        .expect("the generator writes JSON")
});

macro_rules! json_schemas {
    ($($name:ident,)*) => {
        $(impl JsonSchema for crate::$name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn schema_id() -> Cow<'static, str> {
                concat!("nearside_contracts::", stringify!($name)).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
                schema_of(stringify!($name), generator)
            }
        })*

        fn subschema(name: &str, generator: &mut SchemaGenerator) -> Option<schemars::Schema> {
            match name {
                $(stringify!($name) => Some(generator.subschema_for::<crate::$name>()),)*
                _ => None,
            }
        }
    };
}

include!("generated/json_schemas.rs");

fn schema_of(name: &str, generator: &mut SchemaGenerator) -> schemars::Schema {
    let mut schema = SCHEMAS["$defs"][name].clone();
    link(&mut schema, generator);
    schema.try_into().expect("each type has a schema")
}

/// Has the generator resolve each reference, so that its settings and its choice of names apply.
fn link(schema: &mut Value, generator: &mut SchemaGenerator) {
    if let Value::Array(items) = schema {
        items.iter_mut().for_each(|item| link(item, generator));
    } else if let Value::Object(keywords) = schema {
        keywords.values_mut().for_each(|value| link(value, generator));
        let target = keywords.get("$ref").and_then(|name| subschema(name.as_str()?, generator));
        if let Some(Value::Object(target)) = target.map(Value::from) {
            keywords.remove("$ref");
            for (keyword, value) in target {
                keywords.entry(keyword).or_insert(value);
            }
        }
    }
}

macro_rules! leaves {
    ($($name:ident => $schema:tt,)*) => {$(
        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> schemars::Schema {
                json_schema!($schema)
            }
        }
    )*};
}

leaves! {
    Integer => { "type": "integer" },
    NonEmptyString => { "type": "string", "minLength": 1 },
    Number => { "type": "number" },
}

impl<T: JsonSchema> JsonSchema for NonEmptyVec<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("NonEmptyVec_of_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        json_schema!({ "type": "array", "minItems": 1, "items": generator.subschema_for::<T>() })
    }
}
