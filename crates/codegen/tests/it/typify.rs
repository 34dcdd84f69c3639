//! The style `typify`.

use nearside_codegen::{Options, Output, Style, generate};
use serde_json::{Value, json};

use crate::support::{cargo, fixture, run, target, write};

fn options() -> Options {
    let mut options = Options::default();
    options.style = Style::Typify;
    options
}

/// A schema, what is noted of it, a document that its type reads, and one that it refuses.
fn cases() -> Vec<(Value, Vec<&'static str>, Value, Value)> {
    let node = |key: &str| json!({ "type": "object", "properties": { "next": { "$ref": format!("#/$defs/{key}") } } });
    let tagged = |tag: &str, values: [&str; 2]| json!({ "required": ["kind"], "properties": { "kind": { "const": tag }, "size": { "enum": values } } });
    vec![
        (
            json!({ "type": "integer", "minimum": 0, "maximum": 255 }),
            vec![],
            json!(255),
            json!(256),
        ),
        (
            json!({ "type": "integer", "exclusiveMinimum": 0, "maximum": 9 }),
            vec!["/maximum"],
            json!(10),
            json!(0),
        ),
        (json!({ "type": "integer", "maximum": 255 }), vec!["/maximum"], json!(-1), json!("1")),
        (
            json!({ "type": "number", "minimum": 1, "multipleOf": 2 }),
            vec!["/minimum", "/multipleOf"],
            json!(0.5),
            json!(null),
        ),
        (
            json!({ "type": "string", "pattern": "^a", "allOf": [{ "maxLength": 2, "pattern": "b$" }] }),
            vec!["/allOf/0/pattern"],
            json!("ac"),
            json!("abb"),
        ),
        (
            json!({ "type": "array", "items": { "const": "a" }, "minItems": 1, "uniqueItems": true }),
            vec!["/minItems", "/uniqueItems"],
            json!([]),
            json!(["b"]),
        ),
        (
            json!({ "type": "array", "prefixItems": [{ "type": "string" }, { "type": "boolean" }], "minItems": 2, "items": false }),
            vec![],
            json!(["a", true]),
            json!([true, "a"]),
        ),
        (
            json!({ "oneOf": [{ "const": "==" }, { "const": "!=" }] }),
            vec![],
            json!("!="),
            json!("="),
        ),
        (json!({ "enum": ["m", "M", "+", 1, null] }), vec![], json!("M"), json!("k")),
        (
            json!({ "anyOf": [{ "type": "string" }, { "type": "string", "minLength": 2 }, { "type": "integer" }] }),
            vec![],
            json!("ab"),
            json!(true),
        ),
        (
            json!({ "oneOf": [{ "type": "integer" }, { "type": "number" }] }),
            vec!["/oneOf"],
            json!(1),
            json!("a"),
        ),
        (
            json!({ "type": "object", "oneOf": [tagged("a", ["s", "m"]), tagged("b", ["l", "xl"])] }),
            vec![],
            json!({ "kind": "b", "size": "l" }),
            json!({ "kind": "b", "size": "s" }),
        ),
        (
            json!({ "type": "object", "required": ["a"], "if": { "required": ["b"] }, "then": false, "not": { "required": ["c"] }, "minProperties": 3 }),
            vec!["/if", "/minProperties", "/not"],
            json!({ "a": 1, "b": 2 }),
            json!({}),
        ),
        (
            json!({ "allOf": [{ "properties": { "a": { "type": "string" } } }], "unevaluatedProperties": false }),
            vec![],
            json!({ "a": "" }),
            json!({ "b": "" }),
        ),
        (
            json!({ "patternProperties": { "^x-": { "type": "string" } }, "additionalProperties": false }),
            vec![],
            json!({ "x-a": "" }),
            json!({ "a": "" }),
        ),
        (
            json!({ "allOf": [node("A"), node("B")], "$defs": { "A": node("A"), "B": node("B") } }),
            vec![],
            json!({ "next": { "next": {} } }),
            json!({ "next": { "next": 1 } }),
        ),
        (
            json!({ "type": ["string", "null"], "maxLength": 1, "description": "Not a test:\n\n    panic!()" }),
            vec![],
            json!(null),
            json!("ab"),
        ),
    ]
}

#[test]
fn the_types_enforce_what_is_not_noted() {
    let root = target().join("tmp/typify");
    fs_err::remove_dir_all(&root).ok();
    let (mut modules, mut test) = (String::new(), String::new());
    let mut dependencies = std::collections::BTreeSet::new();
    let mut add = |name: &str, schemas| {
        let code =
            generate(schemas, &Output::Module(root.join(format!("src/{name}.rs"))), &options())
                .unwrap();
        code.write().unwrap();
        modules += &format!("pub mod {name};\n");
        dependencies.extend(code.dependencies().iter().map(|line| format!("{line}\n")));
        code.unenforced().iter().map(|it| it.pointer.clone()).collect::<Vec<_>>()
    };
    for (at, (schema, notes, read, refused)) in cases().into_iter().enumerate() {
        write(&root, "case.json", schema.to_string());
        assert_eq!(add(&format!("case{at}"), root.join("case.json")), notes, "{schema}");
        for (document, verdict) in [(read, "unwrap"), (refused, "unwrap_err")] {
            test += &format!(
                "serde_json::from_str::<case{at}::Case>({:?}).{verdict}();\n",
                document.to_string()
            );
        }
    }
    add("harbour", fixture("openapi/harbour.yaml"));
    add("split", fixture("openapi/split"));
    test += r#"serde_json::from_str::<harbour::AddBoatRequest>("{\"pin\":\"1\",\"home\":null}").unwrap();"#;
    write(&root, "src/lib.rs", format!("{modules}#[test]\nfn verdicts() {{\n{test}\n}}\n"));
    let head =
        "[workspace]\n[package]\nname = 'typified-cases'\nedition = '2021'\n[dependencies]\n";
    write(&root, "Cargo.toml", head.to_owned() + &String::from_iter(dependencies));
    let output = cargo(&root, "test");
    assert!(output.contains(" 1 passed") && output.contains(" 0 passed; 0 failed"), "{output}");
}

#[test]
fn the_command_notes_checks_and_compares() {
    const WRITE: &str = "codegen --schemas new --out pets --style typify";
    let folder = tempfile::tempdir().unwrap();
    let pet =
        |age: &str| format!("{{type: object, properties: {{age: {{type: {age}, maximum: 30}}}}}}");
    write(folder.path(), "old/pet.yaml", pet("integer"));
    write(folder.path(), "new/pet.yaml", pet("integer"));
    let notes = run(folder.path(), WRITE).exits(0).stderr;
    assert!(notes.contains("note: pet.yaml#/properties/age/maximum is not enforced"), "{notes}");
    run(folder.path(), &format!("{WRITE} --check")).exits(0);
    write(folder.path(), "new/pet.yaml", pet("number"));
    run(folder.path(), &format!("{WRITE} --check")).exits(1);
    let compat = "compat --schemas new --base-dir old --style typify --deny-api-changes";
    let report = run(folder.path(), compat).exits(1).stdout;
    assert!(report.contains("`age: Option<i64>` is now `age: Option<f64>`"), "{report}");
    let error = run(folder.path(), &format!("{WRITE} --lang python")).exits(1).stderr;
    assert!(error.contains("for Rust alone"), "{error}");
}

#[test]
fn what_typify_fails_on_is_refused_by_name() {
    let operator = |key: &str| json!({ "type": "object", "required": [key], "properties": { key: { "type": "string" } } });
    let schema = json!({ "$defs": {
        "Panics": { "oneOf": [operator("=="), operator("!=")] },
        "Fine": { "type": "object", "properties": { "a": { "$ref": "#/$defs/Twins" } } },
        "Twins": { "type": "object", "properties": { "aB": { "type": "string" }, "a_b": { "type": "string" } } },
    } });
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.json", schema.to_string());
    let error =
        run(folder.path(), "codegen --schemas a.json --out out --style typify").exits(1).stderr;
    let expected = "error: a.json#/$defs/Panics: `Panics` can't be laid out by typify: Failed to make unique variant names for [==,!=]\n\
        a.json#/$defs/Twins: `Twins` can't be laid out by typify: two fields of `Twins` would be called `a_b`\n";
    assert_eq!(error, expected);
    assert!(!folder.path().join("out").exists());
}

#[test]
fn x_rust_type_names_only_crates_that_the_user_has() {
    let named = |package: &str| json!({ "type": "string", "x-rust-type": { "crate": package, "version": "1", "path": format!("{package}::Thing") } });
    let schema =
        json!({ "type": "object", "properties": { "a": named("mine"), "b": named("theirs") } });
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.json", schema.to_string());
    write(folder.path(), "options.toml", "style = 'typify'\ndependencies.mine = '1'");
    let warnings =
        run(folder.path(), "codegen --schemas a.json --module a.rs --config options.toml")
            .exits(0)
            .stderr;
    let code = fs_err::read_to_string(folder.path().join("a.rs")).unwrap();
    assert!(code.contains("::mine::Thing") && !code.contains("theirs"), "{code}");
    assert!(warnings.contains("properties/b/x-rust-type: `x-rust-type` is not used"), "{warnings}");
}

#[test]
fn options_name_typifys_types() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "pet.yaml",
        "{type: object, properties: {home: {type: string, format: uri}, tags: {type: object}}}",
    );
    let with = |options: &str| {
        write(folder.path(), "options.toml", format!("style = 'typify'\n{options}"));
        run(folder.path(), "codegen --schemas pet.yaml --module pet.rs --config options.toml")
    };
    let dependencies =
        with("rename.Pet = 'Animal'\nformats.uri = 'url::Url'\nderives = ['PartialEq']")
            .exits(0)
            .stdout;
    let code = fs_err::read_to_string(folder.path().join("pet.rs")).unwrap();
    assert!(
        ["pub struct Animal", "url::Url", "PartialEq"].iter().all(|it| code.contains(it)),
        "{code}"
    );
    assert!(dependencies.contains("url = "), "{dependencies}");
    for (options, cause) in [
        ("rename.Cat = 'Animal'", "`Cat`"),
        ("rename.'Pet.home' = 'a'", "only types"),
        ("prefer_titles = true", "no meaning"),
    ] {
        assert!(with(options).exits(1).stderr.contains(cause), "{options}");
    }
}
