//! The `extract` task with providers that only chat: tracing, absence, escalation and its privacy.

use nearside_engine::contracts::{
    ErrorCode, Escalation, ExtractOutput, Locality, Privacy, ProviderType, TaskOutput, TaskResult,
    WarningCode,
};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_engine::{Engine, Error, Options};
use nearside_evidence::{Answer, Belief};
use serde_json::{Value, json};

use crate::support::{attempts, down, engine, stream};

const ORDER: &str = "Für Zoë Müller:\n2 × Monitor 27\" with\nstand, 1.284,50 Euro.\nDelivery on 3rd May 2024 at 14:30.";

fn says(id: &str, placement: ProviderType, json: Value) -> ScriptedProvider {
    ScriptedProvider::chat(id, placement).says(json.to_string())
}

fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

async fn run(
    options: Options,
    text: &str,
    schema: &Value,
    only: bool,
) -> Result<TaskResult, Error> {
    let mut request = options.extract_request(text, schema.as_object().unwrap().clone())?;
    request.extract.stated_only = Some(only);
    options.engine().run(request).await
}

fn output(result: TaskResult) -> ExtractOutput {
    let TaskOutput::Extraction(output) = result.output else { panic!("{result:?}") };
    output
}

/// Each field as its pointer, passage, doubt and provider.
fn fields(output: &ExtractOutput) -> Vec<String> {
    let describe = |field: &nearside_engine::contracts::FieldEvidence| {
        assert_eq!(field.doubtful, field.doubt.is_some());
        let span = field.span.as_ref().map_or("-", |span| &span.text);
        let doubt = field.doubt.map_or("sure", |doubt| doubt.as_str());
        format!("{} [{span}] {doubt} {}", field.pointer, field.provider_id)
    };
    output.fields.iter().map(describe).collect()
}

async fn traced(
    text: &str,
    schema: Value,
    answer: Value,
    only: bool,
) -> Result<ExtractOutput, Error> {
    let engine = engine(&[&says("a", ProviderType::Edge, answer)]);
    run(engine.options(), text, &schema, only).await.map(output)
}

#[tokio::test]
async fn a_value_arrives_as_the_text_has_it() {
    let text = json!({"type": "string"});
    let schema = object(
        json!({"name": text, "item": text, "count": {"type": "integer"}, "price": {"type": "number"},
            "when": {"type": "string", "format": "date-time"}, "urgent": {"type": "boolean"},
            "kind": {"enum": ["order", "refund"]}, "note": {"type": "string", "x-free": true},
            "phone": {"type": ["string", "null"]}, "fax": text}),
        &["name", "phone"],
    );
    let answer = json!({"name": "zoe muller", "item": "Monitor 27\" with stand", "count": 2, "price": 1284.5,
        "when": "2024-05-03T14:30:00Z", "urgent": false, "kind": "order", "note": "Two screens.", "phone": "N/A"});
    let found = traced(ORDER, schema, answer, true).await.unwrap();
    let expected = json!({"name": "Zoë Müller", "item": "Monitor 27\" with stand", "count": 2, "price": 1284.5,
        "when": "2024-05-03T14:30:00", "urgent": false, "kind": "order", "note": "Two screens.", "phone": null});
    assert_eq!(found.json, expected);
    assert_eq!(
        fields(&found),
        [
            "/name [Zoë Müller] sure a",
            "/item [Monitor 27\" with\nstand] sure a",
            "/count [2] sure a",
            "/price [1.284,50] sure a",
            "/when [3rd May 2024 at 14:30] sure a",
            "/urgent [-] sure a",
            "/kind [-] sure a",
            "/note [-] sure a",
            "/phone [-] sure a",
            "/fax [-] sure a",
        ]
    );
    for span in found.fields.iter().filter_map(|field| field.span.as_ref()) {
        let passage = ORDER.chars().take(span.end as usize).skip(span.start as usize);
        assert_eq!(String::from_iter(passage), span.text);
    }
}

#[tokio::test]
async fn what_the_text_lacks_is_doubtful_or_dropped_or_an_error() {
    let text = json!({"type": "string"});
    let schema = |required| {
        let office = object(json!({"street": text}), &["street"]);
        let properties = json!({"price": {"type": "number"}, "a/b": {"type": ["string", "null"]},
            "items": {"type": "array", "items": text}, "office": {"anyOf": [office, {"type": "null"}]}});
        object(properties, required)
    };
    let answer = json!({"price": 1.2845, "a/b": "Gatsby", "items": ["Mouse", "Monitor"], "office": {"street": "1 Main St"}});

    let kept = traced(ORDER, schema(&["price"]), answer.clone(), false).await.unwrap();
    assert_eq!(kept.json, answer);
    let doubts = [
        "/price [-] not_in_text a",
        "/a~1b [-] not_in_text a",
        "/items/0 [-] not_in_text a",
        "/items/1 [Monitor] sure a",
        "/office/street [-] not_in_text a",
    ];
    assert_eq!(fields(&kept), doubts);

    let dropped = traced(ORDER, schema(&[]), answer.clone(), true).await.unwrap();
    assert_eq!(dropped.json, json!({"a/b": null, "items": ["Monitor"], "office": null}));
    assert_eq!(fields(&dropped)[2], "/items/0 [Monitor] sure a");

    let error = traced(ORDER, schema(&["price"]), answer, true).await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::MissingField));
    assert_eq!(error.message(), "the text does not state `/price`, which the schema requires");
}

#[tokio::test]
async fn each_record_gets_the_passages_of_its_own_line_and_none_serves_twice() {
    let line = json!({"properties": {"count": {"type": "integer"}, "item": {"type": "string"}, "each": {"type": "number"}}});
    let schema = json!({"$defs": {"line": line}, "properties": {
        "lines": {"items": {"$ref": "#/$defs/line"}}, "total": {}, "city": {}, "state": {}}});
    let text = "Paid 4 in Graz\n1 tea 2\n1 bun 2\nTotal 4";
    let lines =
        json!([{"count": 1, "item": "tea", "each": 2}, {"count": 1, "item": "bun", "each": 2}]);
    let answer = json!({"lines": lines, "total": 4, "city": "Graz", "state": "Graz"});
    let found = traced(text, schema, answer, false).await.unwrap();
    let starts = found.fields.iter().map(|field| field.span.as_ref().unwrap().start);
    assert_eq!(Vec::from_iter(starts), [15, 17, 21, 23, 25, 29, 37, 10, 10]);
    assert_eq!(
        fields(&found)[7..],
        ["/city [Graz] shared_passage a", "/state [Graz] shared_passage a"]
    );
}

#[tokio::test]
async fn a_spelling_that_the_schema_forbids_leaves_the_value_doubtful() {
    let schema = object(json!({"name": {"type": "string", "pattern": "^[A-Z ]+$"}}), &["name"]);
    let found = traced(ORDER, schema, json!({"name": "ZOE MULLER"}), false).await.unwrap();
    assert_eq!(found.json, json!({"name": "ZOE MULLER"}));
    assert_eq!(fields(&found), ["/name [-] not_in_text a"]);
}

/// A provider that reads the extraction itself, and believes what it is told to.
struct Believer(Value, Vec<(&'static str, f64, bool)>);

#[async_trait]
impl Provider for Believer {
    fn declare(&self) -> Declaration {
        Declaration::text("small", ProviderType::Local).structured_output()
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        assert_eq!(attempt.extraction().unwrap().input.text, ORDER);
        let beliefs = (self.1.iter()).map(|&(pointer, confidence, is_missing)| {
            (pointer.to_owned(), Belief { confidence, is_missing })
        });
        attempt
            .extracted(Answer { json: self.0.clone(), beliefs: beliefs.collect(), unmeasured: 0.0 })
            .await;
        Ok(Completion::default())
    }
}

/// A provider that answers with the members that it is asked for, and remembers which those were.
struct Server(ProviderType, std::sync::Mutex<Vec<Vec<String>>>);

#[async_trait]
impl Provider for Server {
    fn declare(&self) -> Declaration {
        Declaration::text("large", self.0).structured_output()
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let schema = attempt.chat().unwrap().response_schema().unwrap();
        let keys = Vec::from_iter(schema["properties"].as_object().unwrap().keys().cloned());
        let known = json!({"name": "Müller", "item": "Monitor", "count": 2});
        attempt
            .text(Value::from_iter(keys.iter().map(|key| (key, known[key].clone()))).to_string())
            .await;
        self.1.lock().unwrap().push(keys);
        Ok(Completion::default())
    }
}

fn order() -> Value {
    let properties = json!({"name": {"type": "string"}, "item": {"type": "string"}, "count": {"type": "integer"}});
    object(properties, &["name", "item", "count"])
}

fn small(count: Value) -> Believer {
    let beliefs =
        vec![("/name", 0.97, false), ("/item", 0.4, false), ("/count", 0.99, count.is_null())];
    Believer(json!({"name": "Zoë Müller", "item": "stand", "count": count}), beliefs)
}

#[tokio::test]
async fn only_doubtful_fields_escalate_and_to_the_cloud_only_when_asked() {
    use Escalation::{Anywhere, Off};
    use ProviderType::{Cloud, Edge};
    let cases = [
        (Edge, None, None, true),
        (Edge, Some(Off), None, false),
        (Edge, None, Some(Privacy::LocalRequired), false),
        (Cloud, None, None, false),
        (Cloud, None, Some(Privacy::CloudAllowed), false),
        (Cloud, Some(Anywhere), None, true),
        (Cloud, Some(Anywhere), Some(Privacy::LocalRequired), false),
    ];
    for (placement, escalation, privacy, is_asked) in cases {
        let large = std::sync::Arc::new(Server(placement, Default::default()));
        let engine = Engine::builder().provider(small(json!(2))).provider(large.clone());
        let mut options = engine.build().unwrap().options();
        options = escalation.into_iter().fold(options, Options::escalation);
        options = privacy.into_iter().fold(options, Options::privacy);
        let result = run(options, ORDER, &order(), false).await.unwrap();
        let locality = result.provenance.as_ref().unwrap().locality;
        let item = if is_asked {
            "/item [Monitor] sure large"
        } else {
            "/item [stand] low_confidence small"
        };
        assert_eq!(
            fields(&output(result)),
            ["/name [Zoë Müller] sure small", item, "/count [2] sure small"]
        );
        assert_eq!(*large.1.lock().unwrap(), vec![["item"]; usize::from(is_asked)]);
        assert_eq!(locality != Locality::OnDevice, is_asked);
    }
}

#[tokio::test]
async fn a_gap_escalates_as_doubt_does_and_never_falls_back() {
    for (placement, expected) in [(ProviderType::Edge, Some(json!(2))), (ProviderType::Cloud, None)]
    {
        let large = std::sync::Arc::new(Server(placement, Default::default()));
        let engine = Engine::builder().provider(small(Value::Null)).provider(large.clone());
        match run(engine.build().unwrap().options(), ORDER, &order(), false).await {
            Ok(result) => assert_eq!(result.json().unwrap().get("count"), Some(&expected.unwrap())),
            Err(error) => {
                assert!(expected.is_none() && error.message().contains("`/count`"), "{error}");
                assert!(large.1.lock().unwrap().is_empty());
            }
        }
    }
}

#[tokio::test]
async fn a_failed_or_inventive_escalation_loses_nothing() {
    let broken = ScriptedProvider::chat("broken", ProviderType::Edge).plays([down()]);
    let liar = says("liar", ProviderType::Edge, json!({"item": "Keyboard"}));
    let engine = Engine::builder().provider(small(json!(2))).provider(broken).provider(liar);
    let result = run(engine.build().unwrap().options(), ORDER, &order(), false).await.unwrap();
    assert_eq!(attempts(result.provenance.as_ref().unwrap()).len(), 3);
    let warnings = result.warnings.iter().flatten().map(|warning| warning.code);
    assert_eq!(Vec::from_iter(warnings), [WarningCode::EscalationFailed]);
    assert_eq!(fields(&output(result))[1], "/item [stand] low_confidence small");
}

#[tokio::test]
async fn a_stream_shows_nothing_before_the_answer_is_traced() {
    let half =
        ScriptedProvider::chat("a", ProviderType::Local).plays([Step::text("{\"na"), down()]);
    let engine = engine(&[&half, &says("b", ProviderType::Edge, json!("Euro"))]);
    let schema = json!({"type": "string"}).as_object().unwrap().clone();
    let ended =
        stream(&engine, engine.options().extract_request(ORDER, schema).unwrap().into()).await;
    let TaskOutput::Extraction(output) = ended.output() else { panic!() };
    assert_eq!(fields(output), [" [Euro] sure b"]);
}

#[tokio::test]
async fn bad_requests_name_their_fault() {
    let engine = engine(&[&says("a", ProviderType::Local, json!({}))]);
    let long = "x".repeat((1 << 20) + 1);
    let cases = [
        (engine.options(), long.as_str(), order(), "/extract/text"),
        (engine.options(), "", json!({"type": 3}), "/extract/schema/type"),
        (
            engine.options().example("Tea", json!({"name": 1})),
            "",
            order(),
            "/extract/examples/0/json",
        ),
        (engine.options().min_confidence(2.0), "", order(), "/extract/minConfidence"),
    ];
    for (options, text, schema, path) in cases {
        let error = run(options, text, &schema, false).await.unwrap_err();
        assert!(error.is_invalid_request() && error.message().contains(path), "{error}");
    }
}
