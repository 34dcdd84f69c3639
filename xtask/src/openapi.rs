//! The OpenAPI document of the server's own routes. Its schemas are those of `schemas/`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

const COMPONENTS: &str = "#/components/schemas/";

#[derive(Deserialize)]
struct Titled {
    title: String,
}

/// `routes` is an OpenAPI document that lacks only its schemas, and refers to them by their files.
pub(crate) fn document(routes: &Path, schemas: &Path) -> Result<String> {
    let read = |path: &Path| -> Result<Value> {
        let text = fs_err::read_to_string(path)?;
        serde_json::from_str(&text).with_context(|| path.display().to_string())
    };
    let mut files = BTreeMap::new();
    for entry in fs_err::read_dir(schemas)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.ends_with(".schema.json") {
            files.insert(name, read(&entry.path())?);
        }
    }
    let title =
        |(name, schema): (&String, &Value)| Ok((name.clone(), Titled::deserialize(schema)?.title));
    let titles: BTreeMap<_, _> = files.iter().map(title).collect::<Result<_>>()?;

    let mut components = Map::new();
    for (name, mut schema) in files {
        // With an `$id`, a pointer would start from the schema and not from the document.
        if let Some(members) = schema.as_object_mut() {
            members.retain(|key, _| key != "$id" && key != "$schema");
        }
        redirect(&mut schema, Some(&name), &titles)?;
        components.insert(titles[&name].clone(), schema);
    }
    let mut document = read(routes)?;
    redirect(&mut document, None, &titles)?;
    document["components"]["schemas"] = components.into();
    document.sort_all_objects();
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

/// Points each reference to a file at that file's component. `own` is the file that `value` is in.
fn redirect(value: &mut Value, own: Option<&str>, titles: &BTreeMap<String, String>) -> Result<()> {
    if let Some(Value::String(target)) = value.get_mut("$ref") {
        let (file, pointer) = target.split_once('#').unwrap_or((target, ""));
        if let Some(file) = file.rsplit('/').next().filter(|file| !file.is_empty()).or(own) {
            let title = titles.get(file).with_context(|| format!("{target} is not a schema"))?;
            *target = format!("{COMPONENTS}{title}{pointer}");
        }
    }
    let mut descend = |child: &mut Value| redirect(child, own, titles);
    match value {
        Value::Object(members) => members.values_mut().try_for_each(&mut descend),
        Value::Array(items) => items.iter_mut().try_for_each(&mut descend),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => Ok(()),
    }
}
