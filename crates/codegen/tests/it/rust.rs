//! What only the Rust emitter does: conversions, errors, a shared runtime, and `x-rust-type`.

use std::collections::BTreeSet;

use nearside_codegen::{Options, Output, generate};
use serde_json::{Value, json};

use crate::support::{self, cargo, fixture, listing, run, target, write};

#[test]
fn a_first_program_compiles_against_modules_that_share_a_runtime() {
    let root = target().join("tmp/pipeline");
    fs_err::remove_dir_all(&root).ok();
    let mut options = Options::default();
    options.runtime = Some("support".to_owned());
    options.formats.insert("uuid".to_owned(), "uuid::Uuid".to_owned());
    let (mut dependencies, mut warnings) = (BTreeSet::new(), Vec::new());
    for schema in ["pipeline.yaml", "counter.json", "host.json"] {
        let module = Output::Module(root.join("src").join(schema).with_extension("rs"));
        let code = generate(fixture("pipeline").join(schema), &module, &options).unwrap();
        // Only the first writes the runtime.
        assert_eq!(code.write().unwrap().len(), 1 + usize::from(dependencies.is_empty()));
        dependencies.extend(code.dependencies().iter().map(|line| format!("{line}\n")));
        warnings.extend(code.warnings().iter().map(ToString::to_string));
    }
    assert!(
        matches!(&warnings[..], [only] if only.contains("a runtime of its own")),
        "{warnings:?}"
    );
    let manifest = "[workspace]\n[package]\nname = 'pipeline'\nedition = '2024'\n[dependencies]\n";
    write(&root, "Cargo.toml", manifest.to_owned() + &String::from_iter(dependencies));
    write(&root, "src/lib.rs", fs_err::read(fixture("pipeline/use.rs")).unwrap());
    assert!(cargo(&root, "test --lib").contains("7 passed"));
    cargo(&root, "clippy --all-targets");
}

#[test]
fn a_shared_runtime_takes_no_other_file_s_place() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.json", "{}");
    write(folder.path(), "mine.rs", "fn mine() {}");
    for (name, cause) in
        [("mine", "was not generated"), ("a", "a module beside"), ("b.rs", "the name of a module")]
    {
        let command = format!("codegen --schemas a.json --module a.rs --runtime {name}");
        let error = run(folder.path(), &command).exits(1).stderr;
        assert!(error.contains(cause) && !folder.path().join("a.rs").exists(), "{error}");
    }
}

#[test]
fn x_rust_type_needs_a_crate_that_the_user_has_chosen() {
    const LISTED: &str = "[dependencies]\nmine = { package = 'my-types', version = '1.2' }";
    let cases = [
        ("1.0.0", "my_types::Name", LISTED, "Option<::mine::Name>"),
        (">=1.4, <2", "my_types::Name", LISTED, "Option<::mine::Name>"),
        (
            "1.0.0",
            "my_types::Name",
            "",
            "`[dependencies]` in the options does not have \"my-types\"",
        ),
        (
            "2.0.0",
            "my_types::Name",
            LISTED,
            "it is for my-types ^2.0.0, and the dependency is ^1.2",
        ),
        ("one", "my_types::Name", LISTED, "its `version` is malformed"),
        ("1.0.0", "other::Name", LISTED, "its `path` is not that of a type in its `crate`"),
        (
            "1.0.0",
            "my_types::Name<{ run() }>",
            LISTED,
            "its `path` is not that of a type in its `crate`",
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (version, path, options, expected) in cases {
        let name = json!({ "type": "string", "x-rust-type": { "crate": "my-types", "version": version, "path": path } });
        write(
            folder.path(),
            "a.json",
            json!({ "type": "object", "properties": { "name": name } }).to_string(),
        );
        write(folder.path(), "options.toml", options);
        let said =
            run(folder.path(), "codegen --schemas a.json --module a.rs --config options.toml")
                .exits(0)
                .stderr;
        let code = fs_err::read_to_string(folder.path().join("a.rs")).unwrap();
        let is_generated = code.contains("pub name: Option<String>");
        assert!(if is_generated { &said } else { &code }.contains(expected), "{expected}: {said}");
    }
}

fn api(schema: &Value) -> String {
    listing(&support::generate(schema).unwrap().api())
}

#[test]
fn bounds_pick_the_integer_type_and_a_format_that_refuses_nothing_does_not() {
    let cases = [
        (json!({ "minimum": 0, "exclusiveMaximum": 65536 }), "    n: u16"),
        (json!({ "minimum": i32::MIN, "maximum": i32::MAX }), "    n: i32"),
        (json!({ "minimum": 0, "maximum": i32::MAX }), "fn get(self) -> i32"),
        (json!({ "minimum": -1, "maximum": 200 }), "fn get(self) -> i16"),
        (json!({ "minimum": 2 }), "fn get(self) -> u64"),
        (json!({ "format": "int32" }), "    n: Integer"),
    ];
    for (mut schema, line) in cases {
        schema["type"] = "integer".into();
        let api =
            api(&json!({ "type": "object", "required": ["n"], "properties": { "n": schema } }));
        assert!(api.contains(line), "{api}");
    }
}

#[test]
fn choices_within_a_choice_leave_no_numbered_variant() {
    let to = |name: &str| json!({ "$ref": format!("#/$defs/{name}") });
    let object = |key: &str| json!({ "type": "object", "required": [key], "properties": { key: { "type": "null" } } });
    let variants = |keyword: &str| {
        let groups = [["a", "b"], ["b", "c"]].map(|names| json!({ keyword: names.map(to) }));
        let defs = json!({ "a": object("a"), "b": object("b"), "c": object("c") });
        let api = api(&json!({ "title": "Root", keyword: groups, "$defs": defs }));
        let lines =
            api.lines().skip(1).map(str::trim).take_while(|it| it.starts_with(char::is_uppercase));
        lines.map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(variants("anyOf"), ["A(self::A)", "B(self::B)", "C(self::C)"]);
    assert_eq!(variants("oneOf"), ["AOrB(RootAOrB)", "BOrC(RootBOrC)"]);
}

#[test]
fn a_long_name_is_shortened_and_options_may_use_either() {
    const FULL: &str = "WarehouseInventoryRecordWithSupplierDetailsAndOpenOrdersDeliveryState";
    const SHORT: &str = "WarehouseInventoryRecordDetailsAndOpenOrdersDeliveryState";
    let record =
        json!({ "type": "object", "properties": { "deliveryState": { "enum": ["a", "b"] } } });
    let schema =
        json!({ "$defs": { "WarehouseInventoryRecordWithSupplierDetailsAndOpenOrders": record } });
    assert!(api(&schema).contains(&format!("enum {SHORT}\n")));
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.json", schema.to_string());
    for name in [FULL, SHORT] {
        write(folder.path(), "options.toml", format!("rename.{name} = 'State'"));
        run(folder.path(), "codegen --schemas a.json --module a.rs --config options.toml").exits(0);
        assert!(
            fs_err::read_to_string(folder.path().join("a.rs")).unwrap().contains("enum State {")
        );
    }
}
