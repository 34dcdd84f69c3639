//! OpenAPI documents, as they are published.

use nearside_codegen::Options;
use nearside_codegen::unstable::{Generated, Input};
use serde_json::{Value, json};

use crate::support::{cargo, fixture, run, target, write};

fn generated(files: &[(&str, &str)], path: &str) -> anyhow::Result<Generated> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(path, text)| write(folder.path(), path, text));
    Generated::new(Input::at(&folder.path().join(path))?, &Options::default())
}

/// Each type's first line, and for an alias what it stands for.
fn outline(generated: &Generated) -> String {
    let api = generated.api();
    let types =
        api.iter().flat_map(|(file, types)| types.iter().map(move |it| (file, it.to_string())));
    let lines = types.map(|(file, text)| {
        let shown = if text.starts_with("type") { 2 } else { 1 };
        format!(
            "{file}: {}\n",
            text.lines().take(shown).map(str::trim).collect::<Vec<_>>().join(" ")
        )
    });
    lines.collect()
}

#[test]
fn schemas_are_named_after_their_operations() {
    for name in ["harbour.yaml", "swagger.yaml", "split/openapi.yaml"] {
        let input = Input::at(&fixture(&format!("openapi/{name}"))).unwrap();
        let mut options = Options::default();
        options.strict = true;
        let generated = Generated::new(input, &options).unwrap();
        assert_eq!(generated.warnings(), []);
        insta::assert_snapshot!(name.split(['.', '/']).next().unwrap(), outline(&generated));
    }
}

#[test]
fn a_split_document_reads_the_same_from_its_folder() {
    let [file, folder] = ["openapi/split/openapi.yaml", "openapi/split"].map(|path| {
        let generated =
            Generated::new(Input::at(&fixture(path)).unwrap(), &Options::default()).unwrap();
        crate::support::listing(&generated.api())
    });
    assert_eq!(file, folder);
}

#[test]
fn the_types_take_what_the_api_sends() {
    let root = target().join("tmp/openapi");
    fs_err::remove_dir_all(&root).ok();
    write(&root, "src/lib.rs", fs_err::read(fixture("openapi/use.rs")).unwrap());
    let mut dependencies = std::collections::BTreeSet::new();
    for name in ["harbour.yaml", "swagger.yaml", "split", "later.yaml"] {
        let output =
            nearside_codegen::Output::Module(root.join("src").join(name).with_extension("rs"));
        let code =
            nearside_codegen::generate(fixture("openapi").join(name), &output, &Options::default())
                .unwrap();
        code.write().unwrap();
        dependencies.extend(code.dependencies().iter().map(|line| format!("{line}\n")));
    }
    let head = "[workspace]\n[package]\nname = 'apis'\nedition = '2024'\n[dependencies]\n";
    write(&root, "Cargo.toml", head.to_owned() + &String::from_iter(dependencies));
    assert!(cargo(&root, "test --lib").contains("5 passed"));
}

#[test]
fn a_part_that_cannot_be_read_is_refused_by_name() {
    let get = |operation: Value| json!({ "/a": { "get": operation } });
    let cases = [
        (
            json!({ "/a": { "$ref": "missing.yaml" } }),
            "/paths/~1a/$ref: `$ref` names missing.yaml, which is not here",
        ),
        (
            json!({ "/a": { "$ref": "#/paths/~1a" } }),
            "/paths/~1a/$ref: `$ref` leads back to itself",
        ),
        (get(json!("none")), "/paths/~1a/get: `get` must be an object"),
        (get(json!({ "parameters": {} })), "get/parameters: `parameters` must be a list"),
        (
            get(json!({ "parameters": [{ "in": "query" }] })),
            "parameters/0/name: `name` must be a string",
        ),
        (
            get(json!({ "parameters": [{ "name": "a", "in": "body" }] })),
            "parameters/0/in: `in` must be path",
        ),
        (
            get(json!({ "requestBody": { "$ref": "#/components/requestBodies/A" } })),
            "where there is no object",
        ),
        (
            get(json!({ "requestBody": { "content": { "a/b": { "schema": "A" } } } })),
            "a~1b/schema: `schema` must be a schema",
        ),
        (
            get(
                json!({ "requestBody": { "content": { "a/b": { "schema": { "type": "int" } } } } }),
            ),
            "`type` is not valid OpenAPI 3.0",
        ),
    ];
    for (paths, expected) in cases {
        let document = json!({ "openapi": "3.0.3", "paths": paths }).to_string();
        let error =
            generated(&[("a.json", &document)], "a.json").err().expect("refused").to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_document_beside_named_schemas_is_read_too() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "in/a.schema.json", r#"{"type": "object", "required": ["a"]}"#);
    write(folder.path(), "in/b.schema.yaml", "{type: object, required: [b]}");
    write(
        folder.path(),
        "in/api.yaml",
        "{openapi: 3.0, components: {schemas: {C: {enum: [c, d]}}}}",
    );
    write(folder.path(), "in/example.json", r#"{"type": "object"}"#);
    write(folder.path(), "in/malformed.json", "{");
    run(folder.path(), "codegen --schemas in --out out").exits(0);
    let has = |name: &str| folder.path().join(format!("out/src/generated/{name}.rs")).exists();
    assert_eq!(["a", "b", "api", "example"].map(has), [true, true, true, false]);
}
