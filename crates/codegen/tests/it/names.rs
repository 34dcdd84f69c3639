//! The names and shapes of generated types.

use nearside_codegen::unstable::{Generated, Input};
use serde_json::{Value, json};

use crate::support::{fixture, generate, listing, with_sorted_maps, workspace};

fn headings(schema: &Value) -> Vec<String> {
    listing(&generate(schema).unwrap().api())
        .lines()
        .filter(|it| !it.starts_with(' '))
        .map(str::to_owned)
        .collect()
}

#[test]
fn everyday_schemas_get_natural_shapes_and_their_listing_is_that_of_the_compiled_code() {
    for (name, folder, is_sorted) in [
        ("service", "service/schemas", false),
        ("shop", "shop", true),
        ("pipeline", "pipeline/pipeline.yaml", false),
    ] {
        let generated =
            Generated::new(Input::at(&fixture(folder)).unwrap(), &with_sorted_maps(is_sorted))
                .unwrap();
        assert!(generated.library_checks().is_empty());
        let compiled = listing(&generated.compiled_api(&workspace()).unwrap());
        insta::assert_snapshot!(name, compiled);
        assert_eq!(listing(&generated.api()), compiled);
    }
}

#[test]
fn a_type_is_named_for_what_it_is() {
    let object = |title: &str| json!({ "title": title, "type": "object", "properties": { "n": { "type": "null" } } });
    let either = json!({ "type": ["number", "string"] });
    let cases = [
        (object("The format of a bill of materials"), "struct A"),
        (object("Purchase order"), "struct PurchaseOrder"),
        (
            json!({ "$defs": { "property": object("Lightweight name-value pair") } }),
            "struct Property",
        ),
        (json!({ "type": "array", "items": object("Type") }), "struct AItem"),
        (json!({ "type": "array", "items": object("OrderLine") }), "struct OrderLine"),
        (json!({ "type": "array", "items": either }), "enum NumberOrString"),
        (json!({ "$defs": { "id": either, "token": either } }), "enum Token"),
        (json!({ "$defs": { "cursor": { "type": "string" } } }), "type Cursor"),
    ];
    for (schema, heading) in cases {
        assert!(headings(&schema).iter().any(|it| it == heading), "{:?}", headings(&schema));
    }
}

#[test]
fn names_stay_when_something_else_is_added_before_them() {
    let text = fs_err::read_to_string(fixture("service/schemas/service.json")).unwrap();
    let before: Value = text.parse().unwrap();
    let mut after = before.clone();
    // It has the same shapes and titles as what is there, and reaches into that first.
    let newcomer = json!({ "type": "object", "properties": {
        "a": { "$ref": "#/$defs/limits/properties/policy" },
        "b": { "type": ["number", "string"] },
        "c": before["$defs"]["limits"],
        "d": { "$ref": "#/$defs/stepOrReference" },
    } });
    after["properties"].as_object_mut().unwrap().shift_insert(
        0,
        "aardvark".to_owned(),
        json!({ "$ref": "#/$defs/aardvark" }),
    );
    after["$defs"].as_object_mut().unwrap().shift_insert(0, "aardvark".to_owned(), newcomer);
    let after = listing(&generate(&after).unwrap().api());
    let before = listing(&generate(&before).unwrap().api());
    let moved: Vec<_> =
        before.lines().filter(|line| !after.lines().any(|it| it == *line)).collect();
    assert_eq!(moved, [""; 0]);
}
