//! Judging the operations of an OpenAPI document.

use fastrand::Rng;
use nearside_codegen::compat::{Class, Direction, Report};
use serde_json::{Value, json};

use crate::compat::{compare, failures};
use crate::random::{Random, seeds};
use crate::support::generate;

const LIST: &str = "/paths/~1books/get";
const ADD: &str = "/paths/~1books/post";
const BOOK: &str = "/components/schemas/Book/properties";

fn to(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

fn content(schema: Value) -> Value {
    json!({ "description": "", "content": { "application/json": { "schema": schema } } })
}

fn parameter(name: &str, place: &str, schema: Value) -> Value {
    json!({ "name": name, "in": place, "required": place == "path", "schema": schema })
}

/// `Book` travels both ways, `Query` only to the API, and `Page` only from it.
fn library() -> Value {
    let text = json!({ "type": "string" });
    let mut page = content(to("Page"));
    page["headers"] = json!({ "ETag": { "required": true, "schema": text } });
    json!({
        "openapi": "3.0.3",
        "servers": [{ "url": "https://example.com/v1" }],
        "paths": {
            "/books": {
                "get": {
                    "parameters": [
                        parameter("limit", "query", json!({ "type": "integer", "maximum": 50 })),
                        parameter("tags", "query", json!({ "type": "array", "items": text })),
                        parameter("X-Trace", "header", text.clone()),
                    ],
                    "responses": { "200": page, "404": { "description": "" } },
                },
                "post": { "requestBody": content(to("Book")), "responses": { "201": content(to("Book")) } },
            },
            "/books/{id}": {
                "parameters": [parameter("id", "path", text.clone())],
                "delete": { "security": [{ "token": ["write"] }], "responses": { "default": content(text.clone()) } },
            },
            "/search": { "post": { "requestBody": content(to("Query")), "responses": {} } },
        },
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": {
                "Book": { "type": "object", "required": ["id", "title"], "properties": {
                    "id": { "type": "string", "readOnly": true },
                    "title": text,
                    "pin": { "type": "string", "writeOnly": true },
                } },
                "Query": { "type": "object", "properties": { "sort": { "enum": ["new", "old"] }, "words": text } },
                "Page": { "type": "object", "required": ["books"], "properties": {
                    "books": { "type": "array", "items": to("Book") },
                    "state": { "enum": ["more", "done"] },
                    "next": text,
                } },
                "Spare": { "type": "integer" },
            },
        },
    })
}

/// Sets what is at each pointer, or with null removes it.
fn edited(mut document: Value, edits: &[(String, Value)]) -> Value {
    for (pointer, value) in edits {
        let (holder, key) = pointer.rsplit_once('/').unwrap();
        let key = key.replace("~1", "/");
        match (document.pointer_mut(holder).expect(pointer), value) {
            (Value::Array(items), Value::Null) => drop(items.remove(key.parse().unwrap())),
            (Value::Array(items), _) => items.insert(key.parse().unwrap(), value.clone()),
            (object, Value::Null) => {
                drop(object.as_object_mut().unwrap().remove(&key).expect(pointer))
            }
            (object, _) => object[key] = value.clone(),
        }
    }
    document
}

/// The ids of the breaks, without the file's name and the way to a component.
fn breaks(report: &Report) -> String {
    let ids = failures(report).join("; ");
    assert_eq!(
        report.class,
        if ids.is_empty() { report.class.min(Class::Additive) } else { Class::Breaking },
        "{report}"
    );
    ids.replace("a.schema.json", "").replace("#/components/schemas/", "").trim().to_owned()
}

/// Each row is `pointer`, the value to put there, and the breaks.
#[track_caller]
fn check(old: &Value, rows: Vec<(String, Value, &str)>) {
    let wrong = rows.into_iter().filter_map(|(pointer, value, expected)| {
        let report = compare(
            old,
            &edited(old.clone(), &[(pointer.clone(), value.clone())]),
            Direction::Backward,
        );
        let found = breaks(&report);
        (found != expected)
            .then(|| format!("{pointer} = {value}: `{found}`, not `{expected}`\n{report}"))
    });
    assert_eq!(wrong.collect::<String>(), "");
}

#[test]
fn what_an_operation_loses_or_newly_requires_is_a_break() {
    let (text, gone) = (json!({ "type": "string" }), Value::Null);
    let mut needed = parameter("shelf", "query", text.clone());
    needed["required"] = json!(true);
    let remove = "/paths/~1books~1{id}/delete";
    check(
        &library(),
        vec![
            ("/paths/~1search".into(), gone.clone(), "POST /search"),
            (ADD.into(), gone.clone(), "POST /books"),
            ("/paths/~1loans".into(), json!({ "get": { "responses": {} } }), ""),
            (format!("{LIST}/parameters/0"), gone.clone(), "GET /books request query limit"),
            (format!("{LIST}/parameters/0"), parameter("shelf", "query", text.clone()), ""),
            (format!("{LIST}/parameters/0"), needed, "GET /books request query shelf required"),
            (
                format!("{LIST}/parameters/2/required"),
                json!(true),
                "GET /books request header X-Trace required",
            ),
            (format!("{LIST}/parameters/2/name"), json!("x-trace"), ""),
            (format!("{LIST}/parameters/0/in"), json!("cookie"), "GET /books request query limit"),
            (
                format!("{LIST}/parameters/0/schema/maximum"),
                json!(20),
                "#/paths/~1books/get/parameters/0/schema/maximum",
            ),
            (format!("{LIST}/parameters/0/schema/maximum"), json!(90), ""),
            (format!("{LIST}/parameters/0/explode"), json!(false), ""),
            (
                format!("{LIST}/parameters/1/explode"),
                json!(false),
                "GET /books request query tags style",
            ),
            (
                format!("{LIST}/parameters/2/content"),
                content(text.clone())["content"].clone(),
                "GET /books request header X-Trace style",
            ),
            (format!("{LIST}/responses/404"), gone.clone(), "GET /books response 404"),
            (format!("{LIST}/responses/429"), content(text.clone()), ""),
            (
                format!("{LIST}/responses/200/headers/ETag"),
                gone.clone(),
                "GET /books response 200 header ETag",
            ),
            (
                format!("{LIST}/responses/200/headers/ETag/required"),
                json!(false),
                "GET /books response 200 header ETag required",
            ),
            (
                format!("{LIST}/responses/200/content"),
                gone.clone(),
                "GET /books response 200 application/json",
            ),
            (format!("{ADD}/requestBody"), gone.clone(), "POST /books request"),
            (format!("{ADD}/requestBody/required"), json!(true), "POST /books request required"),
            (
                format!("{ADD}/requestBody/content"),
                json!({ "text/csv": {} }),
                "POST /books request application/json",
            ),
            (
                format!("{ADD}/requestBody/content"),
                json!({ "application/*": { "schema": to("Book") } }),
                "",
            ),
            (format!("{ADD}/requestBody/content/text~1csv"), json!({}), ""),
            (
                format!("{remove}/responses/409"),
                content(json!({ "type": "integer" })),
                "#/paths/~1books~1{id}/delete/responses/default/content/application~1json/schema/type via #/paths/~1books~1{id}/delete/responses/default/content/application~1json/schema",
            ),
            (format!("{ADD}/security"), json!([{ "token": [] }]), "POST /books security"),
            (format!("{ADD}/security"), json!([{ "token": [] }, {}]), ""),
            (format!("{remove}/security/0/token/1"), json!("admin"), "DELETE /books/{id} security"),
            (format!("{remove}/security"), gone, ""),
            (
                "/components/securitySchemes/token/scheme".into(),
                json!("basic"),
                "DELETE /books/{id} security",
            ),
            ("/servers/0/url".into(), json!("https://example.com/v2"), "servers"),
            ("/servers/0/url".into(), json!("https://api.example.com/v1/"), ""),
        ],
    );
}

#[test]
fn requests_are_judged_backward_and_responses_forward() {
    let [query, page] = ["Query", "Page"].map(|it| format!("/components/schemas/{it}"));
    let gone = Value::Null;
    check(
        &library(),
        vec![
            (format!("{query}/properties/sort/enum/0"), json!("best"), ""),
            (format!("{query}/properties/sort/enum/0"), gone.clone(), "Query/properties/sort/enum"),
            (format!("{query}/required"), json!(["words"]), "Query/required words"),
            (format!("{query}/properties/words/nullable"), json!(true), ""),
            (format!("{query}/properties/words"), gone.clone(), "Query/properties/words"),
            (format!("{page}/properties/state/enum/0"), json!("cut"), "Page/properties/state/enum"),
            (format!("{page}/properties/state/enum/0"), gone.clone(), ""),
            (format!("{page}/required/1"), json!("next"), ""),
            (format!("{page}/required"), gone.clone(), "Page/required books"),
            (format!("{page}/properties/next/nullable"), json!(true), "Page/properties/next/type"),
            (format!("{page}/properties/next"), gone.clone(), "Page/properties/next"),
            (format!("{page}/properties/total"), json!({ "type": "integer" }), ""),
            (format!("{BOOK}/title/maxLength"), json!(3), "Book/properties/title/maxLength"),
            (format!("{BOOK}/title/nullable"), json!(true), "Book/properties/title/type"),
            ("/components/schemas/Spare/maximum".into(), json!(3), "Spare/maximum"),
            ("/components/schemas/Spare".into(), gone, "Spare"),
        ],
    );
}

#[test]
fn a_member_that_is_not_sent_does_not_count() {
    check(
        &library(),
        vec![
            (format!("{BOOK}/id/maxLength"), json!(3), ""),
            (format!("{BOOK}/id/nullable"), json!(true), "Book/properties/id/type"),
            (format!("{BOOK}/id/readOnly"), json!(false), "Book/required id"),
            (format!("{BOOK}/pin/nullable"), json!(true), ""),
            (format!("{BOOK}/pin/maxLength"), json!(3), "Book/properties/pin/maxLength"),
            (format!("{BOOK}/title/readOnly"), json!(true), "Book/properties/title"),
            (format!("{BOOK}/title/writeOnly"), json!(true), "Book/properties/title"),
        ],
    );
    let stamped = [
        (format!("{BOOK}/added"), json!({ "type": "string", "readOnly": true })),
        ("/components/schemas/Book/required/0".to_owned(), json!("added")),
    ];
    assert_eq!(breaks(&compare(&library(), &edited(library(), &stamped), Direction::Backward)), "");
}

#[test]
fn writing_the_same_operations_another_way_changes_nothing() {
    let old = library();
    let mut text =
        old.to_string().replace("{id}", "{isbn}").replace(r#""name":"id""#, r#""name":"isbn""#);
    text = text.replace("schemas/Book", "schemas/Volume").replace(r#""Book":"#, r#""Volume":"#);
    let mut new: Value = text.replace("token", "jwt").parse().unwrap();
    new.pointer_mut(&format!("{LIST}/parameters")).unwrap().as_array_mut().unwrap().reverse();
    let body = new.pointer(&format!("{ADD}/requestBody")).unwrap().clone();
    let query = new["components"]["schemas"]["Query"].clone();
    let new = edited(
        new,
        &[
            ("/components/requestBodies".into(), json!({ "New": body })),
            (format!("{ADD}/requestBody"), json!({ "$ref": "#/components/requestBodies/New" })),
            ("/paths/~1search/post/requestBody".into(), content(query)),
            ("/components/schemas/Query".into(), Value::Null),
        ],
    );
    let report = compare(&old, &new, Direction::Full);
    assert_eq!(report.class, Class::None, "{report}");
}

#[test]
fn a_webhook_is_judged_the_other_way_round() {
    let hook = json!({ "post": { "requestBody": content(json!({ "enum": ["lent", "back"] })), "responses": {} } });
    let old = json!({ "openapi": "3.1.0", "webhooks": { "loan": hook } });
    let values = "/webhooks/loan/post/requestBody/content/application~1json/schema/enum";
    let id = format!("#{values}");
    check(
        &old,
        vec![
            (format!("{values}/0"), json!("lost"), &id),
            (format!("{values}/0"), Value::Null, ""),
            ("/webhooks/loan".into(), Value::Null, "POST loan"),
        ],
    );
}

#[test]
fn swagger_has_operations_too() {
    let field = |name: &str| json!({ "name": name, "in": "formData", "type": "string" });
    let post = json!({ "parameters": [field("title"), field("author")], "responses": { "200": { "description": "", "schema": { "type": "string" } } } });
    let old =
        json!({ "swagger": "2.0", "basePath": "/v1", "paths": { "/books": { "post": post } } });
    for (pointer, value) in [
        (format!("{ADD}/parameters/0/required"), json!(true)),
        (format!("{ADD}/parameters/0/name"), json!("name")),
        (format!("{ADD}/parameters/0"), Value::Null),
        (format!("{ADD}/responses/200/schema/x-nullable"), json!(true)),
        ("/basePath".to_owned(), json!("/v2")),
    ] {
        let report =
            compare(&old, &edited(old.clone(), &[(pointer.clone(), value)]), Direction::Backward);
        assert_eq!(report.class, Class::Breaking, "{pointer}\n{report}");
    }
}

/// An API that only takes, or only sends, an `Item`.
fn shelf(is_request: bool, schemas: Value) -> Value {
    let post = if is_request {
        json!({ "requestBody": content(to("Item")), "responses": {} })
    } else {
        json!({ "responses": { "200": content(to("Item")) } })
    };
    json!({ "openapi": "3.1.0", "paths": { "/items": { "post": post } }, "components": { "schemas": schemas } })
}

/// Whether a change breaks a request, and whether it breaks a response.
fn breaks_each_way(old: &Value, new: &Value) -> [bool; 2] {
    [true, false].map(|is_request| {
        let report = compare(
            &shelf(is_request, old.clone()),
            &shelf(is_request, new.clone()),
            Direction::Backward,
        );
        println!("{report}");
        !breaks(&report).is_empty()
    })
}

#[test]
fn readers_pick_a_branch_by_its_discriminator() {
    // `variants` has the name and the tag of each. With `is_fixed`, the schemas list their tags too.
    let union = |property: &str, variants: &[(&str, &str)], is_fixed: bool| {
        let mapping: Value = variants
            .iter()
            .filter(|it| !it.1.is_empty())
            .map(|(name, tag)| (*tag, to(name)["$ref"].clone()))
            .collect();
        let branches: Vec<_> = variants.iter().map(|(name, _)| to(name)).collect();
        let mut schemas = json!({ "Item": { "oneOf": branches, "discriminator": { "propertyName": property, "mapping": mapping } } });
        for (name, _) in variants {
            let kind = if is_fixed {
                json!({ "const": name.to_lowercase() })
            } else {
                json!({ "type": "string" })
            };
            schemas[*name] =
                json!({ "type": "object", "required": ["kind"], "properties": { "kind": kind } });
        }
        schemas
    };
    let (map, disc, film) = (("Map", "map"), ("Disc", "disc"), ("Film", "film"));
    for is_fixed in [false, true] {
        let old = union("kind", &[map, disc], is_fixed);
        for (property, variants, expected) in [
            ("kind", &[disc, map][..], [false, false]),
            ("kind", &[map, disc, film], [false, true]),
            ("kind", &[map], [true, false]),
            ("kind", &[map, ("Disc", "record")], [true, true]),
            ("kind", &[("Map", "disc"), ("Disc", "map")], [true, true]),
            ("sort", &[map, disc], [true, true]),
        ] {
            assert_eq!(
                breaks_each_way(&old, &union(property, variants, is_fixed)),
                expected,
                "{variants:?}, {is_fixed}"
            );
        }
        // Without a mapping, a name is a tag, unless the schema has one of its own.
        let [before, after] =
            ["Disc", "DISC"].map(|name| union("kind", &[("Map", ""), (name, "")], is_fixed));
        assert_eq!(breaks_each_way(&before, &after), [!is_fixed; 2]);
    }
}

#[test]
fn a_parent_with_a_discriminator_stands_for_its_heirs() {
    let family = |heirs: &[(&str, u8)]| {
        let mut schemas = json!({ "Item": { "type": "object", "required": ["kind"], "properties": { "kind": { "type": "string" } }, "discriminator": { "propertyName": "kind" } } });
        for (name, most) in heirs {
            schemas[*name] = json!({ "allOf": [to("Item"), { "properties": { "size": { "type": "integer", "maximum": most } } }] });
        }
        schemas
    };
    let old = family(&[("Map", 5), ("Disc", 5)]);
    assert_eq!(breaks_each_way(&old, &family(&[("Map", 9), ("Disc", 5)])), [false, true]);
    assert_eq!(breaks_each_way(&old, &family(&[("Map", 3), ("Disc", 5)])), [true, false]);
    assert_eq!(breaks_each_way(&old, &family(&[("Map", 5)])), [true, false]);

    let some_heirs = |names: &[&str]| {
        let all = family(&[("Map", 5), ("Disc", 5), ("Film", 5)]).to_string();
        let mut schemas: Value = all.replace("Item", "Thing").parse().unwrap();
        schemas["Item"] = json!({ "oneOf": names.iter().map(|it| to(it)).collect::<Value>() });
        schemas
    };
    let (two, three) = (some_heirs(&["Map", "Disc"]), some_heirs(&["Map", "Disc", "Film"]));
    assert_eq!(breaks_each_way(&two, &three), [false, true]);
}

#[test]
fn a_random_edit_that_breaks_a_schema_breaks_the_operation_that_uses_it() {
    let mut count = 0;
    for seed in seeds().take(30) {
        let mut random = Random(Rng::with_seed(seed));
        let old = random.root_schema();
        let mut new = old.clone();
        random.edit(&mut new);
        if generate(&new).is_err() {
            continue;
        }
        let plain = compare(&old, &new, Direction::Full);
        let root = plain.changes.iter().find(|it| it.schema == "a.schema.json");
        let shown = [
            root.is_some_and(|it| !it.lost.is_empty()),
            root.is_some_and(|it| !it.unreadable.is_empty()),
        ];
        for is_request in [true, false].into_iter().zip(shown).filter(|it| it.1).map(|it| it.0) {
            let [before, after] = [&old, &new].map(|schema| {
                let text = schema
                    .to_string()
                    .replace(r##""$ref":"#"##, r##""$ref":"#/components/schemas/Item"##);
                shelf(is_request, json!({ "Item": text.parse::<Value>().unwrap() }))
            });
            let report = compare(&before, &after, Direction::Backward);
            assert_eq!(report.class, Class::Breaking, "seed {seed}\n{old}\n{new}\n{report}");
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn a_changed_encoding_is_never_a_pass() {
    let form = |members: &[&str], encoding: Value| {
        let members = members.iter().map(|it| ((*it).to_owned(), json!({ "type": "string" })));
        let schema = json!({ "type": "object", "properties": serde_json::Map::from_iter(members) });
        let content = json!({ "multipart/form-data": { "schema": schema, "encoding": encoding } });
        edited(library(), &[(format!("{ADD}/requestBody/content"), content)])
    };
    let [png, jpeg] = ["image/png", "image/jpeg"].map(|it| json!({ "contentType": it }));
    let old = form(&["cover", "title"], json!({ "cover": png }));
    for (members, encoding, class) in [
        (&["cover", "title"][..], json!({ "cover": jpeg }), Class::Undecided),
        (&["cover", "title"], json!({}), Class::Undecided),
        (&["cover", "title"], json!({ "cover": png, "title": png }), Class::Undecided),
        (&["cover", "title", "back"], json!({ "cover": png, "back": png }), Class::Additive),
    ] {
        let report = compare(&old, &form(members, encoding), Direction::Backward);
        assert_eq!(report.class, class, "{report}");
        let reason = "`multipart/form-data` has another `encoding`, which was not compared";
        assert_eq!(report.to_string().contains(reason), class == Class::Undecided, "{report}");
    }
}

#[test]
fn the_items_of_a_stream_are_judged_as_a_body_is() {
    let stream = json!({ "application/jsonl": { "itemSchema": { "enum": ["due", "late"] } } });
    let old = edited(library(), &[(format!("{LIST}/responses/200/content"), stream)]);
    let values = format!("{LIST}/responses/200/content/application~1jsonl/itemSchema/enum");
    let id = format!("#{values}");
    check(
        &old,
        vec![(format!("{values}/0"), json!("lost"), &id), (format!("{values}/0"), Value::Null, "")],
    );
}
