//! Classing changes to small schemas.

use fastrand::Rng;
use nearside_codegen::compat::{Class, Direction, Level, Policy, Report};
use nearside_codegen::unstable::compare_generated;
use serde_json::{Value, json};

use crate::random::{Random, seeds};
use crate::support::generate;

pub(crate) fn compare(old: &Value, new: &Value, direction: Direction) -> Report {
    let mut policy = Policy::default();
    policy.direction = direction;
    compare_generated(&generate(old).unwrap(), &generate(new).unwrap(), &policy, false).unwrap()
}

/// The ids of what fails the check.
pub(crate) fn failures(report: &Report) -> Vec<&str> {
    let failing = report.findings.iter().filter(|it| it.level <= Level::Undecided);
    failing.filter_map(|it| it.id.as_deref()).collect()
}

#[test]
fn small_changes_are_classed_by_their_effect() {
    let object = |properties: Value| json!({ "type": "object", "properties": properties });
    let text = json!({ "type": "string" });
    let tree = |name: Value| {
        object(json!({ "name": name, "kids": { "type": "array", "items": { "$ref": "#" } } }))
    };
    let cases = [
        (
            json!({ "type": "integer", "minimum": 1 }),
            json!({ "type": "integer", "exclusiveMinimum": 0 }),
            Class::None,
        ),
        (
            json!({ "enum": ["a", "b"] }),
            json!({ "oneOf": [{ "const": "b" }, { "const": "a" }] }),
            Class::None,
        ),
        (json!({ "enum": ["a"] }), text.clone(), Class::Additive),
        (object(json!({})), object(json!({ "a": text })), Class::Additive),
        (tree(json!({ "type": "integer" })), tree(json!({ "type": "number" })), Class::Additive),
        (tree(json!({ "type": "number" })), tree(json!({ "type": "integer" })), Class::Breaking),
        (object(json!({})), object(json!({ "a": false })), Class::Breaking),
        (
            object(json!({})),
            json!({ "type": "object", "additionalProperties": false }),
            Class::Breaking,
        ),
        (
            json!({ "type": "array" }),
            json!({ "type": "array", "uniqueItems": true }),
            Class::Breaking,
        ),
        (json!({ "type": "array" }), json!({ "type": "array", "maxItems": 40 }), Class::Breaking),
        (json!({ "type": ["string", "null"] }), text.clone(), Class::Breaking),
        (
            json!({ "pattern": "^[a-z]{3}-\\d+$" }),
            json!({ "pattern": "^[a-z]{3}-\\d$" }),
            Class::Breaking,
        ),
        (
            json!({ "type": "string", "pattern": "^(?=a)a$" }),
            json!({ "type": "string", "pattern": "^a$" }),
            Class::Undecided,
        ),
    ];
    for (old, new, class) in cases {
        let report = compare(&old, &new, Direction::Backward);
        assert_eq!(report.class, class, "{old} to {new}\n{report}");
        assert_eq!(
            report.changes[0].lost.is_empty(),
            class != Class::Breaking,
            "{old} to {new}\n{report}"
        );
    }
}

#[test]
fn each_break_is_listed_once_at_the_definition_that_changed() {
    let to = |name: &str| json!({ "$ref": format!("#/$defs/{name}") });
    let object = |properties: Value| json!({ "type": "object", "properties": properties });
    let old = json!({ "$defs": {
        "pair": object(json!({ "name": { "type": "string", "format": "hostname" } })),
        "part": object(json!({ "version": { "type": "string" }, "pair": to("pair"), "parts": { "type": "array", "items": to("part") } })),
        "choice": { "oneOf": [{ "type": "object", "required": ["a"] }, { "type": "array", "items": to("part") }] },
        "short": { "type": "string", "maxLength": 1024 },
        "gone": { "const": 1 },
    } });
    let mut new = old.clone();
    let definitions = &mut new["$defs"];
    definitions["pair"]["additionalProperties"] = json!(false);
    definitions["pair"]["properties"]["name"] = json!({ "type": "string", "default": "x" });
    definitions["part"]["properties"]["version"] = to("short");
    definitions["choice"]["oneOf"][1]["maxItems"] = json!(2);
    definitions.as_object_mut().unwrap().remove("gone");
    insta::assert_snapshot!(compare(&old, &new, Direction::Backward));
}

#[test]
fn a_wider_definition_breaks_those_that_exclude_it() {
    let schema = |user: &Value, most| json!({ "items": user, "$defs": { "small": { "type": "integer", "maximum": most } } });
    let small = json!({ "$ref": "#/$defs/small" });
    for user in [
        json!({ "not": small }),
        json!({ "oneOf": [small, { "type": "integer", "minimum": 6 }] }),
        json!({ "if": small, "then": { "multipleOf": 2 } }),
    ] {
        assert_eq!(
            compare(&schema(&user, 5), &schema(&user, 7), Direction::Backward).class,
            Class::Breaking,
            "{user}"
        );
    }
}

#[test]
fn a_member_that_becomes_a_required_constant_is_two_breaks() {
    let old = json!({ "type": "object", "properties": { "size": { "enum": ["s", "l"] } } });
    let new = json!({ "type": "object", "required": ["size"], "properties": { "size": { "enum": ["s"] } } });
    let report = compare(&old, &new, Direction::Backward);
    assert_eq!(
        failures(&report),
        ["a.schema.json#/properties/size/enum", "a.schema.json#/required size"]
    );
}

#[test]
fn a_change_of_step_is_decided() {
    let number = |step: f64| json!({ "type": "number", "multipleOf": step });
    let with = |step: f64, more: Value| {
        let mut schema = number(step);
        schema.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        schema
    };
    let priced = |step: f64, required: &[&str]| json!({ "type": "object", "required": required, "properties": { "price": number(step) } });
    let whole = || json!({ "type": "integer" });
    let cases = [
        (number(6.0), number(0.75), [Class::Additive, Class::Breaking]),
        (number(0.3), number(0.1), [Class::Additive, Class::Breaking]),
        (number(0.05), number(0.01), [Class::Additive, Class::Breaking]),
        (number(1e-7), number(1e-9), [Class::Additive, Class::Breaking]),
        (number(0.25), number(0.1), [Class::Breaking, Class::Breaking]),
        (number(2.5), number(4.0), [Class::Breaking, Class::Breaking]),
        (number(0.01), json!({ "type": "number" }), [Class::Additive, Class::Breaking]),
        (whole(), number(0.125), [Class::Additive, Class::Breaking]),
        (whole(), with(0.5, whole()), [Class::None, Class::None]),
        (with(1.5, whole()), with(3.0, whole()), [Class::None, Class::None]),
        (
            with(0.07, json!({ "minimum": 500 })),
            with(0.14, json!({ "minimum": 500 })),
            [Class::Breaking, Class::Additive],
        ),
        (
            with(0.3, json!({ "minimum": 0.5, "maximum": 0.7 })),
            with(0.2, json!({ "minimum": 0.5, "maximum": 0.7 })),
            [Class::None, Class::None],
        ),
        (
            priced(0.3, &["price"]),
            priced(0.3, &["price", "tax"]),
            [Class::Breaking, Class::Additive],
        ),
    ];
    for (old, new, classes) in cases {
        for (direction, class) in [Direction::Backward, Direction::Forward].into_iter().zip(classes)
        {
            let report = compare(&old, &new, direction);
            assert_eq!(report.class, class, "{old} to {new}, {direction:?}\n{report}");
        }
    }
}

#[test]
fn a_definition_that_is_only_renamed_breaks_nothing() {
    let schema = |[tree, leaf]: [&str; 2], most: u8| {
        let to = |name: &str| json!({ "$ref": format!("#/$defs/{name}") });
        json!({ "$defs": {
            "garden": { "type": "array", "items": { "anyOf": [to(tree), { "type": "null" }] } },
            tree: { "type": "object", "properties": { "twigs": { "type": "array", "items": to(tree) }, "age": { "maximum": most } } },
            leaf: { "enum": ["oval", "lobed"] },
        } })
    };
    let old = schema(["tree", "leaf"], 5);
    let renamed = compare(&old, &schema(["plant", "shape"], 5), Direction::Full);
    assert_eq!(renamed.class, Class::None, "{renamed}");
    let notes: Vec<_> = renamed.findings.iter().map(|it| it.message()).collect();
    assert_eq!(notes, ["`tree` is now called `plant`", "`leaf` is now called `shape`"]);
    assert!(!renamed.api.is_empty());

    let narrowed = compare(&old, &schema(["plant", "leaf"], 4), Direction::Backward);
    assert_eq!(failures(&narrowed), ["a.schema.json#/$defs/plant/properties/age/maximum"]);
    let mut replaced = schema(["tree", "shape"], 5);
    replaced["$defs"]["shape"] = json!({ "enum": ["round"] });
    assert_eq!(
        failures(&compare(&old, &replaced, Direction::Backward)),
        ["a.schema.json#/$defs/leaf"]
    );
}

#[test]
fn a_member_that_an_open_object_drops_is_lost_to_its_readers() {
    let text = json!({ "type": "string" });
    let object = |keys: &[&str]| {
        let properties: Value = keys.iter().map(|key| (*key, text.clone())).collect();
        json!({ "type": "object", "properties": properties })
    };
    let lost = |old: &Value, new: &Value| {
        let [backward, forward] =
            [Direction::Backward, Direction::Forward].map(|it| compare(old, new, it));
        assert_eq!(failures(&backward), failures(&forward), "{backward}{forward}");
        failures(&backward).join(" ").replace("a.schema.json#", "")
    };
    assert_eq!(lost(&object(&["a", "b"]), &object(&["a"])), "/properties/b");
    assert_eq!(lost(&object(&["a"]), &json!({ "type": "object" })), "/properties/a");
    let untyped = compare(&json!({ "properties": { "a": text } }), &json!({}), Direction::Backward);
    assert_eq!(failures(&untyped), ["a.schema.json#/properties/a"]);
    let renamed = compare(&object(&["colour"]), &object(&["color"]), Direction::Backward);
    assert!(renamed.findings[0].message().contains("renamed to `color`"), "{renamed}");

    let heirs = |base: Value| {
        let heir = |key| json!({ "allOf": [{ "$ref": "#/$defs/base" }, object(&[key])] });
        json!({ "$defs": { "base": base, "one": heir("x"), "two": heir("y") } })
    };
    assert_eq!(
        lost(&heirs(object(&["a", "b"])), &heirs(object(&["a"]))),
        "/$defs/base/properties/b"
    );
    let mut nested = object(&["a"]);
    nested["properties"]["b"] = object(&["c", "d"]);
    assert_eq!(lost(&nested, &object(&["a"])), "/properties/b");
    // These still name every member.
    let results = |keys: &[&str]| json!({ "anyOf": [{ "type": "object" }, object(keys)] });
    assert_eq!(
        failures(&compare(&results(&["a"]), &results(&["a", "b"]), Direction::Backward)),
        [""; 0]
    );
    assert_eq!(
        lost(&object(&["a", "b"]), &json!({ "allOf": [object(&["a"]), object(&["b"])] })),
        ""
    );
    let either = |one: &[&str], other: &[&str]| json!({ "anyOf": [object(one), object(other)] });
    assert_eq!(lost(&either(&["a"], &["a", "b"]), &either(&["a", "b"], &["a"])), "");
}

#[test]
fn entries_that_were_written_for_an_earlier_release_still_accept() {
    let member = |key: &str| json!({ "type": "object", "required": [key], "properties": { key: { "type": "string" } } });
    let defined = |name: &str, most: u8| json!({ "$defs": { "list": { "items": { "$ref": format!("#/$defs/{name}") } }, name: { "type": "integer", "maximum": most } } });
    let cases = [
        (member("a"), member("b"), Direction::Backward, "a.schema.json#/required b"),
        (member("a"), json!({ "type": "object" }), Direction::Forward, "a.schema.json#/required a"),
        (defined("old", 9), defined("new", 5), Direction::Backward, "a.schema.json#/$defs/old"),
        (
            json!({ "multipleOf": 0.01 }),
            json!({ "multipleOf": 0.1 }),
            Direction::Backward,
            "a.schema.json",
        ),
    ];
    for (old, new, direction, entry) in cases {
        let mut policy = Policy::default();
        (policy.direction, policy.accepted) = (direction, vec![entry.to_owned()]);
        let [old, new] = [old, new].map(|it| generate(&it).unwrap());
        let report = compare_generated(&old, &new, &policy, false).unwrap();
        assert_eq!((report.class, &report.unused), (Class::Additive, &vec![]), "{report}");
    }
}

#[test]
fn a_direction_says_which_way_a_change_breaks() {
    let [few, many] = [json!({ "enum": [1] }), json!({ "enum": [1, 2] })];
    let classes = |old, new| {
        [Direction::Backward, Direction::Forward, Direction::Full]
            .map(|it| compare(old, new, it).class)
    };
    assert_eq!(classes(&few, &many), [Class::Additive, Class::Breaking, Class::Breaking]);
    assert_eq!(classes(&many, &few), [Class::Breaking, Class::Additive, Class::Breaking]);
}

#[test]
fn no_document_contradicts_the_verdict_on_a_random_edit() {
    let mut classes = Vec::new();
    for seed in seeds().flat_map(|seed| 3 * seed..3 * seed + 3) {
        let mut random = Random(Rng::with_seed(seed));
        let old = random.root_schema();
        let mut new = old.clone();
        random.edit(&mut new);
        // An edit may take away what a reference names.
        let Ok(generated) = generate(&new) else { continue };
        let [backward, forward] =
            [Direction::Backward, Direction::Forward].map(|it| compare(&old, &new, it));
        classes.push(backward.class);

        let mut documents = [generated.samples("a"), generate(&old).unwrap().samples("a")].concat();
        documents = random.0.choose_multiple(documents, 300);
        documents.extend((0..400).map(|_| random.document(2)));
        documents.extend(documents.clone().into_iter().map(|document| random.mutant(document)));
        let notes = backward
            .changes
            .iter()
            .flat_map(|change| &change.notes)
            .filter(|note| note.starts_with("a new"));
        let new_names: Vec<_> =
            notes.flat_map(|note| note.split('`').skip(1).step_by(2).last()).collect();
        let [before, after] =
            [&old, &new].map(|schema| jsonschema::draft202012::new(schema).unwrap());
        for document in documents {
            let text = document.to_string();
            let (report, least) = match (before.is_valid(&document), after.is_valid(&document)) {
                (true, false) if new_names.iter().any(|name| text.contains(name)) => {
                    (&backward, Class::Additive)
                }
                (true, false) => (&backward, Class::Undecided),
                (false, true) => (&forward, Class::Undecided),
                (true, true) | (false, false) => continue,
            };
            assert!(report.class >= least, "seed {seed}: {document}\n{old}\n{new}\n{report}");
        }
    }
    let count = |class| classes.iter().filter(|it| **it == class).count();
    println!(
        "{:?}",
        [Class::None, Class::Additive, Class::Undecided, Class::Breaking].map(|it| (it, count(it)))
    );
    assert!(
        [Class::None, Class::Additive, Class::Breaking].map(count).iter().all(|count| *count > 0)
    );
    assert!(
        count(Class::Undecided) <= classes.len() / 10,
        "{} of {}",
        count(Class::Undecided),
        classes.len()
    );
}

#[test]
fn lists_in_a_one_of_are_told_apart_by_their_items() {
    let item = |keys: &[&str]| {
        let members = keys.iter().map(|it| ((*it).to_owned(), json!({ "type": "string" })));
        let members = serde_json::Map::from_iter(members);
        // So many types are more than the jsonschema crate is asked about.
        let mut item = json!({ "type": "object", "required": [keys[0]], "properties": members, "additionalProperties": false });
        for number in 0..30 {
            item["properties"][format!("m{number}")] = json!({ "enum": [number, "none"] });
        }
        item
    };
    let choice = |least: u8, keys: &[&str]| {
        let one = json!({ "type": "array", "prefixItems": [item(keys)], "items": false, "minItems": least });
        json!({ "oneOf": [{ "type": "array", "items": item(&["id"]) }, one] })
    };
    let old = choice(1, &["text"]);
    let report = compare(&old, &choice(1, &["text", "note"]), Direction::Backward);
    assert_eq!(report.class, Class::Additive, "{report}");
    // An empty list now fits both branches.
    let report = compare(&old, &choice(0, &["text", "note"]), Direction::Backward);
    assert_eq!(report.class, Class::Breaking, "{report}");
}

#[test]
fn only_a_listed_value_is_a_new_enum_value() {
    let old = json!({ "enum": ["small", "large"] });
    let says = |new: Value| compare(&old, &new, Direction::Backward).to_string();
    assert!(says(json!({ "enum": ["small", "large", "huge"] })).contains("1 new enum value"));
    let opened = says(json!({ "type": "string" }));
    assert!(!opened.contains("enum value") && opened.contains("overall: additive"), "{opened}");
}
