use nearside::contracts::{Doubt, Fraction};
use nearside::extraction::{Labels, Matching, Report, Verdict};
use serde_json::{Value, json};

use super::support::{invoice, object, record};

fn labels(schema: &Value, answer: &Value) -> Labels {
    let line = json!({"text": "a", "answer": answer}).to_string();
    Labels::read(line.as_bytes(), "l.jsonl", Some(&object(schema))).unwrap()
}

/// The verdicts that are not on a field which both lack.
async fn verdicts(schema: &Value, label: Value, answer: Value) -> String {
    let judgements = labels(schema, &label).as_slice()[0]
        .judge(&record(schema, &answer).await, Matching::Lenient);
    let told = judgements.iter().filter(|it| !it.expected.is_null() || !it.found.is_null());
    told.map(|it| format!("{} {:?}", it.field, it.verdict)).collect::<Vec<_>>().join(", ")
}

#[tokio::test]
async fn nested_fields_are_judged_and_items_are_paired_by_likeness() {
    let line = |item, price| json!({"item": item, "price": price});
    for (label, answer, expected) in [
        (json!({"seller": {"name": "Ada"}}), json!({"seller": null}), "/seller/name Missed"),
        (json!({}), json!({"seller": {"name": "Ada"}}), "/seller/name Invented"),
        (json!({"tags": []}), json!({}), "/tags Right"),
        (
            json!({"tags": ["a", "b"]}),
            json!({"tags": ["b", "c", "a"]}),
            "/tags/* Right, /tags/* Invented, /tags/* Right",
        ),
        (
            json!({"lines": [line("Lamp", 1), line("Rug", 2)]}),
            json!({"lines": [line("Rug", 3)]}),
            "/lines/*/item Right, /lines/*/price Wrong, /lines/*/item Missed, /lines/*/price Missed",
        ),
        (json!({"source": "mail"}), json!("no object"), "/source Failed"),
    ] {
        assert_eq!(verdicts(&invoice(), label, answer).await, expected);
    }
}

#[tokio::test]
async fn spelling_is_forgiven_and_another_number_is_not() {
    let schema = json!({"type": ["string", "number"]});
    for (label, answer, expected) in [
        (json!("No. 5, High St."), json!("NO.5 HIGH ST"), " Right"),
        (json!(12), json!(12.0), " Right"),
        (json!("12.50"), json!("1250"), " Wrong"),
        (json!("-5"), json!("5"), " Wrong"),
        (json!("Zoë"), json!("Zoe"), " Wrong"),
    ] {
        assert_eq!(verdicts(&schema, label, answer).await, expected);
    }
}

#[tokio::test]
async fn a_threshold_lets_through_what_is_sure_enough_and_in_the_text() {
    let schema = json!({"type": "array", "items": {"type": "integer"}});
    let mut record = record(&schema, &json!([1, 2, 3])).await;
    let beliefs = [(0.95, None), (0.5, Some(Doubt::LowConfidence)), (0.9, Some(Doubt::NotInText))];
    for (field, (confidence, doubt)) in
        record.outcome.as_mut().unwrap().fields.iter_mut().zip(beliefs)
    {
        (field.confidence, field.doubt, field.doubtful) =
            (Fraction::new(confidence).unwrap(), doubt, doubt.is_some());
    }
    let judgements =
        labels(&schema, &json!([1, 7, 3])).as_slice()[0].judge(&record, Matching::Exact);
    assert_eq!((judgements[1].verdict, judgements[1].confidence), (Verdict::Wrong, Some(0.5)));
    let mut report = Report::default();
    report.add(&judgements);
    let passed = |at| {
        report
            .thresholds
            .iter()
            .find(|it| it.min_confidence == at)
            .map(|it| (it.tally.count, it.tally.right))
    };
    assert_eq!([0.5, 0.6, 0.99].map(passed), [Some((2, 1)), Some((1, 1)), Some((0, 0))]);
    assert_eq!((report.total.right, report.not_doubtful.count, report.right_documents), (2, 1, 0));
}

#[test]
fn every_faulty_label_is_named_with_its_line() {
    let lines = r#"{"text": "a", "answer": {"lines": [{"price": "9"}]}}
        {"text": "a", "answer": {"seller": {"nmae": "Ada"}}}

        {"text": "a", "label": {}}
        {"answer": {}}
        {"text": " ", "answer": {}}
        {"text": "a", "answer": "3 May", "schema": {"type": "string", "format": "date"}}
        {"text": "a", "answer": "10:30:00", "schema": {"type": "string", "format": "time"}}
        {"text": "a", "answer": 1, "schema": {"type": "text"}}
        {"text"#;
    let error = Labels::read(lines.as_bytes(), "l.jsonl", Some(&object(&invoice()))).unwrap_err();
    insta::assert_snapshot!(error);
}
