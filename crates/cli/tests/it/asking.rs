//! `ask` with a schema or a route of its own, and `chat`.

use serde_json::json;

use crate::support::{Home, Server, finish, run};

const SCHEMA: &str =
    r#"{"type": "object", "properties": {"z": {"type": "integer"}, "a": {}}, "required": ["z"]}"#;

fn home(config: &str) -> Home {
    let home = Home::new(config);
    home.write("schema.json", format!("\u{feff}{SCHEMA}\r\n"));
    home
}

#[test]
fn with_a_schema_only_json_that_fits_is_printed() {
    let (wrong, right) = (Server::says(r#"{"z": "1"}"#), Server::says("{\"z\": 1,\n \"a\": 2}"));
    let home = home(&format!("builtin = false\n{}{}", wrong.provider("a"), right.provider("b")));
    let ask = |more: &[&str]| {
        home.run(&[&["ask", "Count.", "--schema", "schema.json"], more].concat(), "")
    };

    assert_eq!(ask(&[]).expect(0).stdout, "{\"z\":1,\"a\":2}\n");
    let sent = right.requests.recv().unwrap().1;
    assert_eq!(
        sent["response_format"]["json_schema"]["schema"].to_string(),
        SCHEMA.replace(' ', "")
    );

    let misfit = ask(&["--provider", "a"]).expect(1);
    assert!(misfit.stdout.is_empty() && misfit.stderr.contains("at /z"), "{misfit}");
    assert_eq!(
        ask(&["--json"]).expect(0).documents()[0]["output"]["json"],
        json!({"z": 1, "a": 2})
    );
    assert_eq!(
        ask(&["--json", "--cloud", "forbidden"]).expect(1).documents()[0]["errorClass"],
        "CapabilityMismatch"
    );
}

#[test]
fn a_wrong_schema_or_route_is_wrong_usage() {
    let home = home(&Server::fails().provider("a"));
    let cases = [
        ("{\"type\": ", &[][..], "schema.json: "),
        ("[]", &[], "a JSON Schema is an object"),
        (r#"{"name": "string"}"#, &[], "no keyword of JSON Schema"),
        (r#"{"title": "string", "description": "string"}"#, &[], "no keyword of JSON Schema"),
        (r#"{"name": "a", "schema": {"city": "string"}}"#, &[], "no keyword of JSON Schema"),
        (r#"{"$defs": {"a": {"type": "string"}}}"#, &[], "no keyword of JSON Schema"),
        (r#"{"type": "text"}"#, &[], "not valid JSON Schema"),
        (
            SCHEMA,
            &["--provider", "b"],
            "the providers are local-text, neural-speech, system-speech, local-embed, local-rerank, local-transcribe, a",
        ),
        (SCHEMA, &["--provider", "a", "--model", "x/y"], "only a `local-text` provider"),
    ];
    for (schema, flags, cause) in cases {
        home.write("schema.json", schema);
        let ran =
            home.run(&[&["ask", "Hi", "--schema", "schema.json"], flags].concat(), "").expect(2);
        assert!(ran.stdout.is_empty() && ran.stderr.contains(cause), "{cause}: {ran}");
    }
}

#[test]
fn ask_takes_the_route_that_explain_names() {
    let (cloud, hub) = (Server::says("Hello."), Server::fails());
    let home = home(&format!("cache_dir = \"cache\"\n{}", cloud.provider("a")));
    let ask = |more: &[&str]| {
        let mut command = home.command(&[&["ask", "Hi"], more].concat());
        run(command.env("HF_ENDPOINT", &hub.url).env_remove("NEARSIDE_CACHE"), "")
    };
    assert_eq!(ask(&["--explain", "--json"]).expect(0).documents()[0]["selectedProviderId"], "a");
    assert!(cloud.requests.try_recv().is_err());
    assert_eq!(ask(&[]).expect(0).stdout, "Hello.\n");
    assert!(hub.requests.try_recv().is_err() && !home.path("cache").exists());

    // A model that is asked for by name is not replaced by the cloud.
    let absent = ask(&["--model", "./absent"]).expect(1);
    assert!(absent.stderr.contains("absent") && cloud.requests.try_iter().count() == 1, "{absent}");
}

#[test]
fn tools_in_a_text_request_are_not_dropped_without_a_word() {
    let home = home(&format!("builtin = false\n{}", Server::says("Hi").provider("a")));
    let request = json!({"schemaVersion": "1.0", "task": {"kind": "text_to_text"}, "prompt": "Hi", "tools": []});
    let ran = home.run(&["run", "-"], request.to_string()).expect(0);
    assert!(
        ran.stderr
            .contains("`/tools` is unknown, and has no effect; that belongs in a `chat` task"),
        "{ran}"
    );
}

#[test]
fn a_schema_is_taken_out_of_an_apis_wrapper() {
    let server = Server::says(r#"{"z": 1}"#);
    let home = home(&format!("builtin = false\n{}", server.provider("a")));
    let schema: serde_json::Value = SCHEMA.parse().unwrap();
    let named =
        json!({"name": "count", "description": "A count.", "strict": true, "schema": schema});
    let nested = json!({"type": "json_schema", "json_schema": named});
    let function = json!({"name": "count", "description": "A count.", "parameters": schema});
    for wrapper in [
        json!({"response_format": nested}),
        json!({"text": {"format": {"type": "json_schema", "description": "A count.", "schema": schema}}}),
        json!({"type": "function", "function": function}),
        nested,
        named,
    ] {
        home.write("schema.json", wrapper.to_string());
        home.run(&["ask", "Count.", "--schema", "schema.json"], "").expect(0);
        let sent = server.requests.try_iter().last().unwrap().1;
        assert_eq!(sent["response_format"]["json_schema"]["schema"], schema, "{wrapper}");
        assert!(sent.to_string().contains("A count."), "{wrapper}");
    }
    for own in
        [json!({}), json!({"description": "Anything."}), json!({"required": ["z"], "schema": {}})]
    {
        home.write("schema.json", own.to_string());
        home.run(&["ask", "Count.", "--schema", "schema.json"], "").expect(0);
        let sent = server.requests.try_iter().last().unwrap().1;
        assert_eq!(sent["response_format"]["json_schema"]["schema"], own);
    }
}

#[cfg(unix)]
#[test]
fn a_prompt_whose_text_is_missing_is_not_asked() {
    use std::process::Stdio;

    let server = Server::says("Made up");
    let home = home(&format!("builtin = false\n{}", server.provider("a")));
    home.write("empty.txt", "");
    let ask =
        |prompt, stdin: Stdio| finish(home.command(&["ask", prompt]).stdin(stdin).spawn().unwrap());
    for refused in [
        ask("Summarise it.", std::fs::File::open(home.path("empty.txt")).unwrap().into()),
        ask("Summarise this:", Stdio::piped()),
        home.run(&["ask", "Summarise it."], "\u{feff} \r\n"),
    ] {
        assert!(refused.expect(2).stderr.contains("standard input is empty"));
    }
    assert!(server.requests.try_recv().is_err());
    assert!(!ask("Name three fruits:", Stdio::null()).expect(0).stderr.contains("empty"));
    assert!(ask("Hi", Stdio::piped()).expect(0).stderr.contains("gets only the prompt"));
}

#[test]
fn an_answer_that_is_not_whole_fails_and_keeps_its_text() {
    let half = [json!({"content": "{\"z\": "})];
    let refusal = [json!({"refusal": "I can't."})];
    for (deltas, reason, flags, status, shown) in [
        (&half, "content_filter", &[][..], 1, "{\"z\": "),
        (&half, "content_filter", &["--json"], 1, "finishReason"),
        (&half, "length", &["--max-tokens", "3"], 0, "cut off"),
        (&half, "length", &["--max-tokens", "3", "--schema", "schema.json"], 1, "wrote: {\"z\": "),
        (&refusal, "stop", &["--schema", "schema.json"], 1, "wrote: I can't."),
    ] {
        let home =
            home(&format!("builtin = false\n{}", Server::sends(deltas, reason).provider("a")));
        let ran = home.run(&[&["ask", "Hi"], flags].concat(), "").expect(status);
        assert!(ran.to_string().contains(shown), "{ran}");
        assert_eq!(ran.stdout.is_empty(), flags.contains(&"--schema"), "{ran}");
    }
}

#[test]
fn under_local_preferred_the_cloud_answers_only_once_the_download_has_failed() {
    let (cloud, hub) = (Server::says(r#"{"z": 1}"#), Server::says("no model"));
    let home = home(&format!(
        "cache_dir = \"cache\"\ndefaults.privacy = \"local_preferred\"\n{}",
        cloud.provider("a")
    ));
    let ask = |more: &[&str]| {
        let mut command = home.command(&[&["ask", "Hi"], more].concat());
        run(command.env("HF_ENDPOINT", &hub.url).env_remove("NEARSIDE_CACHE"), "").expect(0).stderr
    };
    assert!(ask(&["--explain"]).contains("first downloads what local-text needs"));
    for flags in [&[][..], &["--schema", "schema.json"], &["--timeout-ms", "60000"]] {
        let told = ask(flags);
        assert!(told.contains("Downloading") && told.contains("Answered in the cloud"), "{told}");
        assert!(hub.requests.try_iter().count() > 0);
    }
}
