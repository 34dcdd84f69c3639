use serde_json::json;

use crate::support::{Home, REQUEST, Server};

fn home(providers: &[String]) -> Home {
    Home::new(&format!("builtin = false\n{}", providers.concat()))
}

#[test]
fn ask_sends_its_flags_and_piped_input_and_says_where_it_ran() {
    let (busy, spare) = (Server::fails(), Server::says("Paris."));
    let home = home(&[busy.provider("a") + "placement = \"edge\"\n", spare.provider("b")]);
    let flags = "ask Capital? --system Brief. --max-tokens 9 --temperature 0.5 --top-p 1 --frequency-penalty -0.5 --presence-penalty 1.5 --reasoning-effort low --seed -4 --stop A --stop -B";

    let ran = home.run(&flags.split(' ').collect::<Vec<_>>(), "\u{feff}Of\r\nFrance\r\n");

    insta::assert_snapshot!(ran.to_string().replace(&busy.url, "[server]"));
    let body = spare.requests.recv().unwrap().1;
    let messages = json!([{"role": "system", "content": "Brief."}, {"role": "user", "content": "Capital?\n\nOf\nFrance"}]);
    assert_eq!((&body["messages"], &body["stop"]), (&messages, &json!(["A", "-B"])));
    let numbers =
        ["max_tokens", "temperature", "top_p", "seed", "frequency_penalty", "presence_penalty"]
            .map(|key| body[key].as_f64().unwrap());
    assert_eq!(numbers, [9.0, 0.5, 1.0, -4.0, -0.5, 1.5]);
    assert_eq!(body["reasoning_effort"], "low");
}

#[test]
fn offline_and_local_required_keep_the_cloud_untouched() {
    let cloud = Server::says("leak");
    let home = home(&[cloud.provider("a")]);
    for (args, cause) in [
        (&["--offline", "ask", "Hi"][..], "offline"),
        (&["ask", "Hi", "--privacy", "local_required"], "local_required"),
    ] {
        let ran = home.run(args, "").expect(1);
        assert!(ran.stdout.is_empty() && ran.stderr.contains(cause), "{ran}");
    }
    insta::assert_snapshot!(home.run(&["--offline", "providers"], ""));
    assert!(cloud.requests.try_recv().is_err());
}

#[test]
fn run_and_stream_print_documents_whatever_happens() {
    let (good, bad) =
        (home(&[Server::says("Hello").provider("a")]), home(&[Server::fails().provider("a")]));

    let result = good.run(&["run", "-"], REQUEST).expect(0).documents();
    assert_eq!((result.len(), &result[0]["output"]["text"]), (1, &json!("Hello")));
    let events = good.run(&["stream", "-"], REQUEST).expect(0).documents();
    assert_eq!(
        events.iter().map(|event| &event["type"]).collect::<Vec<_>>(),
        ["lifecycle", "content_delta", "terminal"]
    );

    assert_eq!(
        bad.run(&["run", "-"], REQUEST).expect(1).documents()[0]["errorClass"],
        "Unavailable"
    );
    assert_eq!(
        bad.run(&["stream", "-"], REQUEST).expect(1).documents()[1]["payload"]["outcome"],
        "error"
    );
    for command in ["run", "stream"] {
        let refused = good.run(&["--offline", command, "-"], REQUEST).expect(1).documents();
        assert_eq!((refused.len(), &refused[0]["errorClass"]), (1, &json!("Offline")));
        let invalid = good.run(&[command, "-"], "{}").expect(1).documents();
        assert_eq!((invalid.len(), &invalid[0]["details"]["code"]), (1, &json!("invalid_request")));
    }
}

#[test]
fn explain_shows_the_order_and_the_reasons() {
    let server = Server::says("never asked");
    let priced =
        |id, price| format!("{}price = {{ input = {price}, output = 1 }}\n", server.provider(id));
    let home = home(&[
        priced("dear", 5),
        priced("cheap", 1),
        priced("other", 0),
        "[profiles]\np = [\"dear\", \"cheap\"]".into(),
    ]);
    let with = |fields: &str| REQUEST.replace("\"prompt\"", &format!("{fields}, \"prompt\""));
    let requests = [
        with(r#""preferences": {"optimizeFor": "cost"}"#),
        with(r#""modelProfile": "p""#),
        with(r#""constraints": {"privacy": "local_required"}"#),
    ];
    insta::assert_snapshot!(
        requests.map(|request| home.run(&["explain", "-"], request).to_string()).join("\n")
    );
    assert_eq!(
        home.run(&["explain", "--json", "-"], REQUEST).expect(0).documents()[0]["selectedProviderId"],
        "cheap"
    );
    assert!(server.requests.try_recv().is_err());
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let server = Server::stalls_after("Hello");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = crate::support::run(
        home(&[server.provider("a")]).command(&["ask", "Hi"]).stdout(writer),
        "",
    );
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_with_a_document_and_exit_status_130() {
    for (command, pointer) in [("run", "/details/code"), ("stream", "/payload/outcome")] {
        let server = Server::stalls_after("Hello");
        let home = home(&[server.provider("a")]);
        home.write("r.json", REQUEST);
        let child = home.command(&[command, "r.json"]).spawn().unwrap();
        server.requests.recv().unwrap();

        let interrupt = ["-c", "kill -INT $0", &child.id().to_string()];
        assert!(home.program("sh", &interrupt).status().unwrap().success());

        let last = crate::support::finish(child).expect(130).documents().pop().unwrap();
        assert_eq!(last.pointer(pointer).unwrap(), "cancelled");
    }
}
