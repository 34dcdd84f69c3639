//! `extract` and `eval`, with a server that gives the answer which each document holds after `=>`.

use std::time::Duration;

use serde_json::json;

use crate::support::{Home, Server, finish};

const SCHEMA: &str = r#"{"type": "object", "required": ["shop"], "properties": {
    "shop": {"type": "string"}, "total": {"type": ["number", "null"]}}}"#;
const TO_CSV: [&str; 6] = ["extract", "--schema", "s.json", "in", "--out", "out.csv"];

fn home(server: &Server) -> Home {
    let home = Home::new(&format!("builtin = false\n{}", server.provider("a")));
    home.write("s.json", SCHEMA);
    home.write("in/a.txt", r#"Zoë's, 12.50 => {"shop": "Zoë's", "total": 12.5}"#);
    home.write("in/b.html", r#"<b>=Corner</b> => {"shop": "=Corner", "total": null}"#);
    home
}

fn written(home: &Home) -> String {
    std::fs::read_to_string(home.path("out.csv")).unwrap().replace('\\', "/")
}

#[test]
fn a_bad_document_is_named_and_the_rest_are_written() {
    let server = Server::repeats();
    let home = home(&server);
    home.write("in/ab.png", b"\x89PNG");
    // The escape keeps this name out of the text.
    home.write("in/c.txt", r#"Illegible => {"shop": "\u0041cme"}"#);
    let ran = home.run(&TO_CSV, "").expect(1);
    insta::assert_snapshot!(format!("{ran}--- out.csv\n{}", written(&home)).replace('\\', "/"));

    let ran = home.run(&["extract", "--schema", "s.json", "in/c.txt", "--evidence"], "").expect(0);
    let line = &ran.documents()[0];
    assert_eq!((&line["data"]["shop"], &line["doubtful"]), (&json!("Acme"), &json!(["/shop"])));
    assert_eq!(line["fields"][0]["doubt"], "not_in_text");
}

#[test]
fn standard_input_is_a_document_or_a_table() {
    let server = Server::repeats();
    let home = home(&server);
    let text = r#"=> {"shop": "Ada"}"#;
    for (input, flags, source) in [
        (text.to_owned(), &[][..], "-"),
        (json!({"text": text}).to_string(), &[], "-:1"),
        (format!("n;body\n1;\"{}\"", text.replace('"', "\"\"")), &["--column", "body"], "-:2"),
    ] {
        let ran = home.run(&[&["extract", "--schema", "s.json"], flags].concat(), input).expect(0);
        assert_eq!(
            ran.documents(),
            [json!({"source": source, "data": {"shop": "Ada"}, "doubtful": []})]
        );
    }
    assert_eq!(home.run(&["extract", "--show-text"], "<html><p>A<p>B").expect(0).stdout, "A\nB\n");
}

#[test]
fn a_pipe_goes_on_with_a_file_only_if_it_begins_as_before() {
    let server = Server::repeats();
    let home = home(&server);
    let [ada, bo] = ["Ada", "Bo"]
        .map(|shop| format!("{}\n", json!({"text": format!("=> {}", json!({"shop": shop}))})));
    let extract =
        |input: &str| home.run(&["extract", "--schema", "s.json", "-o", "out.csv"], input);
    extract(&ada).expect(0);
    assert!(extract(&bo).expect(2).stderr.contains("--overwrite"));
    extract(&(ada + &bo)).expect(0);
    assert!(
        written(&home).ends_with("\r\n'-:1,,Ada,,,,\r\n'-:2,,Bo,,,,\r\n"),
        "{}",
        written(&home)
    );
}

#[test]
fn instructions_and_examples_reach_the_model() {
    let server = Server::repeats();
    let home = home(&server);
    home.write("e.jsonl", r#"{"text": "At Bo's", "answer": {"shop": "Bo's"}}"#);
    let flags = ["--instructions", "Names only.", "--examples", "e.jsonl", "--min-confidence", "1"];
    let ran = home.run(&[&["extract", "--schema", "s.json", "in/a.txt"], &flags[..]].concat(), "");
    assert_eq!(ran.expect(0).documents()[0]["doubtful"], json!(["/shop", "/total"]));
    let messages = server.requests.recv().unwrap().1["messages"].to_string();
    assert!(messages.contains("Names only.") && messages.contains("At Bo's"), "{messages}");
}

#[test]
fn a_killed_run_goes_on_and_a_second_one_meanwhile_is_refused() {
    let server = Server::repeats();
    let home = home(&server);
    home.write("in/c.txt", "This gets no answer");
    let mut child = home.command(&[&TO_CSV[..], &["--jobs", "1"]].concat()).spawn().unwrap();
    assert_eq!(server.requests.iter().take(3).count(), 3);
    while !home.path("out.csv").exists() || written(&home).lines().count() < 3 {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(home.run(&TO_CSV, "").expect(2).stderr.contains("another run"));
    child.kill().unwrap();
    child.wait().unwrap();

    let before = written(&home);
    home.write("in/c.txt", r#"=> {"shop": "Cy"}"#);
    let ran = finish(home.command(&TO_CSV).spawn().unwrap()).expect(0);
    assert!(ran.stderr.contains("Kept an earlier run's rows for 2 documents"), "{ran}");
    assert_eq!(written(&home), before + "in/c.txt,Cy,,,,\r\n");
    assert_eq!(server.requests.try_iter().count(), 1);
}

#[test]
fn what_would_fail_for_every_document_fails_once_and_touches_nothing() {
    let server = Server::repeats();
    let home = home(&server);
    home.write("out.csv", "mine");
    home.write("bad.json", r#"{"type": "text"}"#);
    home.write("bad.jsonl", r#"{"text": "a", "answer": {"shop": 1}}"#);
    for (line, status, cause) in [
        ("extract --schema s.json in --out out.csv", 2, "--overwrite"),
        ("extract --schema s.json in --out in/a.txt --overwrite", 2, "one of the inputs"),
        (
            "extract --schema s.json in --out out.csv --overwrite --privacy local_required",
            1,
            "No provider",
        ),
        ("extract --schema bad.json in --out out.csv --overwrite", 2, "/extract/schema"),
        ("extract --schema s.json nowhere/*.pdf", 2, "no file to read at nowhere/*.pdf"),
        ("extract --schema s.json in --out a.xlsx", 2, ".csv"),
        ("extract --schema s.json in --format csv --rows shop", 2, "no list `shop`"),
        ("extract --schema s.json in --examples bad.jsonl", 2, "bad.jsonl:1: `/shop`"),
        ("eval --schema s.json bad.jsonl", 2, "bad.jsonl:1: `/shop`"),
        ("eval bad.jsonl", 2, "no `schema`"),
    ] {
        let ran = home.run(&line.split(' ').collect::<Vec<_>>(), "").expect(status);
        assert!(
            ran.stderr.contains(cause) && ran.stderr.matches("error:").count() == 1,
            "{line}: {ran}"
        );
    }
    assert_eq!(written(&home), "mine");
    assert!(!home.path(".out.csv.nearside").exists());
    assert!(server.requests.try_recv().is_err());
}

#[test]
fn eval_scores_each_field_and_each_threshold() {
    let server = Server::repeats();
    let home = home(&server);
    let labels = [
        json!({"file": "in/a.txt", "answer": {"shop": "ZOË'S", "total": 12.50}}),
        json!({"id": 7, "text": r#"=> {"shop": "\u0041cme", "total": 3}"#, "answer": {"shop": "Bo"}}),
        json!({"text": r#"=> {}"#, "answer": {"city": "Graz"}, "schema": {"properties": {"city": {"type": "string"}}}}),
    ];
    home.write("l.jsonl", labels.map(|label| label.to_string()).join("\n"));
    let eval = |flags: &[&str]| {
        home.run(&[&["eval", "--schema", "s.json", "l.jsonl"], flags].concat(), "")
    };
    insta::assert_snapshot!(eval(&["--verdicts", "v.jsonl"]).expect(0));

    let verdicts = std::fs::read_to_string(home.path("v.jsonl")).unwrap();
    let third: serde_json::Value = serde_json::from_str(verdicts.lines().nth(2).unwrap()).unwrap();
    assert_eq!([&third["id"], &third["verdict"], &third["found"]], ["7", "wrong", "Acme"]);
    let report = &eval(&["--json", "--exact", "--verdicts", "v.jsonl"]).expect(0).documents()[0];
    assert_eq!([&report["total"]["right"], &report["total"]["wrong"]], [1, 2]);
    eval(&["--verdicts", "l.jsonl"]).expect(2);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs script, for a terminal"]
fn at_a_terminal_one_document_is_shown_with_its_values_marked() {
    use crate::support::{NEARSIDE, run};
    let server = Server::repeats();
    let home = home(&server);
    home.write("t.txt", "Ada\u{1b}[2J => {\"shop\": \"Ada\"}");
    let line = format!("NO_COLOR=1 {NEARSIDE} extract --schema s.json t.txt 2>/dev/null");
    let shown =
        run(&mut home.program("script", &["-qec", &line, "/dev/null"]), "").expect(0).stdout;
    assert!(
        shown.starts_with(r#"Ada␛[2J => {"shop": "[Ada](shop)"}"#) && shown.contains("CONFIDENCE"),
        "{shown}"
    );
}
