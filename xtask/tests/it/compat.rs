//! Classing changes to small schemas, and the command.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};
use xtask::compat::{Class, compare};

use crate::random::{Random, seeds};
use crate::support::{Run, generate, write, xtask};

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
        (object(json!({ "a": text })), object(json!({})), Class::Additive),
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
        let report = compare(&generate(&old).unwrap(), &generate(&new).unwrap()).unwrap();
        assert_eq!(report.class(), class, "{old} to {new}\n{report}");
        assert_eq!(
            report.changes[0].lost.is_empty(),
            class != Class::Breaking,
            "{old} to {new}\n{report}"
        );
    }
}

#[test]
fn the_command_compares_with_a_revision_or_a_folder() {
    fn commit(folder: &Path) {
        for arguments in [
            "init -q",
            "add .",
            "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm step --allow-empty",
        ] {
            Run::of(Command::new("git").args(arguments.split(' ')).current_dir(folder)).exits(0);
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    commit(at);
    write(at, "v1/size.schema.json", r#"{"title": "Size", "enum": ["small", "large"]}"#);
    commit(at);
    assert!(
        xtask(at, "compat --schemas v1 --base HEAD~1").exits(0).stdout.contains("a new schema")
    );
    assert_eq!(xtask(at, "compat --schemas v1 --base HEAD").exits(0).stdout, "overall: none\n");
    assert!(
        xtask(at, "compat --schemas v1 --base nowhere")
            .exits(1)
            .stderr
            .contains("`nowhere` is not a commit")
    );

    write(at, "v1/size.schema.json", r#"{"title": "Size", "enum": ["small", "huge"]}"#);
    insta::assert_snapshot!(xtask(at, "compat --schemas v1 --base HEAD").exits(1).stdout);

    write(at, "old/a.schema.json", r#"{"type": "string", "pattern": "^(?=a)a$"}"#);
    write(at, "new/a.schema.json", r#"{"type": "string", "pattern": "^a$"}"#);
    let undecided = xtask(at, "compat --schemas new --base-dir old").exits(1).stdout;
    assert!(
        undecided.contains("undecided") && undecided.contains("changed: a.schema.json#/pattern"),
        "{undecided}"
    );
}

#[test]
fn no_document_contradicts_the_verdict_on_a_random_edit() {
    let mut classes = Vec::new();
    for seed in seeds() {
        let mut random = Random(Rng::with_seed(seed));
        let old = random.root_schema();
        let mut new = old.clone();
        random.edit(&mut new);
        let report = compare(&generate(&old).unwrap(), &generate(&new).unwrap()).unwrap();
        let Some(change) = report.changes.first() else { continue };
        classes.push(change.class);

        let [before, after] =
            [&old, &new].map(|schema| jsonschema::draft202012::new(schema).unwrap());
        let has_new_names = change.notes.iter().any(|note| note.starts_with("a new"));
        for document in (0..500).map(|_| random.document(2)) {
            let least = match (before.is_valid(&document), after.is_valid(&document)) {
                (true, false) if !has_new_names => Class::Undecided,
                (true, false) | (false, true) => Class::Additive,
                (true, true) | (false, false) => Class::None,
            };
            assert!(change.class >= least, "seed {seed}: {document}\n{old}\n{new}\n{report}");
        }
    }
    let count = |class| classes.iter().filter(|it| **it == class).count();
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
