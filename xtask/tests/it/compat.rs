//! Classing changes to the real contracts.

use std::collections::BTreeMap;

use nearside_codegen::compat::{Class, Policy, Report};
use nearside_codegen::unstable::{Generated, Source, compare_generated};
use serde_json::{Value, json};

const REQUEST: &str = "task-request.schema.json";
const EVENT: &str = "stream-event.schema.json";

/// The contracts, as JSON that a test can edit.
#[derive(Clone)]
struct Contracts(BTreeMap<String, Value>);

impl Contracts {
    fn at(&mut self, file: &str, pointer: &str) -> &mut Value {
        self.0.get_mut(file).unwrap().pointer_mut(pointer).expect(pointer)
    }

    fn push(&mut self, file: &str, pointer: &str, item: Value) {
        self.at(file, pointer).as_array_mut().unwrap().push(item);
    }

    fn generate(self) -> Generated {
        let sources =
            self.0.into_iter().map(|(file, json)| Source { file, text: json.to_string() });
        Generated::new(sources.collect::<Vec<_>>(), &xtask::options().unwrap()).unwrap()
    }
}

fn after(edit: impl FnOnce(&mut Contracts)) -> Report {
    let sources = Source::read_folder(&xtask::workspace_root().join("schemas")).unwrap();
    let old =
        Contracts(sources.into_iter().map(|it| (it.file, it.text.parse().unwrap())).collect());
    let mut new = old.clone();
    edit(&mut new);
    compare_generated(&old.generate(), &new.generate(), &Policy::default(), false).unwrap()
}

/// Asserts a break of `file`, shown by a document that `keyword` refuses at `pointer`.
#[track_caller]
fn assert_breaks(report: &Report, file: &str, keyword: &str, pointer: &str) {
    let change = report.changes.iter().find(|change| change.schema == file).expect(file);
    assert_eq!(change.class, Class::Breaking, "{report}");
    let locations: Vec<_> =
        change.lost.iter().map(|it| (it.location.to_string(), &*it.pointer)).collect();
    assert_eq!(locations, [(keyword.to_owned(), pointer)], "{report}");
}

#[test]
fn a_description_changes_nothing() {
    let report = after(|it| it.at(REQUEST, "/properties/prompt")["description"] = json!("Words."));
    assert_eq!(report.to_string(), "task-request.schema.json: none\noverall: none\n");
}

#[test]
fn an_optional_field_is_additive() {
    let report = after(|it| {
        it.at(REQUEST, "/properties/generation/properties")["loudness"] =
            json!({ "type": "integer" })
    });
    let expected = "Additions:\n  1 new field: GenerationOptions (loudness)\ntask-request.schema.json: additive\noverall: additive\n";
    assert_eq!(report.to_string(), expected);
}

#[test]
fn a_field_can_be_new_in_one_variant_and_old_in_another() {
    let report = after(|it| {
        it.at(EVENT, "/$defs/content/properties")["task"] = json!({ "type": "integer" })
    });
    assert_eq!(report.class, Class::Additive, "{report}");
}

#[test]
fn a_task_kind_is_additive_but_old_readers_refuse_it() {
    let report = after(|it| {
        it.push(REQUEST, "/properties/task/properties/kind/enum", json!("text_to_scent"));
        it.at(REQUEST, "/properties")["scent"] = json!({ "type": "object", "required": ["note"] });
        it.push(REQUEST, "/allOf/0/then/not/anyOf", json!({ "required": ["scent"] }));
        let test = json!({ "properties": { "task": { "properties": { "kind": { "const": "text_to_scent" } } } } });
        it.push(
            REQUEST,
            "/allOf",
            json!({ "if": test, "then": { "required": ["scent", "delivery"] } }),
        );
    });
    assert_eq!((report.class, &report.api), (Class::Additive, &vec![]), "{report}");
    assert_eq!(report.changes[0].unreadable[0].pointer, "/task/kind", "{report}");
}

#[test]
fn an_event_type_is_additive_and_old_readers_keep_it() {
    let report = after(|it| {
        let events = it.at(EVENT, "/oneOf").as_array_mut().unwrap();
        let mut event = events[0].clone();
        (event["title"], event["properties"]["type"]) =
            (json!("ThoughtEvent"), json!({ "const": "thought" }));
        events.last_mut().unwrap()["properties"]["type"]["not"]["enum"]
            .as_array_mut()
            .unwrap()
            .push(json!("thought"));
        events.insert(0, event);
    });
    assert_eq!((report.class, &report.api), (Class::Additive, &vec![]), "{report}");
    assert!(!report.to_string().contains("old readers"), "{report}");
}

#[test]
fn a_required_field_breaks_documents_and_the_api() {
    let report = after(|it| it.push(REQUEST, "/required", json!("requestId")));
    assert_breaks(&report, REQUEST, "task-request.schema.json#/required", "");
    let field = "changed in TextRequest: `request_id: Option<NonEmptyString>` is now `request_id: NonEmptyString`";
    assert!(report.api.iter().any(|change| change == field), "{report}");
}

#[test]
fn a_required_field_with_a_new_name_breaks() {
    let report = after(|it| {
        it.at(REQUEST, "/properties")["tenant"] = json!({ "type": "string" });
        it.push(REQUEST, "/required", json!("tenant"));
    });
    assert_breaks(&report, REQUEST, "task-request.schema.json#/required", "");
}

#[test]
fn a_then_that_gains_a_requirement_breaks() {
    let report = after(|it| it.push(REQUEST, "/allOf/1/then/required", json!("modelProfile")));
    assert_breaks(&report, REQUEST, "task-request.schema.json#/allOf/1/then/required", "");
    assert_eq!(report.changes[0].lost[0].document["task"]["kind"], "text_to_speech");
}

#[test]
fn a_tighter_bound_breaks() {
    let bound = "/properties/generation/properties/temperature/maximum";
    let report = after(|it| *it.at(REQUEST, bound) = json!(1.5));
    assert_breaks(&report, REQUEST, &format!("{REQUEST}#{bound}"), "/generation/temperature");

    let report = after(|it| it.at(REQUEST, "/properties/prompt")["maxLength"] = json!(300));
    assert_breaks(
        &report,
        REQUEST,
        "task-request.schema.json#/properties/prompt/maxLength",
        "/prompt",
    );
}

#[test]
fn a_removed_enum_value_breaks_every_schema_that_refers_to_it() {
    let (file, values) = ("provider-dynamic-capabilities.schema.json", "/$defs/voiceGender/enum");
    let report = after(|it| *it.at(file, values) = json!(["female", "male"]));
    assert_breaks(&report, &format!("{file}#/$defs/voiceGender"), &format!("{file}#{values}"), "");
    assert_eq!(report.changes.iter().map(|change| change.lost.len()).sum::<usize>(), 1, "{report}");
    for user in [REQUEST, EVENT] {
        assert!(
            report
                .to_string()
                .contains(&format!("{user}: breaking\n  through {file}#/$defs/voiceGender\n")),
            "{report}"
        );
    }
    assert_eq!(report.api, ["removed from VoiceGender: `Neutral`"]);
}

#[test]
fn a_removed_schema_breaks() {
    let report = after(|it| drop(it.0.remove("stream-run.schema.json")));
    assert_eq!(report.class, Class::Breaking);
    assert_eq!(report.api, ["removed: struct StreamRunHandle"]);
}
