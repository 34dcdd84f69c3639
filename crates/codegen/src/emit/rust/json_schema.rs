//! What the `schemars` feature is built from: the schema of each type, and the list of types.

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::ir::{Definition, Program, Shape, Type};

/// Two files for the `generated` module. In the schemas, a `$ref` holds the name of a Rust type.
pub(crate) fn json_schemas(program: &Program, notice: &str) -> Result<[(String, String); 2]> {
    let mut schemas = Map::new();
    for it in program.definitions.values() {
        let is_new = schemas.insert(it.name.clone(), annotated(program, it)).is_none();
        ensure!(
            is_new,
            "{}: another file also has a type `{}`; give one a title, or `rename` it",
            it.location,
            it.name
        );
    }
    let mut names: Vec<_> = schemas.keys().map(|name| format!("    {name},\n")).collect();
    names.sort();
    let list = format!("// {notice}\n\njson_schemas! {{\n{}}}\n", names.concat());
    let mut schemas = json!({ "$comment": notice, "$defs": schemas });
    schemas.sort_all_objects();
    Ok([
        ("json_schemas.json".to_owned(), serde_json::to_string_pretty(&schemas)? + "\n"),
        ("json_schemas.rs".to_owned(), list),
    ])
}

fn annotated(program: &Program, definition: &Definition) -> Value {
    let mut schema = definition.shape.schema(&mut |ty, key| {
        let mut schema = referring(program, ty);
        if let (Shape::Record(record), Some(key)) = (&definition.shape, key)
            && let Some(description) = record.member(key).and_then(|it| it.description.as_deref())
        {
            schema["description"] = description.into();
        }
        schema
    });
    schema["title"] = definition.name.as_str().into();
    if let Some(description) = &definition.description {
        schema["description"] = description.as_str().into();
    }
    schema
}

fn referring(program: &Program, ty: &Type) -> Value {
    if let Type::Named(id) = ty {
        return json!({ "$ref": program[*id].name });
    }
    ty.schema(|element| referring(program, element))
}
