//! Options that can't be followed are errors that say why, and stored ones keep working.

use serde_json::json;

use crate::support::{fixture, run, write};

#[test]
fn a_wrong_option_is_named() {
    let cases = [
        ("derive = []", "unknown field `derive`"),
        ("api = 3", "must be 1 or 2"),
        ("draft = '5'", "expected 4, 6, 7"),
        ("[rename]\nLimts = 'Caps'", "no type is called that; the nearest is `Limits`"),
        ("[rename]\nLimits = 'Step'", "two types that are called `Step`"),
        ("[rename]\nLimits = 'A; fn b'", "is not a name for Rust code"),
        ("[rename]\n'Limits.gpus' = 'cores'", "has no such field or variant"),
        ("[rename]\n'Limits.cpus' = 'policy'", "a second `policy`"),
        ("[replace]\nLimits = 'u8; fn b() {}'", "is not the path of a Rust type"),
        ("[replace]\nService = 'crate::Mine'", "which is a whole file"),
        ("derives = ['Eq)] fn b() {} #[x(']", "is not the path of a derive"),
    ];
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "service.json",
        fs_err::read(fixture("service/schemas/service.json")).unwrap(),
    );
    for (options, cause) in cases {
        write(folder.path(), "options.toml", options);
        let error =
            run(folder.path(), "codegen --schemas service.json --out out --config options.toml")
                .exits(1)
                .stderr;
        assert!(error.contains(cause), "{error}");
        assert!(!folder.path().join("out").exists());
    }
}

#[test]
fn the_former_key_api_is_migrated() {
    let folder = tempfile::tempdir().unwrap();
    let object = |title| json!({ "title": title, "properties": { "a": { "type": "string" } }, "type": "object" });
    let definitions = json!({ "shop": object("Store"), "byte": { "type": "integer", "minimum": 0, "maximum": 255 } });
    let schema = json!({ "type": "array", "items": object("Card"), "$defs": definitions });
    write(folder.path(), "a.json", schema.to_string());
    let generate = |flags: &str, options: &str| {
        write(folder.path(), "options.toml", options);
        let command =
            format!("codegen --schemas a.json --module a.rs --config options.toml{flags}");
        let warns = run(folder.path(), &command).exits(0).stderr.contains("under `[rename]`");
        (fs_err::read_to_string(folder.path().join("a.rs")).unwrap(), warns)
    };
    const SHAPES: &str = "wide_integers = true\ngrowing_enums = true";
    let (kept, _) = generate("", SHAPES);
    assert_ne!(kept, generate("", "").0);
    assert_eq!(generate(" --api 2", "api = 2"), (kept, true));

    // Its other options go by the titles too.
    const RENAME: &str = "[rename]\n'Card.a' = 'number'";
    let (code, _) = generate(
        "",
        &format!(
            "sorted_maps = true\nprefer_titles = true\nmax_inline_bytes = 1000000\n{SHAPES}\n{RENAME}"
        ),
    );
    assert!(
        code.contains("struct Card {")
            && code.contains("struct Store {")
            && !code.contains("indexmap")
    );
    assert_eq!(generate("", &format!("api = 1\n{RENAME}")), (code.clone(), true));
    assert_eq!(generate(" --api 1", RENAME), (code, true));
}

#[test]
fn options_for_former_names_and_shapes_still_open() {
    let folder = tempfile::tempdir().unwrap();
    let long = "AnAddressToWhichParcelsAreSentWhenNobodyIsAtHomeToTakeThemInPerson";
    let needs = |key: &str| json!({ "type": "object", "required": [key], "properties": { key: { "type": "string" } } });
    let schema = json!({ "type": "object", "required": ["format"], "$defs": { long: needs("street") }, "properties": {
        "format": { "enum": ["parcel"] },
        "floor": { "type": "integer", "minimum": 0, "maximum": 255 },
        "to": { "anyOf": [{ "$ref": format!("#/$defs/{long}") }, needs("locker")] },
    } });
    write(folder.path(), "order.json", schema.to_string());
    let by_long_name = format!("'OrderTo.{long}' = 'Neighbour'");
    let cases = [
        ("OrderFormat = 'Kind'", "pub enum Kind", "only with `growing_enums = true`, so"),
        ("OrderFloor = 'Level'", "pub struct Level", "only with `wide_integers = true`, so"),
        ("OrderFloor = 'Level'\nOrderFormat = 'Kind'", "pub enum Kind", "= true` and `wide_"),
        ("'OrderTo.Variant2' = 'Box'", "Locker(", "has `OrderTo.Variant2`, which is skipped"),
        ("'OrderToVariant2.locker' = 'id'", "pub locker", "which is skipped"),
        (&by_long_name, "Neighbour(", ""),
    ];
    for (entries, expected, warning) in cases {
        write(folder.path(), "options.toml", format!("[rename]\n{entries}"));
        let flags = "--schemas order.json --config options.toml";
        let said = run(folder.path(), &format!("codegen {flags} --module a.rs")).exits(0).stderr;
        assert!(said.contains(warning) && said.contains("warning") != warning.is_empty(), "{said}");
        let code = fs_err::read_to_string(folder.path().join("a.rs")).unwrap();
        assert!(code.contains(expected), "{entries}");
        run(folder.path(), &format!("compat {flags} --base-dir order.json --deny-api-changes"))
            .exits(0);
    }
}

#[test]
fn an_option_may_name_a_type_that_the_base_of_a_comparison_lacks() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "old.json", "{}");
    write(
        folder.path(),
        "new.json",
        r#"{"$defs": {"size": {"enum": ["s", "m"]}, "id": {"type": "string"}}}"#,
    );
    let options = "rename = { Size = 'Fit', 'Size.s' = 'Small' }\nreplace.Id = 'String'\nderives_for.Size = ['Default']";
    write(folder.path(), "options.toml", options);
    run(folder.path(), "compat --config options.toml --base-dir old.json --schemas new.json")
        .exits(0);
    let reverse =
        run(folder.path(), "compat --config options.toml --base-dir new.json --schemas old.json");
    assert!(reverse.exits(1).stderr.contains("no type is called that"));
}
