//! Generated and compiled types give a schema's verdicts, and lose nothing.

use fastrand::Rng;
use nearside_codegen::unstable::{Group, Outcome, Test, read_groups, run_groups};
use nearside_codegen::{Draft, Options};
use serde_json::json;

use crate::random::{Random, seeds};
use crate::support::{fixture, generate, run, with_sorted_maps, workspace, write};

#[test]
fn everyday_schemas_are_exact_without_the_library() {
    let groups = read_groups(&fixture("cases")).unwrap();
    for (group, outcome) in groups.iter().zip(run_groups(&groups, Some(&workspace())).unwrap()) {
        let drafts = [
            (Draft::V4, jsonschema::Draft::Draft4),
            (Draft::V7, jsonschema::Draft::Draft7),
            (Draft::V2019, jsonschema::Draft::Draft201909),
        ];
        let draft = drafts
            .iter()
            .find(|(ours, _)| group.options.draft == Some(*ours))
            .map(|(_, theirs)| *theirs);
        let validator = jsonschema::options()
            .with_draft(draft.unwrap_or_default())
            .build(&group.schema)
            .unwrap();
        for test in &group.tests {
            assert_eq!(validator.is_valid(&test.data), test.valid, "the label of {}", test.data);
        }
        assert_eq!(outcome.to_string(), "exact, typed", "{}", group.description);
    }
}

#[test]
fn a_value_that_fits_two_branches_is_refused_where_the_library_checks_one() {
    let schema = json!({
        "oneOf": [{ "required": ["all"], "unevaluatedProperties": true }, { "required": ["a"], "properties": { "a": true } }],
        "unevaluatedProperties": false,
    });
    let tests = [
        (json!({ "all": 1, "b": 1 }), true),
        (json!({ "a": 1 }), true),
        (json!({ "all": 1, "a": 1 }), false),
    ];
    let tests = tests.map(|(data, valid)| Test { data, valid }).into();
    let group = Group { description: String::new(), schema, tests, options: Options::default() };
    let outcomes = run_groups(&[group], Some(&workspace())).unwrap();
    assert!(matches!(outcomes[..], [Outcome::Exact { .. }]), "{outcomes:?}");
}

#[test]
fn random_schemas_agree_with_the_jsonschema_crate() {
    let groups: Vec<_> = seeds().map(random_group).collect();
    let outcomes = groups.iter().zip(run_groups(&groups, Some(&workspace())).unwrap());
    let inexact = outcomes.filter(|(_, it)| !matches!(it, Outcome::Exact { .. }));
    let inexact: Vec<_> = inexact
        .map(|(group, it)| format!("{}: {it}\n{}", group.description, group.schema))
        .collect();
    assert!(inexact.is_empty(), "{}", inexact.join("\n\n"));

    let verdicts: Vec<_> =
        groups.iter().flat_map(|group| &group.tests).map(|test| test.valid).collect();
    let valid = verdicts.iter().filter(|valid| **valid).count();
    assert!(
        (verdicts.len() / 5..verdicts.len() * 4 / 5).contains(&valid),
        "{valid} of {}",
        verdicts.len()
    );
}

pub(crate) fn random_group(seed: u64) -> Group {
    let mut random = Random(Rng::with_seed(seed));
    let schema = random.root_schema();
    let samples = generate(&schema).map(|generated| generated.samples("a")).unwrap_or_default();
    let mut documents = random.0.choose_multiple(samples, 100);
    documents.extend((0..150).map(|_| random.document(2)));
    documents.extend(documents.clone().into_iter().map(|document| random.mutant(document)));
    let validator = jsonschema::draft202012::new(&schema).unwrap();
    let tests = documents.into_iter().map(|data| Test { valid: validator.is_valid(&data), data });
    let options = with_sorted_maps(seed.is_multiple_of(4));
    Group { description: format!("seed {seed}"), tests: tests.collect(), schema, options }
}

#[test]
fn the_command_counts_each_outcome_and_fails_on_a_wrong_one() {
    let group = |name, schema, valid| {
        let tests = json!([{ "data": [1], "valid": valid }]);
        json!({ "description": name, "schema": schema, "tests": tests })
    };
    let groups = json!([
        group("typed", json!({ "type": "array" }), true),
        group("checked", json!({ "contains": { "const": 2 } }), false),
        group("refused", json!({ "$ref": "other.json" }), true),
        group("mislabelled", json!({ "type": "string" }), true),
    ]);
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "four.json", groups.to_string());
    insta::assert_snapshot!(run(folder.path(), "suite four.json").exits(1).stdout);
}
