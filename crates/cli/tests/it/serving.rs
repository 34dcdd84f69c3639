//! `nearside serve` as a process, and the clients that people use against it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::json;

use crate::support::{Home, Ran, Server, finish, run};

const CLIENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients");
const KEY: &str = "sesame";

struct Serving {
    child: Option<Child>,
    url: String,
}

impl Serving {
    fn start(home: &Home, flags: &[&str]) -> Self {
        Self::spawn(home.command(&["serve", "--listen", "127.0.0.1:0"]).args(flags))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut child = command.env("KEY", KEY).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        Self { child: Some(child), url: url.trim().to_owned() }
    }

    fn ask(&self, headers: &str) -> TcpStream {
        let body = r#"{"model": "auto", "messages": [{"role": "user", "content": "Dear diary"}]}"#;
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        let head = format!(
            "POST /v1/chat/completions HTTP/1.0\r\n{headers}content-length: {}",
            body.len()
        );
        write!(stream, "{head}\r\n\r\n{body}").unwrap();
        stream
    }

    fn terminate(mut self) -> Ran {
        let child = self.child.take().unwrap();
        Command::new("sh")
            .args(["-c", r#"kill -s TERM "$0""#, &child.id().to_string()])
            .status()
            .unwrap();
        finish(child)
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            let _ = (child.kill(), child.wait());
        }
    }
}

fn reply(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

#[cfg(unix)]
#[test]
fn it_serves_until_it_is_told_to_end_and_passes_on_no_key_and_logs_no_words() {
    let upstream = Server::says("Private answer");
    let home =
        Home::new(&format!("builtin = false\n{}placement = \"edge\"\n", upstream.provider("far")));
    let server = Serving::start(&home, &["--api-key-env", "KEY"]);
    assert!(reply(server.ask("")).starts_with("HTTP/1.0 401"));
    let answer = reply(server.ask(&format!("authorization: Bearer {KEY}\r\n")));
    assert!(
        answer.contains("x-nearside-locality: edge") && answer.contains("Private answer"),
        "{answer}"
    );
    assert!(!upstream.requests.recv().unwrap().0.contains(KEY));

    let log = server.terminate().expect(0).stderr;
    assert!(log.starts_with("Configuration: config.toml\nFloor: none\nListening"), "{log}");
    assert_eq!(log.matches("POST /v1/chat/completions").count(), 2, "{log}");
    assert!(["diary", "Private", KEY].iter().all(|word| !log.contains(word)), "{log}");
}

#[test]
fn the_flag_and_the_file_both_bound_every_request() {
    let cloud = Server::says("Leaked");
    for (floor, flag) in [("cloud_allowed", "local_required"), ("local_required", "cloud_allowed")]
    {
        let home = Home::new(&format!(
            "builtin = false\n[constraints]\nprivacy = \"{floor}\"\n{}",
            cloud.provider("cloud")
        ));
        let server = Serving::start(&home, &["--privacy", flag]);
        assert!(
            reply(server.ask("x-nearside-privacy: cloud_allowed\r\n"))
                .contains("privacy_constraint")
        );
    }
    assert!(cloud.requests.try_recv().is_err());
}

#[test]
fn under_local_preferred_the_cloud_answers_while_the_model_is_fetched() {
    let (cloud, hub) = (Server::says("Hello"), Server::stalls_after(""));
    let home = Home::new(&cloud.provider("cloud"));
    let mut command =
        home.command(&["serve", "--listen", "127.0.0.1:0", "--privacy", "local_preferred"]);
    let server =
        Serving::spawn(command.env("NEARSIDE_CACHE", "cache").env("HF_ENDPOINT", &hub.url));
    assert!(reply(server.ask("")).contains("x-nearside-locality: cloud"));
    assert!(hub.requests.recv().unwrap().0.contains("granite"));
}

#[test]
fn it_does_not_start_on_settings_that_would_leave_it_open() {
    let home = Home::new("[constraints]\nprivacy = \"local_required\"\n");
    let cases = [
        (["--listen", "192.0.2.1:0"], "--api-key-env"),
        (["--api-key-env", "sk-pasted-key"], "is empty or not set"),
        (["--allow-origin", "*"], "an origin is"),
        (["--privacy", "cloud_required"], "the opposite"),
        (["--alias", "gpt-4o=fast"], "stands for `fast`"),
        (["--allow-auth-context", "team"], "no auth context `team`"),
        (["--allow-destination", "exports"], "no destination `exports`"),
    ];
    for ([flag, value], expected) in cases {
        let ran = home.run(&["serve", flag, value], "").expect(2);
        assert!(ran.stderr.contains(expected) && !ran.stderr.contains("pasted"), "{ran}");
    }
}

#[test]
#[ignore = "needs Python and Node with the packages that tests/clients lists"]
fn the_clients_that_people_use_work_against_the_default_model() {
    // What the default model does not write comes from these.
    let call = |name, arguments| {
        let function = json!({"name": name, "arguments": arguments});
        json!({"tool_calls": [{"index": 0, "id": "call_1", "function": function, "extra_content": {"google": {"thought_signature": "c2ln"}}}]})
    };
    let thought = json!({"reasoning_content": "Hm."});
    let scripts = [
        ("thinker", vec![thought.clone(), json!({"content": "Yes."})], "stop"),
        ("patcher", vec![thought, call("files__patch", r#"{"input": "+a"}"#)], "tool_calls"),
        ("refuser", vec![json!({"refusal": "No."})], "stop"),
        ("rambler", vec![json!({"content": "{\"guest\": \"A"})], "length"),
    ];
    let providers = scripts.map(|(id, deltas, reason)| Server::sends(&deltas, reason).provider(id));
    let scripted_home = Home::new(&format!("builtin = false\n{}", providers.concat()));
    let scripted = Serving::start(&scripted_home, &[]);

    let home = Home::new(
        "[providers.local-transcribe]\nkind = 'local-transcribe'\nmodel = 'openai/whisper-base'\n[aliases]\n'claude-*' = 'auto'",
    );
    let server = Serving::start(&home, &["--api-key-env", "KEY", "--privacy", "local_required"]);
    let python = std::env::var("CLIENTS_PYTHON").unwrap_or("python3".to_owned());
    let node = std::env::var("CLIENTS_NODE").unwrap_or("node".to_owned());
    // Node looks for packages beside the script.
    let modules =
        std::env::var("CLIENTS_NODE_MODULES").unwrap_or(format!("{CLIENTS}/node_modules"));
    for name in ["clients", "makers"] {
        let script = std::path::Path::new(&modules).with_file_name(format!("nearside-{name}.mjs"));
        std::fs::copy(format!("{CLIENTS}/{name}.mjs"), &script).unwrap();
        for (program, script) in
            [(&*python, format!("{CLIENTS}/{name}.py")), (&*node, script.display().to_string())]
        {
            let mut command = home.program(program, &[&script]);
            command.env("OPENAI_BASE_URL", format!("{}/v1", server.url)).env("OPENAI_API_KEY", KEY);
            command.env("SCRIPTED_BASE_URL", format!("{}/v1", scripted.url));
            command.env("NEARSIDE_URL", &server.url).env("NEARSIDE_KEY", KEY);
            run(command.env("SCRIPTED_URL", &scripted.url).env("NO_PROXY", "127.0.0.1"), "")
                .expect(0);
        }
    }

    // One Nearside hands work to another.
    let edge = format!(
        "kind = \"openai\"\nbase_url = \"{}/v1\"\nmodel = \"auto\"\nplacement = \"edge\"\napi_key_env = \"KEY\"",
        server.url
    );
    let laptop = Home::new(&format!(
        "builtin = false\n[providers.desktop]\n{edge}\n[providers.vectors]\n{edge}\ntask = 'embed'"
    ));
    let ran = run(laptop.command(&["embed"]).env("KEY", KEY), "A text").expect(0);
    assert_eq!(ran.documents().len(), 1);
    let ran = run(laptop.command(&["ask", "What is the capital of France?"]).env("KEY", KEY), "")
        .expect(0);
    assert!(ran.stdout.contains("Paris") && ran.stderr.contains("on your own server"), "{ran}");
}
