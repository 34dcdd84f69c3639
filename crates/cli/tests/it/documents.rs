use serde_json::{Value, json};

use crate::support::{Home, REQUEST};

const VALIDATE: [&str; 3] = ["validate", "--schema", "task-request"];

#[test]
fn validate_says_where_a_document_is_wrong() {
    let home = Home::new("this is never read");
    let documents = [REQUEST, "{\n  \"prompt\": ,\n}", &REQUEST.replace("\"Hi\"", "\"\""), ""];
    let reports = documents.map(|text| {
        home.write("r.json", text);
        let as_text = home.run(&[&VALIDATE[..], &["r.json"]].concat(), "");
        let as_json = home.run(&[&VALIDATE[..], &["--json", "-"]].concat(), text);
        assert_eq!(as_json.status, as_text.status);
        format!("{as_text}--- json\n{}", as_json.stdout)
    });
    insta::assert_snapshot!(reports.join("\n"));
}

#[test]
fn lines_are_answered_one_by_one_past_bad_ones() {
    let input =
        [b"\xef\xbb\xbf", REQUEST.as_bytes(), b"\r\n{\r\n\r\n\xff\n", REQUEST.as_bytes()].concat();
    let answers = Home::new("")
        .run(&[&VALIDATE[..], &["--lines", "-"]].concat(), input)
        .expect(1)
        .documents();
    assert_eq!(
        answers.iter().map(|answer| &answer["valid"]).collect::<Vec<_>>(),
        [true, false, false, true]
    );
    assert_eq!(answers[0]["document"], serde_json::from_str::<Value>(REQUEST).unwrap());
}

#[test]
fn a_plan_with_no_candidate_is_still_a_plan() {
    let input = json!({"task": {"kind": "text_to_text"}, "constraints": {}, "preferences": {}, "providers": []});
    let home = Home::new("");
    assert_eq!(
        home.run(&["plan", "-"], input.to_string()).expect(0).documents()[0]["failureCode"],
        "capability_mismatch"
    );

    let answers =
        home.run(&["plan", "--lines", "-"], format!("[]\n{input}\n")).expect(1).documents();
    assert_eq!(
        (&answers[0]["details"]["code"], &answers[1]["candidates"]),
        (&json!("invalid_request"), &json!([]))
    );
}

#[test]
fn a_document_past_a_limit_is_refused_by_name() {
    let deep = REQUEST.replace(
        "\"Hi\"",
        &format!("\"Hi\", \"x\": {}{}", "[".repeat(100_000), "]".repeat(100_000)),
    );
    for (text, limit) in [(deep, "127"), (" ".repeat(17 << 20), "16 MiB")] {
        let ran = Home::new("").run(&["run", "-"], text).expect(1);
        assert!(ran.documents()[0]["message"].as_str().unwrap().contains(limit), "{ran}");
    }
}
